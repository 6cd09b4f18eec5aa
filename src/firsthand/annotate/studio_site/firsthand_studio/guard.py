"""Keep each annotator to their own work. Whatever `routes.py` does not allow is refused."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.db.models.signals import pre_save
from django.dispatch import receiver
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.utils.crypto import constant_time_compare
from django.utils.html import format_html
from jwt_auth.auth import TokenAuthenticationPhaseout
from organizations.models import Organization
from rest_framework.exceptions import AuthenticationFailed
from tasks.models import Annotation
from users.serializers import UserSerializer

from firsthand_studio import roster, routes
from firsthand_studio.ownership import Denied, check_request

_HOME = "/firsthand/"
_ENDED = "Your login has ended. If that is a mistake, tell the person who invited you."
_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Not available</title>
<body style="font: 18px/1.5 system-ui, sans-serif; max-width: 36em; margin: 15vh auto">
<p>{}</p><p>{}<a href="/logout">Log out</a></p></body></html>"""


class Guard:
    """It judges a request once its route is known, so both spellings of a trailing slash, which
    Label Studio serves by running a request twice, come to the same rule."""

    def __init__(self, get_response: Callable[[Any], Any]) -> None:
        self.get_response = get_response

    def __call__(self, request: Any) -> Any:
        return self.get_response(request)

    def process_view(self, request: Any, view: Any, _: Any, in_address: dict[str, Any]) -> Any:
        """None lets the request through."""
        request.member = None
        try:
            return _judge(request, in_address)
        except Denied as refusal:
            return _refuse(request, refusal)


def _judge(request: Any, in_address: dict[str, Any]) -> Any:
    name, route = request.resolver_match.view_name, request.resolver_match.route.removeprefix("^")
    method = "GET" if request.method == "HEAD" else request.method
    if name in routes.PAGES_FOR_ANYONE:
        return None
    is_open = method in routes.OPEN.get(route, "").split()
    if is_open and name not in ("main", "user-signup"):
        return None
    user = request.user = _asker(request)
    member = roster.member_of(user)
    if user.is_superuser:
        request.member = member
        return None
    if name == "user-signup":
        if not (is_open and _has_sign_up_token(request)):
            raise Denied("Sign-up is closed. Use the link that you were sent.")
        return None
    if not user.is_authenticated:
        if is_open:
            return None
        raise Denied("Log in first.", 401)
    if not (member and member.may_log_in):
        raise Denied(_ENDED, 401)

    request.member = member
    if name in routes.PAGES_FOR_MEMBERS:
        return None
    if is_open:
        return redirect(_HOME)
    if route not in routes.OWN_WORK or method not in routes.OWN_WORK[route].methods.split():
        raise Denied("Only the builder can do that.")
    check_request(request, route, in_address)
    return _stand_in(route, method, user)


def _asker(request: Any) -> Any:
    """Cookies and JWTs have been read by now. A legacy token, which `X-Api-Key` has become, is read
    only inside the view, and wins there. So it must be read here, and win here."""
    try:
        found = TokenAuthenticationPhaseout().authenticate(request)
    except AuthenticationFailed as error:
        raise Denied(str(error.detail), 401) from None
    return found[0] if found else request.user


def _has_sign_up_token(request: Any) -> bool:
    tokens = Organization.objects.values_list("token", flat=True)
    return any(t and constant_time_compare(t, request.GET.get("token", "")) for t in tokens)


def _stand_in(route: str, method: str, user: Any) -> Any:
    if route == routes.PROJECT_LIST:
        return redirect(_HOME)
    if route == routes.USERS:
        return JsonResponse([UserSerializer(user).data], safe=False)
    if route == routes.ACTIONS and method == "GET":
        return JsonResponse([], safe=False)
    if route in routes.STAND_INS:
        return JsonResponse(routes.STAND_INS[route], safe=False)
    return None


def _refuse(request: Any, refusal: Denied) -> Any:
    if "text/html" not in request.headers.get("Accept", ""):
        return JsonResponse({"detail": str(refusal)}, status=refusal.status)
    if refusal.status == 401 and not request.user.is_authenticated:
        return redirect_to_login(request.get_full_path())
    back = format_html('<a href="{}">Your tasks</a> · ', _HOME) if request.member else ""
    return HttpResponse(format_html(_PAGE, refusal, back), status=refusal.status)


@receiver(pre_save, sender=Annotation)  # type: ignore[untyped-decorator]
def _mark(instance: Any, **_: object) -> None:
    """Record that a new answer was given under the guard, in a field that exports carry, that
    only imported annotations use, and that no annotator can set."""
    if instance.pk is None and instance.import_id is None:
        instance.import_id = roster.document().get("guard_mark")
