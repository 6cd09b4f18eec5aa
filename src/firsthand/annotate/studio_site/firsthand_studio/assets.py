"""Add every script and style sheet in `static/` to the pages of Label Studio's web app."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.views import static

_FOLDER = Path(__file__).with_name("static")
_TAGS = {".css": '<link rel="stylesheet" href="{}">', ".js": '<script src="{}"></script>'}


def serve(request: Any, name: str) -> Any:
    return static.serve(request, name, document_root=_FOLDER)


class AddAssets:
    """They come in order of name, and before the app's own scripts. The `html` element gets
    `data-firsthand="builder"` or `"annotator"`."""

    def __init__(self, get_response: Callable[[Any], Any]) -> None:
        self.get_response = get_response

    def __call__(self, request: Any) -> Any:
        response = self.get_response(request)
        is_page = not response.streaming and "text/html" in response.get("Content-Type", "")
        if is_page and b'<script id="app-settings"' in response.content:
            role = "builder" if request.user.is_superuser else "annotator"
            tags = "".join(
                _TAGS[file.suffix].format(
                    f"/firsthand/static/{file.name}?{file.stat().st_mtime_ns}"
                )
                for file in sorted(_FOLDER.iterdir())
                if file.suffix in _TAGS
            )
            page = response.content.replace(b"<html", f'<html data-firsthand="{role}"'.encode(), 1)
            response.content = page.replace(b"</head>", f"{tags}</head>".encode(), 1)
        return response
