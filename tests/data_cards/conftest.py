import json
import re
from html import unescape
from types import SimpleNamespace

import pytest
from support.records import cast, item

from firsthand.data_cards import report
from firsthand.schemas import Clip
from firsthand.sources import add


@pytest.fixture
def put(workspace, footage):
    """Stores an item on a second of footage. `picks` are the places that its voters chose."""
    add(workspace, [footage], source="films")
    recordings = {recording.name: recording.id for recording in workspace.footage.all().values()}

    def store(id, picks=(), video="a.mp4", start=0, **fields):
        clip = Clip(video=video, recording=recordings.get(video), start=start, end=start + 1)
        made = item(id, **{"clip": clip, "scenario": "x", "lines": ["Nice day."]} | fields)
        workspace.items.put(made)
        if picks:
            cast(workspace, made, [made.options[place].id for place in picks])
        return made

    return store


@pytest.fixture
def written(workspace):
    """Writes the report, and gives its result, its source, its visible words and its items."""

    def write(clip_mb=0):
        result = report(workspace, clip_mb=clip_mb)
        html = result.path.read_text("utf-8")
        records = json.loads(re.search(r'id="records">(.*?)</script>', html, re.S)[1])
        inline = re.sub(r"</?(a|bdi)\b[^>]*>", "", html)
        visible = re.sub(r"<(script|style|svg).*?</\1>|<[^>]+>", " ", inline, flags=re.S)
        return SimpleNamespace(
            result=result,
            html=html,
            text=" ".join(unescape(visible).split()),
            items={record["id"]: record for record in records},
        )

    return write
