"""Run by Label Studio's own Python. Prints its URL table, and the tokens of the given account."""

import json
import sys

from label_studio import server

server._setup_env()

from django.urls import get_resolver  # noqa: E402
from rest_framework.authtoken.models import Token  # noqa: E402
from rest_framework_simplejwt.tokens import AccessToken  # noqa: E402


def walk(patterns, prefix="", namespace=""):
    for pattern in patterns:
        route = prefix + str(pattern.pattern).removeprefix("^")
        if hasattr(pattern, "url_patterns"):
            inner = f"{namespace}{pattern.namespace}:" if pattern.namespace else namespace
            yield from walk(pattern.url_patterns, route, inner)
        else:
            yield route, f"{namespace}{pattern.name}"


token = Token.objects.get(user__email=sys.argv[1])
jwt = AccessToken.for_user(token.user)
jwt["exp"] += 3600
table = dict(walk(get_resolver().url_patterns))
print(json.dumps({"routes": table, "token": token.key, "jwt": str(jwt)}))
