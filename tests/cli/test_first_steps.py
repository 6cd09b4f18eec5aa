"""What a newcomer is told between adding narration and sending its items."""

from support.narration import EVERY, lines_of, narrate, write_table
from support.videos import make_video

from firsthand.sources import add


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


def test_matched_questions_lead_to_their_footage_and_then_to_review(workspace, tmp_path, cli):
    narrate(workspace, videos=["attic"])
    assert "No footage for 4 items" in cli(workspace, "construct", "questions", "--limit", "4").err
    assert "4 without footage" in cli(workspace, "status").out
    assert suggested(cli, workspace, "status") == "add FOOTAGE"

    film = make_video(tmp_path / "attic.mp4", EVERY * 60, 0, audio=False, fps=1)
    assert suggested(cli, workspace, "add", film) == "status"
    assert suggested(cli, workspace, "status") == "review"
    cli(workspace, "keep", *workspace.items.ids())
    assert "4 kept" in cli(workspace, "status").out
    assert suggested(cli, workspace, "status") == "annotate invite NAME NAME NAME"
