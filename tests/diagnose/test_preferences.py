import json

import pytest
from PIL import Image

from firsthand.diagnose.preference_files import read_preferences
from firsthand.schemas import FirsthandError

GOOD = {"image": "a.png", "question": "Which?", "chosen": "This", "rejected": "That"}


@pytest.fixture
def table(tmp_path):
    Image.new("RGBA", (80, 40)).save(tmp_path / "a.png")

    def write(*changes):
        path = tmp_path / "prefs.jsonl"
        path.write_text("".join(json.dumps(GOOD | change) + "\n" for change in changes))
        return [path]

    return write


def test_a_spreadsheets_export_gives_the_same_rows(table, tmp_path):
    clean, _ = read_preferences(table({"chosen": "A\nB"}, {"chosen": 2}))
    text = (
        'Image Path;Question;Chosen;Rejected\r\na.png;Which?;"A\r\nB";That\r\na.png;Which?;2;That'
    )
    (tmp_path / "saved.csv").write_bytes(text.encode("utf-8-sig"))
    saved, warnings = read_preferences([tmp_path / "saved.csv"])
    assert ([row.key for row in saved], warnings) == ([row.key for row in clean], [])
    assert (saved[0].picture(20).size, saved[0].picture(20).mode) == ((20, 10), "RGB")


def test_a_larger_sample_holds_a_smaller_one(table):
    paths = table(*({"question": f"Which {n}?"} for n in range(9)))
    assert read_preferences(paths, 5)[0][:3] == read_preferences(paths, 3)[0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"image": "gone.png"}, "gone.png cannot be read"),
        ({"image": "prefs.jsonl"}, "not a picture"),
        ({"image": 3}, "neither a picture nor a path"),
        ({"chosen": " "}, "chosen has no text"),
        ({"chosen": "That"}, "are the same"),
        ({"question": "x" * 20_001}, "over the limit"),
    ],
)
def test_an_unusable_row_is_named(table, change, cause):
    rows, [warning] = read_preferences(table({}, change, {"question": "Why?"}))
    assert len(rows) == 2 and "line 2" in warning and cause in warning
    with pytest.raises(FirsthandError, match=f"too few preferences.*{cause}"):
        read_preferences(table({}, change))
