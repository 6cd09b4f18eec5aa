"""How to add an optional extra. firsthand is not on PyPI, so that depends on where it came from."""

import json
import shlex
import sys
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote, urlsplit


def install_command(extra: str) -> str:
    """The command that installs this same firsthand again, with an extra, in this environment.

    Args:
        extra: Its name, such as `local`.
    """
    if find_spec("pip"):
        installer = [sys.executable, "-m", "pip", "install"]
    else:  # uv's environments have no pip, and uv is one of our dependencies
        installer = [sys.executable, "-m", "uv", "pip", "install"]
    return shlex.join([*installer, *_requirement(extra)])


def _requirement(extra: str) -> list[str]:
    try:
        origin = json.loads(metadata.distribution("firsthand").read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        return [f"PATH_TO_FIRSTHAND[{extra}]"]
    url = urlsplit(origin.get("url", ""))
    if control := origin.get("vcs_info"):
        return [f"firsthand[{extra}] @ {control['vcs']}+{origin['url']}@{control['commit_id']}"]
    path = Path(unquote(url.path))
    if url.scheme == "file" and path.exists():
        editable = ["--editable"] if origin.get("dir_info", {}).get("editable") else []
        return [*editable, f"{path}[{extra}]"]
    # Its wheel or folder may be gone. Given only the name, an installer keeps what is installed.
    return [f"firsthand[{extra}]"]
