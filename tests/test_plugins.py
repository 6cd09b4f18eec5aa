"""The registry, and `firsthand plugins`."""

import subprocess
import sys

import pytest

from firsthand import plugins


def test_built_in_and_installed_plug_ins_are_listed_with_their_packages(cli, example_plugins):
    listed = cli("plugins", "--json").json
    assert {"name": "dialogue", "package": "firsthand"} in listed["recipes"]
    assert plugins.package_of("kinds", "ranking") == "firsthand-example"


def test_a_name_that_is_not_installed_says_what_to_do():
    with pytest.raises(plugins.PluginError, match=r"No kind 'ranking' .* choice, decision"):
        plugins.load("kinds", "ranking")
    with pytest.raises(plugins.PluginError, match="pip install lab-tools"):
        plugins.find("kinds", "ranking", package="lab-tools")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import absent_library", "No module named 'absent_library'"),
        ("def broken(:", "SyntaxError"),
        ("raise SystemExit('no licence')", "no licence"),
        ("OTHER = 1", "has no attribute 'RECIPE'"),
    ],
)
def test_a_broken_plug_in_is_named_and_stops_no_other(cli, plugin, caplog, source, cause):
    plugin("recipes", "odd", "odd:RECIPE", odd=source)
    assert set(plugins.load_all("recipes")) == set(plugins.names("recipes")) - {"odd"}
    assert "the recipe 'odd' of the package lab-tools" in caplog.text

    result = cli("plugins", "--json")
    assert result.code == 0
    (broken,) = [entry for entry in result.json["broken"] if entry["name"] == "odd"]
    assert cause in broken["error"]
    assert broken["error"] in result.err
    assert "odd" not in [entry["name"] for entry in result.json["recipes"]]


def test_a_package_cannot_take_a_built_in_name(cli, plugin):
    plugin("recipes", "dialogue", "mine:RECIPE", package="a-lab", mine="RECIPE = 1")
    assert plugins.load("recipes", "dialogue").__module__ == "firsthand.recipes.dialogue.command"
    assert "firsthand has taken that name" in cli("plugins").err


def test_a_kind_is_loaded_one_part_at_a_time(plugin):
    rules = "from firsthand.extend import KindRules\nRULES = KindRules()"
    sources = {"mine/__init__": "", "mine/rules": rules, "mine/scorer": "import absent"}
    plugin("kinds", "mine", "mine", **sources)
    assert plugins.kind_part("mine", "rules") is sys.modules["mine.rules"].RULES
    assert plugins.kind_part("mine", "card") is None
    with pytest.raises(plugins.PluginError, match="No module named 'absent'"):
        plugins.kind_part("mine", "scorer")
    with pytest.raises(plugins.PluginError, match=r"No module named 'mine\.forms'"):
        plugins.kind_part("mine", "forms")


def test_listing_names_imports_no_plug_in():
    script = (
        "import sys; from firsthand import extend, plugins; "
        "[plugins.names(group) for group in plugins.GROUPS]; print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "firsthand.plugins" in loaded
    assert not {"firsthand.recipes", "firsthand.kinds", "pydantic"} & set(loaded.split())
