"""Who may talk to the review server: only its own pages, opened through the printed link.

The token is the first part of every path. There is no cookie, since a browser would send one to
every other port of localhost too.
"""

import hmac
import json
import re
from collections.abc import Callable, Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

# Any port will do, as `ssh -L` may put the server under another.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; media-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'"
)
_HEADERS = [
    ("Content-Security-Policy", _POLICY),
    ("Cross-Origin-Opener-Policy", "same-origin"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Referrer-Policy", "no-referrer"),
    ("X-Content-Type-Options", "nosniff"),
    ("X-Frame-Options", "DENY"),
]


def guarded(app: WSGIApplication, token: str) -> WSGIApplication:
    """The app under `/token/`. A request that is refused never reaches it.

    Args:
        app: What is to be guarded.
        token: The link's secret.
    """

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        def start(status: str, headers: list[tuple[str, str]], *more: Any) -> Callable[..., object]:
            return start_response(status, [*headers, *_HEADERS], *more)

        given, slash, rest = environ.get("PATH_INFO", "").removeprefix("/").partition("/")
        if reason := _refusal(environ, given, token):
            start("403 Forbidden", [("Content-Type", "application/json")])
            return [json.dumps({"error": reason}).encode()]
        if not slash:  # the pages' addresses are relative
            start("308 Permanent Redirect", [("Location", f"/{token}/")])
            return []
        return app({**environ, "SCRIPT_NAME": f"/{token}", "PATH_INFO": f"/{rest}"}, start)

    return serve


def _refusal(environ: WSGIEnvironment, given: str, token: str) -> str | None:
    host = environ.get("HTTP_HOST", "")
    if not _LOOPBACK.fullmatch(host):
        return "Review answers only at localhost. From another machine, use `ssh -L`."
    own_origin = environ.get("HTTP_ORIGIN", f"http://{host}") == f"http://{host}"
    if not own_origin or environ.get("HTTP_SEC_FETCH_SITE") not in (None, "none", "same-origin"):
        return "This request came from another site. Paste the link into the address bar."
    if not hmac.compare_digest(given.encode(), token.encode()):
        return "Open the whole link that `firsthand review` printed."
    return None
