"""Who may use each route of the server. One that is not named here is the builder's alone.

Label Studio's routes are named by their patterns, because its view names repeat. A test walks its
URL table, and fails on a route that is neither here nor in `tests/annotate/builder_routes.txt`.
"""

from typing import NamedTuple

# Our own pages, by view name. Those for anyone must themselves check who is asking.
PAGES_FOR_ANYONE = {
    "firsthand:crowd",
    "firsthand:crowd-link",
    "firsthand:home",
    "firsthand:sign-in",
    "firsthand:static",
}
# These need the login of someone on the roster, who is then `request.member`.
PAGES_FOR_MEMBERS = {
    "firsthand:answers",
    "firsthand:next",
    "firsthand:progress",
    "firsthand:check",
    "firsthand:upcoming",
}

# Label Studio's routes that need no login, with their methods.
OPEN = {
    "$": "GET",
    "user/login/": "GET POST",
    "user/signup/": "GET POST",  # with the organisation's token, which only the builder can read
    "logout/?$": "GET",
    "health/": "GET",
    "api/token/refresh/": "POST",  # trades a personal token for a JWT
    r"sw\.js$": "GET",
    r"sw-fallback\.js$": "GET",
    r"favicon\.ico$": "GET",
    "static/fonts/roboto/roboto.css$": "GET",
    "static/(?P<path>.*)$": "GET",
    "react-app/(?P<path>.*)$": "GET",
    "dm/(?P<path>.*)$": "GET",
    "label-studio-frontend/(?P<path>.*)$": "GET",
}


class Allowance(NamedTuple):
    """What an annotator may ask of a route.

    Attributes:
        methods: Separated by spaces.
        record: What the `pk` in its address is the id of.
        fields: All that its body may hold. Others, such as `task` or `completed_by`, would move a
            record or sign it with another's name.
        needs_project: Whether its ids must lead to a project. Without one, Label Studio takes
            project 1, or all of them.
    """

    methods: str
    record: str = ""
    fields: frozenset[str] = frozenset()
    needs_project: bool = True


_ANSWER = frozenset(
    {"id", "project", "result", "lead_time", "started_at", "draft_id", "unique_id"}
    | {"parent_prediction", "parent_annotation", "was_cancelled", "was_postponed"}
)
_SELECTION = frozenset({"project", "filters", "ordering", "selectedItems"})
_TAB = frozenset({"id", "project", "data"})

PROJECT_LIST = "projects/"
ACTIONS = "api/dm/actions/"
CLIP = "data/local-files/"
USERS = "api/users/$"

# Routes that the page asks for, and whose real answers tell too much. It gets these instead.
STAND_INS: dict[str, object] = {
    "api/ml/": [],
    "api/label_links/$": {"results": []},
}

OWN_WORK = {
    **dict.fromkeys(
        [PROJECT_LIST, CLIP, USERS, *STAND_INS, "api/current-user/whoami", "version/"],
        Allowance("GET", needs_project=False),
    ),
    # The stream of tasks.
    "projects/<int:pk>/": Allowance("GET", "project"),
    "projects/<int:pk>/data/": Allowance("GET", "project"),
    "api/projects/<int:pk>/": Allowance("GET", "project"),
    "api/projects/<int:pk>/next/": Allowance("GET", "project"),
    "api/projects/<int:pk>/label-stream-history/": Allowance("GET", "project"),
    "api/dm/project/": Allowance("GET"),
    "api/dm/columns/": Allowance("GET"),
    ACTIONS: Allowance("GET POST", fields=_SELECTION),
    "api/tasks/<int:pk>/": Allowance("GET", "task"),
    # Answers, skips and drafts. Only a skip can be deleted, which is how the page cancels one.
    "api/tasks/<int:pk>/annotations/": Allowance("GET POST", "task", _ANSWER),
    "api/annotations/<int:pk>/": Allowance("GET PATCH DELETE", "annotation", _ANSWER),
    "api/tasks/<int:pk>/drafts": Allowance("GET POST", "task", _ANSWER),
    "api/tasks/<int:pk>/annotations/<int:annotation_id>/drafts": Allowance("POST", "task", _ANSWER),
    "api/drafts/<int:pk>/": Allowance("GET PATCH DELETE", "draft", _ANSWER | {"annotation"}),
    # The list of tasks, and its tabs.
    "api/tasks/": Allowance("GET"),
    "api/dm/views/$": Allowance("GET POST", fields=_TAB),
    "api/dm/views/(?P<pk>[^/.]+)/$": Allowance("GET PATCH DELETE", "view", _TAB),
    "api/dm/views/order/$": Allowance("POST", fields=frozenset({"project", "ids"})),
}
