"""Our own pages, then Label Studio's. Each also needs a line in `routes.py`."""

from django.urls import include, path

from firsthand_studio import assets, crowd, form_pages, pages

_OURS = [
    path("", pages.home, name="home"),
    path("sign-in", pages.sign_in, name="sign-in"),
    path("next", pages.next_task, name="next"),
    path("progress", pages.progress, name="progress"),
    path("answers", pages.answers, name="answers"),
    path("crowd/", crowd.visit, name="crowd"),
    path("crowd/<str:token>", crowd.arrive, name="crowd-link"),
    path("static/<str:name>", assets.serve, name="static"),
    path("check/<int:task>/", form_pages.check, name="check"),
    path("upcoming/<int:task>/", form_pages.upcoming, name="upcoming"),
]

urlpatterns = [
    path("firsthand/", include((_OURS, "firsthand"))),
    path("", include("core.urls")),
]
