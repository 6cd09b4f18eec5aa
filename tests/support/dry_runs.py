"""Holds a recipe's dry run against the real run that follows it."""

from firsthand.construct import construct, preview


def contents(workspace):
    """Every row of the store, and every other file and folder with its bytes."""
    tables = workspace.db.run("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    rows = {name: workspace.db.run(f"SELECT * FROM {name}").fetchall() for (name,) in tables}
    paths = (path for path in workspace.root.rglob("*") if ".sqlite" not in path.name)
    return rows, {path: path.is_file() and path.read_bytes() for path in paths}


def harmless_preview(workspace, service, recipe, **options):
    """A dry run, which must call no model and change nothing."""
    before, calls = contents(workspace), len(service.calls)
    estimate = preview(workspace, recipe, **options)
    assert (contents(workspace), len(service.calls)) == (before, calls)
    return estimate


def run_as_previewed(workspace, service, recipe, **options):
    """A dry run and then a real one, which must drop nothing and match its items and calls."""
    estimate, calls = harmless_preview(workspace, service, recipe, **options), len(service.calls)
    result = construct(workspace, recipe, **options)
    assert not result.dropped
    assert estimate.items == sum(result.made.values()) > 0
    assert estimate.calls == len(service.calls) - calls
    return estimate
