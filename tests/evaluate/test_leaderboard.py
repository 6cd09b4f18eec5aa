"""`compare`, its tables and its charts."""

import numpy as np
import pytest
from markdown_it import MarkdownIt
from support.records import row, write_rows

from firsthand.data_cards import report
from firsthand.evaluate import compare, latex, markdown, read_benchmark, score_predictions
from firsthand.stats import paired_difference

ODD = r"<b>a|b</b> *c* [d](e) 5% $f_g$ & \input{h} ~#^"


@pytest.fixture
def made(workspace):
    """Saves a run on the items `among`, which is right on those in `right`."""

    def save(name, right, among=range(60), **fields):
        folder = workspace.root
        rows = [row(f"q{n}", video=f"{n}.mp4", scenario="xy"[n % 2], **fields) for n in among]
        replies = [{"id": f"q{n}", "reply": "A" if n in right else "C"} for n in among]
        benchmark = read_benchmark(write_rows(folder / "items.jsonl", rows))
        file = write_rows(folder / "replies.jsonl", replies)
        return score_predictions(benchmark, file, name=name, folder=folder).path

    return save


def test_pairing_finds_a_gap_that_the_separate_intervals_hide(made, workspace, cli):
    weak, _ = made("weak", range(30)), made("strong", range(40))
    board = cli(workspace, "compare", "--baseline", weak, "--json").json
    strong, weak = board["runs"]
    assert (strong["name"], strong["rank"], board["baseline"]) == ("strong", 1, "weak")
    assert strong["accuracy"]["low"] < weak["accuracy"]["high"]
    assert 0 < strong["difference"]["low"] < strong["difference"]["value"] == pytest.approx(1 / 6)
    assert board["pairs"][0]["difference"] == strong["difference"]
    assert "+16.7" in cli(workspace, "compare", "--baseline", "weak").out


def test_runs_are_compared_only_on_items_that_are_the_same(made, cli):
    whole, part = made("m", range(20)), made("m", range(20), among=range(20))
    board = compare([whole, part])
    assert [(run.rank, run.accuracy.value) for run in board.runs] == [(1, 1), (1, 1)]
    assert (board.items, board.left_out) == (20, {whole.stem: 40})
    assert "only the 20" in cli("compare", whole, part, "--format", "latex").err
    refused = cli("compare", whole, made("other key", [], answer="B"))
    assert (refused.code, "No item is the same" in refused.err) == (2, True)


def test_names_stay_text(made, workspace):
    board = compare([made(ODD, range(9)), made("two\nlines", range(5))])
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown(board))
    pieces = [child for token in tokens for child in token.children or []]
    assert {piece.type for piece in pieces} == {"text"}
    assert {ODD, "two lines"} < {piece.content for piece in pieces}
    assert r"5\% \$f\_g\$ \& \textbackslash{}input\{h\} \textasciitilde{}\#" in latex(board)
    (workspace.root / "runs" / "cut.json").write_text('{"run_format": 1, "na')
    written = report(workspace, clip_mb=0)
    page = written.path.read_text("utf-8")
    assert ("&lt;b&gt;a|b" in page, "<b>a|b" in page, "<b>-0.07</b>" in page) == (True, False, True)
    assert "cut.json" in written.warnings[0]


def test_a_table_is_written_by_its_suffix_and_other_files_are_refused(made, workspace, cli):
    run, out = made("m", range(9)), workspace.root / "board.tex"
    assert cli("compare", run, "--out", out).code == 0
    assert out.read_text() == cli("compare", run, "--format", "latex").out
    assert cli("compare", run, "--out", run).code == 2
    assert "not a run" in cli("compare", workspace.root / "items.jsonl").err


@pytest.mark.parametrize(("videos", "each"), [(12, 10), (40, 1), (60, 5)])
def test_the_paired_interval_covers_the_true_difference(videos, each):
    rng, clusters, covered = np.random.default_rng(0), np.repeat(range(videos), each), []
    for _ in range(600):
        luck, edge = rng.random(videos * each), rng.uniform(-0.3, 0.5, videos)[clusters]
        found = paired_difference(luck < 0.4 + edge, luck < 0.4, clusters.tolist())
        covered.append(found.low <= 0.1 <= found.high)
    assert 0.93 <= np.mean(covered) <= 0.99
