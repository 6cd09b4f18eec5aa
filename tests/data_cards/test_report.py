import errno

import pytest
from support.records import cast

from firsthand.data_cards import report, report_page
from firsthand.release import release
from firsthand.schemas import FirsthandError, Ruling
from firsthand.verify import verify
from firsthand.workspace import Drop, Reply


def test_an_empty_workspace_gives_a_page_that_says_what_to_do(written):
    shown = written()
    assert shown.items == {}
    for words in ("There are no items yet", "there are no votes", "not for publishing"):
        assert words in shown.text


def test_the_funnel_accounts_for_every_draft(workspace, put, written):
    put("accepted", [0, 0, 0])
    put("corrected", [1, 1, 0])
    put("disputed", [0, 1, 2])
    put("pending", [0])
    cast(workspace, put("rejected"), fits=False)
    put("unpushed")
    put("question", scenario=None, lines=())
    workspace.items.set_withdrawn(put("gone", [0, 0, 0]).id, "a face is visible")
    for key, reason in enumerate(["bad-line", "no-lure", "no-lure"]):
        workspace.items.drop(str(key), Drop("step", "subject", reason, "", ""))
    release(workspace, "1.0.0")
    shown = written()
    assert (
        "Drafts 11 written by models or imported Stored 8 less 3 dropped "
        "In annotation 5 less 1 withdrawn, 1 source question not voted on, 1 not yet pushed "
        "Verified 2 less 1 disputed, 1 rejected, 1 pending Released 2 in 1.0.0"
    ) in shown.text
    assert "no-lure 2 bad-line 1" in shown.text
    assert (shown.items["corrected"]["draft"], shown.items["corrected"]["answer"]) == (0, 1)
    assert shown.items["gone"]["reason"] == "a face is visible"
    assert (shown.result.items, shown.result.questions, len(shown.items)) == (7, 1, 8)


def test_the_latest_release_is_the_last_made_and_may_be_damaged(workspace, put, written):
    put("first", [0, 0, 0])
    release(workspace, "9")
    put("second", [0, 0, 0])
    last = release(workspace, "10").path
    assert "Released 2 in 10," in written().text
    (last / "manifest.json").write_text("{")
    shown = written()
    assert "the manifest of 10 cannot be read" in shown.text
    assert len(shown.result.warnings) == 1


def test_cost_is_by_model_and_unpriced_calls_are_not_called_free(workspace, written):
    reply = Reply(text="", input_tokens=1000, output_tokens=10)
    for model, cost in [("openai:a", 1.25), ("openai:a", 0.25), ("openai:b", None)]:
        workspace.replies.put("key", model, reply, cost)
    assert (
        "openai:a 2 2,000 20 0 $1.50 openai:b 1 1,000 10 1 unknown All models 3 3,000 30 1 $1.50+ "
        "The dollars leave out 1 call of unknown price"
    ) in written().text


def test_agreement_is_that_of_verify_and_undefined_has_its_reason(workspace, put, written):
    for n in range(6):
        put(f"x{n}", [n % 3, n % 3, n % 2], source=f"s{n % 2}")
    cast(workspace, put("y", scenario="y"), round=2)
    alpha, text = verify(workspace).first_round.overall.answer.alpha, written().text
    assert f"{alpha.value:.2f} {alpha.low:.2f} to {alpha.high:.2f}" in text
    assert all(f"the answer, by {kind}" in text for kind in ("scenario", "source", "round"))
    assert "y 1 1.00 no interval undefined 1 undefined 1" in text
    assert "1 Undefined: every vote is the same label" in text


def test_an_annotator_who_disagrees_is_flagged(put, written):
    for n in range(40):
        put(f"i{n}", [0, 0, 1 + n % 3])
    shown = written()
    assert "cy disagrees 40" in shown.text
    assert "ann and ben: undefined on 40 shared items" in shown.html


@pytest.mark.parametrize(
    ("caster", "notice"),
    [("simulation", "Votes simulated: 3 of"), ("model", "Votes cast by models: 3 of")],
)
def test_votes_that_no_person_cast_are_announced(workspace, put, written, caster, notice):
    cast(workspace, put("first"), cast_by=caster)
    assert f"{notice} 3. No person verified these items." in written().text
    put("second", [0, 0, 0])
    text = written().text
    assert f"{notice} 6." in text
    assert "No person verified" not in text


def test_a_ruling_shows_who_decided(workspace, put, written):
    split = put("split", [0, 1, 2])
    fields = {"annotator": "builder", "action": "pick", "comment": "Plainly a pan."}
    workspace.ballots.append(Ruling(item="split", revision=1, answer=split.options[2].id, **fields))
    shown = written()
    listed = shown.items["split"]
    assert (listed["verdict"], listed["by"], listed["answer"]) == ("corrected", "builder", 2)
    assert listed["ruling"]["comment"] == "Plainly a pan."
    assert 'class="alert"' not in shown.html


def test_the_page_holds_no_local_path(workspace, put, written, footage, tmp_path):
    put("moved", [0, 0, 0])
    put("unlinked", video=str(tmp_path / "elsewhere" / "z.mp4"), extra={"at": str(tmp_path)})
    (footage / "a.mp4").unlink()
    workspace.replies.put("key", f"local:{tmp_path}/tuned", Reply(text=str(tmp_path)), 0)
    shown = written(clip_mb=1)
    assert tmp_path.name not in shown.html
    assert "local:tuned" in shown.text
    assert shown.items["unlinked"]["video"] == "z.mp4, 0 to 1 s"


def test_a_failed_write_leaves_the_old_page_and_nothing_else(workspace, put, monkeypatch):
    put("one")
    path = report(workspace).path
    before, files = path.read_bytes(), set(workspace.root.iterdir())

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(report_page, "_base64", full)
    with pytest.raises(FirsthandError, match="No space left"):
        report(workspace)
    assert (path.read_bytes(), set(workspace.root.iterdir())) == (before, files)


def test_the_command_writes_where_it_is_told(cli, workspace, put, tmp_path):
    put("one")
    assert "1 item, 1 clip" in cli(workspace, "report").out
    assert (workspace.root / "report.html").is_file()
    out = tmp_path / "new" / "page.html"
    result = cli(workspace, "report", "--out", out, "--clip-mb", 0, "--json").json
    assert (result["path"], result["bytes"]) == (str(out), out.stat().st_size)
    assert result["without_clip"] == {"not-wanted": 1}


@pytest.mark.parametrize(
    ("flag", "value", "remedy"),
    [
        ("--out", "firsthand.sqlite", "ends in .html"),
        ("--out", "releases/1.0.0/report.html", "somewhere else"),
        ("--out", "firsthand.toml/report.html", "Check the path"),
        ("--clip-mb", "-1", "0 or more"),
        ("--clip-mb", "nan", "0 or more"),
    ],
)
def test_bad_flags_are_refused(cli, workspace, monkeypatch, flag, value, remedy):
    monkeypatch.chdir(workspace.root)
    ran = cli("report", flag, value)
    assert ran.code == 2
    assert remedy in ran.err
    assert not list(workspace.root.rglob("*.html"))
