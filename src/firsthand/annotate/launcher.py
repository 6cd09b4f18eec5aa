"""Starts Label Studio. This file is run by the server's own Python, which has no firsthand."""

import importlib
import os
import sys
import threading
from pathlib import Path
from typing import Any, NoReturn


def _end_with_parent() -> None:
    # The pipe closes however the parent ends, SIGKILL included, so no server is left behind.
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def _offline(*_: object, **__: object) -> NoReturn:
    raise ConnectionError("firsthand keeps Label Studio from calling out")


def _speed_up_exports() -> None:
    """Its export makes two queries and parses the form once for every task: half of a pull."""
    export: Any = importlib.import_module("data_export.api").ExportAPI
    tasks_of = export.get_task_queryset
    export.get_task_queryset = lambda self, query: (
        tasks_of(self, query).select_related(None).prefetch_related("drafts", "comment_authors")
    )


def _follow_the_workspace() -> None:
    """Clips are served only from a folder that the database names, by its full path."""
    storage: Any = importlib.import_module("io_storages.localfiles.models").LocalFilesImportStorage
    clips = Path(os.environ["LABEL_STUDIO_LOCAL_FILES_DOCUMENT_ROOT"], "clips")
    storage.objects.filter(title="clips").update(path=str(clips))


def _require_guard() -> None:
    """Label Studio tells its version to anyone, and the guard only to those who are logged in."""
    client = importlib.import_module("django.test").Client()
    if client.get("/api/version/").status_code != 401:
        sys.exit("The guard that keeps annotators apart is not loaded. Install firsthand again")


def _void_sign_up_links() -> None:
    """Without the guard, any annotator could read the link. `invite` asks for it each time."""
    for organization in importlib.import_module("organizations.models").Organization.objects.all():
        organization.reset_token()


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # Its pages make the server fetch tips from GitHub, and no setting turns that off.
    requests: Any = importlib.import_module("requests")
    requests.get = _offline
    sys.path.insert(0, str(Path(__file__).with_name("studio_site")))
    os.environ["DJANGO_SETTINGS_MODULE"] = "firsthand_studio.settings"
    server: Any = importlib.import_module("label_studio.server")
    listen = server._app_run  # called once Django is set up; the version is pinned

    def tuned(**address: object) -> None:
        _require_guard()
        _void_sign_up_links()
        _speed_up_exports()
        _follow_the_workspace()
        listen(**address)

    server._app_run = tuned
    server.main()
