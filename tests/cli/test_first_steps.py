"""What a newcomer is told between adding narration and sending its items."""

import re
import tomllib

from support.narration import EVERY, lines_of, narrate, write_table
from support.records import cast, item
from support.videos import make_video

from firsthand.sources import add
from firsthand.workspace import init


def suggested(cli, workspace, *command):
    return cli(workspace, *command, "--json").json["next"].split(f"{workspace.root} ")[1]


def test_a_folder_without_videos_gives_its_tables(workspace, tmp_path):
    folder = tmp_path / "notes"
    folder.mkdir()
    assert "no video files or tables" in add(workspace, [folder]).refused[0].reason
    for name in ("a.csv", "b.CSV", ".hidden.csv", "~$lock.csv", "README.md"):
        write_table(folder / name, lines_of(name.split(".")[0] or "hidden", 3))
    assert not add(workspace, [folder]).refused
    assert list(workspace.footage.narrated()) == ["a", "b"]


def test_add_says_when_narration_and_footage_name_other_videos(workspace, tmp_path):
    def film(name, shade):
        return make_video(tmp_path / name, 9, shade, audio=False, fps=1)

    notes = write_table(tmp_path / "notes.csv", lines_of("attic", 3) + lines_of("barn", 3))
    assert not add(workspace, [notes]).warnings
    [warning] = add(workspace, [film("Attic.mp4", 0), film("cellar.mp4", 1)]).warnings
    assert "1 of 2 narrated videos: barn." in warning
    assert "No narration for cellar.mp4." in warning
    assert not add(workspace, [film("barn.mp4", 2)]).warnings


def test_a_builder_with_no_annotators_sees_items_and_can_release_them(workspace, cli):
    narrate(workspace, videos=["attic"], count=30, footage=True)
    cli(workspace, "construct", "questions", "--limit", "4")
    said = {name: cli(workspace, name).out for name in ("status", "show", "verify")}
    assert "narration of 1 video, 4 items, 0 votes" in said["status"]
    assert said["show"].count("pending") == 4 and workspace.items.all()[0].task in said["show"]
    assert "No item is up for votes yet" in said["verify"]
    assert not any(old in text for text in said.values() for old in ("source question", "none"))
    assert cli(workspace, "status", "--json").json["questions"] == 4
    assert cli(workspace, "show", "--json").json["items"][0]["group"] == "none"

    assert "release.unverified" in cli(workspace, "release", "0.1").err
    workspace.set("release", "unverified", value=["questions"])
    assert "Released 4 items" in cli(workspace, "release", "0.1").out
    card = (workspace.releases / "0.1" / "README.md").read_text()
    assert "4 items are unverified" in card and "| questions | 4 |" in card


def test_status_suggests_no_push_that_would_send_nothing(workspace, cli):
    items = [item(id_, scenario="x", lines=["Nice day."]) for id_ in ("voted", "new", "newer")]
    workspace.items.put_new(items)
    cli(workspace, "keep", "voted")
    cast(workspace, items[0])
    assert suggested(cli, workspace, "status") == "review"
    cli(workspace, "keep", "new")
    assert suggested(cli, workspace, "status") == "annotate push --reviewed"


def test_the_examples_in_new_settings_can_be_uncommented(tmp_path):
    with init(tmp_path / "new") as made:
        path = made.root / "firsthand.toml"
        tries = made.settings.construction.tries
    example = re.compile(r"(?m)^# (\[question_type|question =|clip =|verbs =)")
    settings = tomllib.loads(example.sub(r"\1", path.read_text()))
    assert settings["question_type"]["why"].keys() == {"question", "clip", "verbs"}
    assert settings["construct"]["tries"] == tries


def test_matched_questions_lead_to_their_footage_and_then_to_review(workspace, tmp_path, cli):
    narrate(workspace, videos=["attic"])
    assert "No footage for 4 items" in cli(workspace, "construct", "questions", "--limit", "4").err
    assert "4 without footage" in cli(workspace, "status").out
    assert suggested(cli, workspace, "status") == "add FOOTAGE"
    assert cli(workspace, "show").out.count("needs its footage") == 4

    film = make_video(tmp_path / "attic.mp4", EVERY * 60, 0, audio=False, fps=1)
    assert suggested(cli, workspace, "add", film) == "status"
    assert suggested(cli, workspace, "status") == "review"
    cli(workspace, "keep", *workspace.items.ids())
    assert "4 kept" in cli(workspace, "status").out
    assert suggested(cli, workspace, "status") == "annotate invite NAME NAME NAME"
