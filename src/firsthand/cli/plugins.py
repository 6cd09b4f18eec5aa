"""`plugins`."""

from firsthand.cli.output import Json, print_json, table, warn


def plugins(json: Json = False) -> None:
    """List the installed recipes, kinds, providers, formats and probes, and name broken ones."""
    from firsthand.plugins import GROUPS, installed, problems

    broken = problems()
    working = {
        group: [plugin for plugin in installed(group).values() if plugin not in broken]
        for group in GROUPS
    }
    table(
        ["Group", "Name", "Package"],
        [(group, plugin.name, plugin.package) for group in GROUPS for plugin in working[group]],
    )
    for problem in broken.values():
        warn(problem)
    listed = {
        group: [{"name": plugin.name, "package": plugin.package} for plugin in working[group]]
        for group in GROUPS
    }
    failed = [
        {"group": plugin.group, "name": plugin.name, "package": plugin.package, "error": problem}
        for plugin, problem in broken.items()
    ]
    print_json(listed | ({"broken": failed} if failed else {}))
