import json
import re
import shutil
import subprocess

import pytest
from support.records import cast, decision_item, item

from firsthand.data_cards import write_paper
from firsthand.data_cards.paper import charts, latex
from firsthand.data_cards.paper.folder import RECORD, update_folder
from firsthand.data_cards.paper.names import PRINTABLE, PrintedNames
from firsthand.data_cards.report_figures import gather_figures
from firsthand.release import release
from firsthand.schemas import Clip, FirsthandError

AWKWARD = ["[x] 50% & $a_b^2$", "*star #1 {~}", r"\input{x} <|>", "找东西", "مهمة", "long " * 30]


@pytest.fixture
def paper(workspace, tmp_path, monkeypatch):
    """Writes all but the charts, which are slow, and gives each file's text by its stem."""
    monkeypatch.setattr(charts, "charts", lambda figures, names: [])

    def write():
        result = write_paper(workspace, tmp_path / "paper")
        return result, {path.stem: path.read_text() for path in result.path.glob("*.tex")}

    return write


def rows(source):
    """Each row of a table as the report would read aloud: its words, without the markup."""
    lines = (line for line in source.splitlines() if line.endswith(r"\\"))
    plain = (re.sub(r"\\parbox\[t\]\{\w+\}|\\[a-z]+|[&{}\\]", " ", line) for line in lines)
    return [" ".join(line.split()) for line in plain]


def macros(files):
    return dict(re.findall(r"\\newcommand\{\\bench(\w+)\}\{(.*)\}", files["macros"]))


def configure(workspace, **release_settings):
    changed = workspace.settings.release.model_copy(update=release_settings)
    workspace.settings = workspace.settings.model_copy(update={"release": changed})


def test_an_empty_workspace_has_every_macro_and_no_empty_table(paper, put):
    _, empty = paper()
    assert set(empty) == {"main", "macros", "table-statistics", "table-funnel"}
    put("one", [0, 0, 0])
    assert macros(empty).keys() == macros(paper()[1]).keys()


