"""Our own pages, then Label Studio's. Each also needs a line in `routes.py`."""

from django.urls import include, path

from firsthand_studio import assets

_OURS = [
    path("static/<str:name>", assets.serve, name="static"),
]

urlpatterns = [
    path("firsthand/", include((_OURS, "firsthand"))),
    path("", include("core.urls")),
]
