import json

import pytest
from support.published import all_text, rows_of, verified
from support.records import cast, enrol

from firsthand.release import release
from firsthand.schemas import FirsthandError, Ruling
from firsthand.sources import edit

KEY = "sk-test-5f1c0d9a77e24b63"
PEOPLE = ["zofia_k", "wendell", "oyelaran", "thandeka"]


def test_no_name_address_key_or_path_is_anywhere(workspace, footage, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    enrol(workspace, PEOPLE)
    models = [f"local:{tmp_path}/models/tiny", r"C:\models\small", "openai:org/large"]
    private = {
        "video_path": str(footage / "a.mp4"),
        "frames": {"first": [r"D:\camroll\0001.jpg"]},
        "checked": "by Wendell, twice",
        "reviewer": "Quillon",
        "sent_to": "someone@elsewhere.example",
        "request": f"Bearer {KEY}",
    }
    kept = {"room": "kitchen/sink and/or 1/2/3", "paper": "https://example.org/a/b"}
    origin = {"origin": {"recipe": "dialogue", "models": models}}
    verified(workspace, footage, ["a1", "a2"], **private, **kept, firsthand=origin)
    disputed = edit(workspace, "a2", question="Did I fill a kettle?")
    cast(workspace, disputed, [o.id for o in disputed.options], PEOPLE[:3], comment="ask thandeka")
    about = {"item": "a2", "revision": 2, "annotator": "thandeka", "comment": "as wendell said"}
    workspace.ballots.append(Ruling(**about, action="pick", answer=disputed.answer))

    made = release(workspace, "1")
    text = all_text(made.path).casefold()
    assert "answer-given-away" in text and "adjudicator" in text
    for secret in [*PEOPLE, "quillon", ".example", KEY, str(tmp_path), "camroll", "models\\"]:
        assert secret.casefold() not in text
    row = rows_of(made.path)["a1"]
    assert json.loads(row["extra"]) == kept
    assert json.loads(row["origin"])["models"] == ["local:tiny", "small", "openai:org/large"]
    assert [warning.split()[2] for warning in made.warnings] == list(private)


def test_a_secret_that_cannot_be_dropped_stops_the_release(workspace, footage, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    verified(workspace, footage, ["a1"])
    with pytest.raises(FirsthandError, match="would hold a key") as raised:
        release(workspace, "1", note=f"Made with {KEY}")
    assert KEY not in str(raised.value)
    verified(workspace, footage, ["a2"], task="from ben@lab.example")
    with pytest.raises(FirsthandError, match="item a2: its task holds an annotator's address"):
        release(workspace, "1")
    assert list(workspace.releases.iterdir()) == []


@pytest.mark.parametrize(
    "cell",
    [{"dialogue": f"Ann: Hello\nBo: It is {KEY}"}, {"options": ["Yes", "No", f"Ask {KEY}"]}],
)
def test_a_secret_inside_a_list_stops_the_release(workspace, footage, monkeypatch, cell):
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    verified(workspace, footage, ["a1"])
    verified(workspace, footage, ["a2"], **cell)
    with pytest.raises(FirsthandError, match=f"item a2: its {next(iter(cell))} holds a key"):
        release(workspace, "1")


def test_the_card_gives_the_maintainers_words_and_invents_none(workspace, footage):
    bare = (release(verified(workspace, footage, ["a1"]), "1").path / "README.md").read_text()
    for topic in ("Creators:", "Contact:", "use:**", "recorded:**", "content:**", "were paid:"):
        assert f"{topic} not stated" in bare
    assert "## Citation" not in bare
    names = ["description", "contact", "intended_use", "limitations", "consent", "annotators"]
    for name in [*names, "sensitive_content"]:
        workspace.set("release", name, value=f"<i>\n# Of {name}")
    workspace.set("release", "creators", value=["A Lab", "B Lab"])
    workspace.set("release", "homepage", value="https://example.org/set")
    workspace.set("release", "citation", value="@misc{set,\n```\n}")
    card = (release(workspace, "2").path / "README.md").read_text().partition("\n---\n")[2]
    for name in [*names, "sensitive_content"]:
        assert f"\\<i\\> \\# Of {name}" in card
    assert "- Creators: A Lab, B Lab\n" in card and "<https://example.org/set>" in card
    assert "\n\n    @misc{set,\n    ```\n    }\n" in card
