"""What the wheel holds, and the advice on adding an extra to it."""

import json
import shlex
import sys
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from firsthand.extras import install_command

CHECKOUT = Path(__file__).parents[1]


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    (wheel,) = WheelBuilder(str(CHECKOUT)).build(directory=str(tmp_path), versions=["standard"])
    source = CHECKOUT / "src"
    files = {
        path.relative_to(source).as_posix()
        for path in (source / "firsthand").rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert {".js", ".css", ".jinja"} < {Path(name).suffix for name in files}
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == files


@pytest.mark.parametrize(
    ("origin", "wanted"),
    [
        ({"url": "HERE", "dir_info": {}}, ["HERE[local]"]),
        ({"url": "HERE", "dir_info": {"editable": True}}, ["--editable", "HERE[local]"]),
        ({"url": "HERE/f.whl", "archive_info": {}}, ["HERE/f.whl[local]"]),
        ({"url": "HERE/gone.whl", "archive_info": {}}, ["firsthand[local]"]),
        (
            {"url": "ssh://git@example.org/f.git", "vcs_info": {"vcs": "git", "commit_id": "abc"}},
            ["firsthand[local] @ git+ssh://git@example.org/f.git@abc"],
        ),
    ],
)
def test_an_extra_is_installed_from_where_firsthand_came(tmp_path, monkeypatch, origin, wanted):
    (here := tmp_path / "my code").mkdir()
    (here / "f.whl").touch()
    (here / "direct_url.json").write_text(json.dumps(origin).replace("HERE", here.as_uri()))
    monkeypatch.setattr(metadata, "distribution", lambda name: metadata.PathDistribution(here))
    words = shlex.split(install_command("local"))
    assert words[0] == sys.executable
    assert words[words.index("install") + 1 :] == [w.replace("HERE", str(here)) for w in wanted]