def test_the_numbers_are_the_reports(workspace, put, paper, written):
    for n in range(8):
        put(f"x{n}", [n % 3, n % 3, n % 2], source=f"s{n % 2}", scenario="xy"[n // 4])
    put("unpushed")
    (_, files), page = paper(), written().text
    for name in ("statistics", "funnel", "groups", "sources"):
        body = [row for row in rows(files[f"table-{name}"])[1:] if not row.startswith("All")]
        assert len(body) >= 2
        for row in body:
            assert row.replace(" \N{EN DASH}", " 0") in page
    values = macros(files)
    low, high = re.findall(r"[\d.]+", values["AlphaInterval"])
    assert f"First-round alpha {values['Alpha']} 95%: " in page
    assert re.search(rf"95%: -?{low} to {high}", page)
    assert (
        f"{values['Alpha']} {{\\scriptsize {values['AlphaInterval']}}}" in files["table-agreement"]
    )
    assert f"Accepted or corrected {values['Verified']} " in page
    for name in workspace.ballots.annotators():
        assert not re.search(rf"\b{name}\b", " ".join(files.values()))


def test_lengths_are_measured_and_shared_footage_counts_once(workspace):
    for n, (start, end) in enumerate([(0, 1800), (900, 2700), (1000, 1100), (3000, 3900)]):
        clip = Clip(video="a.mp4", recording="r" * 64, start=start, end=end)
        fields = {"question": "Where is it" + " now" * n, "scenario": "x", "lines": ["Hello."]}
        workspace.items.put(item(f"i{n}", clip=clip, answer=n % 2, **fields))
    statistics = gather_figures(workspace).statistics
    wanted = {"Hours": ["1.00"], "Mean clip (s)": ["1,150.0"], "Words per question": ["4.5"]}
    assert wanted.items() <= statistics.overview.items()
    found = {found.name: found.counts for found in statistics.distributions}
    assert found["question-length"] == {"3": 1, "4": 1, "5": 1, "6": 1}
    assert {bin: n for bin, n in found["clip-length"].items() if n} == {
        "0 to under 200": 1,
        "800 to under 1,000": 1,
        "1,800 to under 2,000": 2,
    }
    assert list(found["answer-position"].values())[:3] == [2, 2, 0]


def test_captions_say_which_items_are_counted(workspace, put, paper):
    put("draft")
    assert "of which none is verified" in paper()[1]["table-statistics"]
    put("first", [0, 0, 0])
    result, files = paper()
    assert result.items == 1
    assert "the accepted and corrected items" in files["table-statistics"]
    folder = release(workspace, "1.0").path
    put("later", [0, 0, 0])
    result, files = paper()
    assert (result.items, result.counted) == (1, "the items of release 1.0")
    assert any("but 2 are verified now" in warning for warning in result.warnings)
    assert "Counted over the items of release 1.0." in files["table-audit"]
    assert rows(files["table-audit"])[-1].split()[1] == "1"
    for name in ("table-agreement", "table-funnel"):
        assert "not only release 1.0" in files[name]
    (folder / "audit.json").write_text("damaged")
    result, files = paper()
    assert rows(files["table-audit"])[-1].split()[1] == "3"
    assert "not rejected or withdrawn" in files["table-audit"]
    assert any("audit of 1.0 cannot be read" in warning for warning in result.warnings)
    next(folder.rglob("*.parquet")).write_text("damaged")
    result, _ = paper()
    assert result.items == 2
    assert any("1.0 cannot be read" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("caster", "said"), [("simulation", "All votes are simulated"), ("model", "model-labelled")]
)
def test_votes_that_no_person_cast_are_called_so(workspace, put, paper, caster, said):
    cast(workspace, put("one"), cast_by=caster)
    _, files = paper()
    assert all(said in source for name, source in files.items() if name != "main")


def test_a_release_is_counted_by_split_and_owns_up_to_unverified_items(workspace, put, paper):
    put("verified", [0, 0, 0], scenario="y")
    for n in range(2):
        put(f"y{n}", video="b.mp4", scenario="y")
    configure(workspace, unverified=("y",), splits={"dev": 0.5, "test": 0.5})
    splits = release(workspace, "1").splits
    _, files = paper()
    assert rows(files["table-statistics"])[:2] == [
        "dev test All",
        f"Items {splits['dev']} {splits['test']} 3",
    ]
    assert "release 1, 2 of them unverified" in files["table-statistics"]


def test_withheld_answers_are_not_counted(workspace, put):
    for n in range(4):
        put(f"i{n}", [0, 0, 0])

    def charted():
        return {found.name for found in gather_figures(workspace).statistics.distributions}

    assert "answer-position" in charted()
    configure(workspace, withhold=("test",))
    assert "answer-position" not in charted()
    release(workspace, "1")
    configure(workspace, withhold=())
    assert "answer-position" not in charted()


def test_a_scenario_that_would_tell_a_withheld_answer_is_not_named(workspace, paper):
    for n, need in enumerate(["none", "safety"]):
        made = decision_item(f"d{n}", need)
        workspace.items.put(made)
        cast(workspace, made)
    assert "no assistance" in paper()[1]["table-agreement"]
    configure(workspace, withhold=("test",))
    assert "no assistance" not in " ".join(paper()[1].values())


def test_names_stay_text_or_get_a_stand_in_that_can_be_replaced(put, paper):
    for n, name in enumerate(AWKWARD):
        put(f"i{n}", source=name)
    result, files = paper()
    assert r"{}[x] 50\% \& \$a\_b\textasciicircum{}2\$ &" in files["table-sources"]
    assert r"{}*star \#1" in files["table-sources"]
    assert len(set(result.stand_ins.values())) == 3
    assert f"'找东西' is printed as {result.stand_ins['找东西']}." in result.warnings
    (result.path / "names.toml").write_text('"找东西" = "Finding things"', "utf-8")
    assert "Finding things &" in paper()[1]["table-sources"]
    (result.path / "names.toml").write_text("a = 1")
    with pytest.raises(FirsthandError, match="is not text"):
        paper()


def test_only_files_that_are_as_we_left_them_are_replaced_or_removed(tmp_path):
    (tmp_path / "theirs").write_text("mine")
    (tmp_path / "link").symlink_to(tmp_path / "theirs")
    names = ["theirs", "link", "edited", "plain", "stale", "stale-edited"]
    assert update_folder(tmp_path, dict.fromkeys(names, b"1")).kept == ["link", "theirs"]
    for name in ("edited", "stale-edited"):
        (tmp_path / name).write_text("mine")
    update = update_folder(tmp_path, dict.fromkeys(names[:4], b"2"))
    assert update == (["plain"], ["edited", "link", "stale-edited", "theirs"], ["stale"])
    assert {(tmp_path / name).read_text() for name in update.kept} == {"mine"}
    assert (tmp_path / "plain").read_text() == "2"
    (tmp_path / RECORD).write_text("{")
    assert update_folder(tmp_path, {"plain": b"3"}).kept == ["plain"]


@pytest.mark.parametrize("place", ["firsthand.toml", "firsthand.toml/x", "releases/x", "x" * 300])
def test_a_bad_folder_is_refused_and_nothing_changes(workspace, place):
    before = set(workspace.root.rglob("*"))
    with pytest.raises(FirsthandError):
        write_paper(workspace, workspace.root / place)
    assert set(workspace.root.rglob("*")) == before


@pytest.mark.long
def test_the_same_workspace_gives_the_same_bytes_and_no_type_3_font(workspace, put, tmp_path):
    put("one", [0, 0, 0], scenario=r"$\broken{$")
    put("two", [1, 1, 1], scenario="y")
    first, second = (write_paper(workspace, tmp_path / name) for name in "ab")
    assert json.loads((first.path / RECORD).read_text()).keys() == set(first.files)
    assert (first.path / RECORD).read_text() == (second.path / RECORD).read_text()
    chart = (first.path / "chart-groups.pdf").read_bytes()
    assert b"/FontFile2" in chart
    assert b"/Type3" not in chart


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex; `make latex` installs it")
@pytest.mark.parametrize("columns", ["onecolumn", "twocolumn"])
def test_it_compiles_with_nothing_overfull(workspace, put, tmp_path, columns):
    for n, name in enumerate([*AWKWARD, *(f"task_{n}" + "_long" * 8 * (n % 2) for n in range(50))]):
        put(f"i{n}", [0, n % 2, n % 3], scenario=name, source=AWKWARD[n % 6])
    folder = write_paper(workspace, tmp_path / "paper").path
    letters = " ".join(latex.text(PrintedNames({})(sign)) for sign in sorted(PRINTABLE))
    source = (folder / "main.tex").read_text().replace("twocolumn", columns)
    source = source.replace(r"\end{flushleft}", letters + r"\end{flushleft}")
    (folder / "main.tex").write_text(source)
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "main.tex"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-2000:]
    log = (folder / "main.log").read_text(errors="replace")
    assert not re.findall("Overfull.*|Float too large.*|Missing character.*", log)
