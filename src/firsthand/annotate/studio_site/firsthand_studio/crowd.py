"""The crowd's public link, and the page that a worker comes back to after practice and at the end.

What a worker gets is decided by firsthand's `crowd_desk`. This only asks, logs in and shows.
"""

import hmac
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.shortcuts import redirect
from users.models import User

from firsthand_studio import pages
from firsthand_studio.child_process import ChildProcess
from firsthand_studio.roster import document, member_of
from firsthand_studio.work import work_of

PAGE = "/firsthand/crowd/"
_COOKIE = "firsthand_crowd"
_LONGEST_QUERY = 2000
_PATIENCE_SECONDS = 10
_DESK = ChildProcess("firsthand.annotate.crowd_service")
_STATUS = {"bad-link": 403, "bad-id": 400, "trouble": 503}


def _is_ours(token: str) -> bool:
    ours = document().get("crowd", {}).get("token")
    return bool(ours) and hmac.compare_digest(ours.encode(), token.encode())


def _show(step: dict[str, Any]) -> Any:
    return pages.render("crowd.html", _STATUS.get(step["page"], 200), step=step)


def arrive(request: Any, token: str) -> Any:
    """The link moves into a cookie, so the worker's id is in no later address or referrer. It
    outlasts their login, and lets them see their last page again."""
    if not _is_ours(token):
        return _show({"page": "bad-link"})
    response = redirect(PAGE)
    response.set_cookie(
        _COOKIE,
        f"{token}?{request.GET.urlencode()[:_LONGEST_QUERY]}",
        max_age=settings.SESSION_COOKIE_AGE,
        path=PAGE,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


def visit(request: Any) -> Any:
    token, _, query = request.COOKIES.get(_COOKIE, "").partition("?")
    if not _is_ours(token):
        return _show({"page": "bad-link"})
    step = _DESK.ask(query, _PATIENCE_SECONDS) or {"page": "wait"}
    if email := step.get("email"):
        pages.log_in(request, User.objects.get(email=email))
    return _show(step)


class LeadWorkersBack:
    """A worker who has no task left, or whose login has ended, is taken to their page, which says
    what comes next. It must stand before the guard, which would only refuse them."""

    def __init__(self, get_response: Callable[[Any], Any]) -> None:
        self.get_response = get_response

    def __call__(self, request: Any) -> Any:
        return self.get_response(request)

    def process_view(self, request: Any, *_: object) -> Any:
        name = request.resolver_match.view_name
        opens_page = request.method == "GET" and "text/html" in request.headers.get("Accept", "")
        if not opens_page or name in ("firsthand:crowd", "firsthand:crowd-link"):
            return None
        member = member_of(request.user)
        if not (member and member.email in document().get("crowd", {}).get("workers", ())):
            return None
        if member.may_log_in:
            goes_back = name == "firsthand:home" and not work_of(member, request.user).left
        else:  # the builder may have tried the link in their own browser
            goes_back = name not in ("logout", "user-login")
        return redirect(PAGE) if goes_back else None
