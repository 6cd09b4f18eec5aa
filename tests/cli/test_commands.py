import pytest
from support.records import cast, row, write_rows


@pytest.mark.parametrize(
    "command",
    [
        ["status"],
        ["show", "x"],
        ["construct", "dialogue"],
        ["annotate", "push"],
        ["release", "1"],
        ["no-such-command"],
    ],
)
def test_an_error_is_one_json_object_and_exit_2(tmp_path, cli, command):
    result = cli("-C", tmp_path, *command, "--json")
    assert (result.code, list(result.json)) == (2, ["error"])
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["construct", "dialogue"], "firsthand add"),
        (["construct", "poems"], "No such command"),
        (["construct", "dialogue", "--budget", "nan"], "US dollars"),
        (["construct", "dialogue", "--scenario", "odd"], "No scenario"),
        (["annotate", "push"], "no items"),
        (["annotate", "pull"], "annotate push"),
        (["release", "1"], "Nothing to release"),
    ],
)
def test_a_step_out_of_turn_says_what_to_do(workspace, cli, command, message):
    result = cli(workspace, *command)
    assert (result.code, result.out) == (2, "")
    assert message in result.err


def test_status_leads_from_step_to_step(workspace, footage, cli):
    def suggested():
        return cli(workspace, "status", "--json").json["next"].split(f"{workspace.root} ")[1]

    assert suggested() == "add FOOTAGE"
    cli(workspace, "add", footage)
    assert suggested().startswith("construct dialogue")
    cli(workspace, "add", write_rows(footage / "own.jsonl", [row(dialogue="Ann: Hello.")]))
    assert suggested() == "review"
    cli(workspace, "keep", *workspace.items.ids())
    assert suggested().startswith("annotate invite")
    cast(workspace, workspace.items.get("q1"))
    assert suggested() == "release VERSION"
    for command in (["status"], ["verify"], ["show"], ["show", "q1"], ["release", "1"]):
        result = cli(workspace, *command)
        assert (result.code, result.out.splitlines()[-1][:6]) == (0, "Next: ")


def test_show_prints_text_as_text(workspace, footage, cli):
    odd = "[bold]:smile:[/x] \x1b[2J?"
    cli(workspace, "add", write_rows(footage / "own.jsonl", [row("q-long", question=odd)]))
    cast(workspace, workspace.items.get("q-long"), comment="[red]why")
    told = cli(workspace, "show", "q-long").out
    assert "[bold]:smile:[/x] \ufffd[2J?" in told
    assert "[red]why" in told
    assert "A. a kettle  <- draft answer" in told
    assert cli(workspace, "show", "q-long", "--json").json["verdict"]["name"] == "accepted"
    assert "Did you mean q-long?" in cli(workspace, "show", "long").err
