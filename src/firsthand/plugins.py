"""The registry of recipes, kinds, providers, formats and probes.

Each is an entry point in the group `firsthand.GROUP`. The built-in ones are declared in
firsthand's own `pyproject.toml`, as any other package's are. Listing names imports nothing: a
plug-in is imported when it is first used.
"""

import logging
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from traceback import walk_tb
from types import ModuleType
from typing import Any, Literal, TypeVar, get_args

from firsthand.errors import FirsthandError

PluginGroup = Literal["recipes", "kinds", "providers", "formats", "probes"]
GROUPS: tuple[PluginGroup, ...] = get_args(PluginGroup)

KIND_PARTS = {
    "rules": "KindRules",
    "forms": "KindForms",
    "verdict": "VerdictRules",
    "scorer": "Scorer",
    "columns": "KindColumns",
    "audit": "KindAudit",
    "card": "KindCard",
}
"""The modules of a kind's package. Each defines its own name in capitals, such as `SCORER`, as an
instance of this class of `firsthand.extend`."""
OPTIONAL_KIND_PARTS = ("audit", "card")

OWN_PACKAGE = "firsthand"

_T = TypeVar("_T")
_log = logging.getLogger(__name__)


class PluginError(FirsthandError):
    """A plug-in is not installed, or cannot be loaded."""


@dataclass(frozen=True)
class Plugin:
    """An entry point. `package` is the name that pip knows, and `target` is `module:object`."""

    group: PluginGroup
    name: str
    package: str
    target: str

    def __str__(self) -> str:
        return f"the {self.group.removesuffix('s')} {self.name!r} of the package {self.package}"

    @property
    def module(self) -> str:
        return self.target.partition(":")[0].strip()

    def broken(self, cause: object) -> PluginError:
        """The error to raise or show when this plug-in fails for `cause`."""
        if isinstance(cause, BaseException):
            cause = f"{type(cause).__name__}: {cause}"
        return PluginError(
            f"Cannot use {self}: {str(cause).rstrip('.')}. Repair or upgrade that package, or "
            f"remove it with `pip uninstall {self.package}`."
        )


class LazyTable(Mapping[str, _T]):
    """A table that depends on what is installed, so it is made each time that it is read."""

    def __init__(self, make: Callable[[], Mapping[str, _T]]) -> None:
        self._make = make

    def __getitem__(self, name: str) -> _T:
        return self._make()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._make())

    def __len__(self) -> int:
        return len(self._make())


@cache
def _declared() -> tuple[Plugin, ...]:
    from importlib.metadata import entry_points  # `--help` has no time for it

    points = entry_points()
    found = [
        Plugin(group, point.name, point.dist.name if point.dist else "unknown", point.value)
        for group in GROUPS
        for point in points.select(group=f"firsthand.{group}")
    ]
    return tuple(sorted(found, key=lambda p: (p.package != OWN_PACKAGE, p.package, p.name)))


@cache
def installed(group: PluginGroup) -> dict[str, Plugin]:
    """A group's plug-ins by name: firsthand's own, then those of other packages, alphabetically.

    Of two with one name the first is used, so installing a package never changes what a built-in
    name means.
    """
    found: dict[str, Plugin] = {}
    for plugin in _declared():
        if plugin.group == group:
            found.setdefault(plugin.name, plugin)
    return found


def names(group: PluginGroup) -> tuple[str, ...]:
    """The names that are installed in `group`."""
    return tuple(installed(group))


def find(group: PluginGroup, name: str, package: str | None = None) -> Plugin:
    """The plug-in called `name`.

    Args:
        group: Where to look.
        name: Its entry point's name.
        package: The package that is known to bring it, if any. The error then names that.

    Raises:
        PluginError: It is not installed.
    """
    if name in installed(group):
        return installed(group)[name]
    missing = f"No {group.removesuffix('s')} {name!r} is installed."
    if not installed(group):
        raise PluginError(f"{missing} Nor are the built-in ones: install firsthand again with pip.")
    if package:
        raise PluginError(f"{missing} It comes with {package}: `pip install {package}`.")
    choices = ", ".join(names(group))
    raise PluginError(f"{missing} Choose from: {choices}. Or install the package that brings it.")


def package_of(group: PluginGroup, name: str) -> str:
    """The package that brings a plug-in, by the name that pip knows."""
    return find(group, name).package


@cache
def load(group: PluginGroup, name: str) -> Any:
    """The object that an entry point names. Raises `PluginError` if it is missing or broken."""
    plugin = find(group, name)
    return _imported(plugin, plugin.target)


def load_all(group: PluginGroup) -> dict[str, Any]:
    """Every plug-in of `group` that loads, by name. A broken one is named in a warning."""
    loaded = {}
    for name in names(group):
        try:
            loaded[name] = load(group, name)
        except PluginError as error:
            warn_once(str(error))
    return loaded


@cache
def kind_part(kind: str, part: str) -> Any:
    """One part of a kind of item, such as the `SCORER` in its package's `scorer.py`.

    Returns None for an optional part that the kind does not have.

    Raises:
        PluginError: The kind is not installed, or this part of it cannot be loaded.
    """
    plugin, package = find("kinds", kind), load("kinds", kind)
    if not hasattr(package, "__path__"):
        raise plugin.broken(f"its entry point must name a package, not {plugin.target}")
    module = f"{package.__name__}.{part}"
    if part in OPTIONAL_KIND_PARTS and not find_spec(module):
        return None
    found, base = _imported(plugin, f"{module}:{part.upper()}"), KIND_PARTS[part]
    if all(cls.__name__ != base for cls in type(found).__mro__):  # the class is in a higher layer
        raise plugin.broken(f"its {part.upper()} must be an instance of {base}")
    return found


@cache
def _module(name: str) -> ModuleType | BaseException:
    """The module, or what importing it raised. Python would run a broken one again each time,
    which for a kind is once for every item."""
    try:
        return import_module(name)
    except (Exception, SystemExit) as error:  # another package's code may raise anything
        return error


def _imported(plugin: Plugin, target: str) -> Any:
    module, _, attributes = (part.strip() for part in target.partition(":"))
    if isinstance(found := _module(module), BaseException):
        raise plugin.broken(found) from found
    try:
        for attribute in filter(None, attributes.split(".")):
            found = getattr(found, attribute)
    except (Exception, SystemExit) as error:  # a lazy package imports only now
        raise plugin.broken(error) from error
    return found


def problems() -> dict[Plugin, str]:
    """Load every plug-in, and say what is wrong with each that cannot be used."""
    found = {}
    for plugin in _declared():
        try:
            if (first := find(plugin.group, plugin.name)) != plugin:
                raise plugin.broken(f"{first.package} has taken that name")
            load(plugin.group, plugin.name)
            if plugin.group == "kinds":
                for part in KIND_PARTS:
                    kind_part(plugin.name, part)
        except PluginError as error:
            found[plugin] = str(error)
    return found


def failure_in(error: BaseException) -> str | None:
    """Which plug-in of another package was running when `error` was raised, if any, and where."""
    outside = [plugin for plugin in _declared() if plugin.package != OWN_PACKAGE]
    for frame, line in reversed(list(walk_tb(error.__traceback__))):
        module = str(frame.f_globals.get("__name__"))
        of_package = [own for own in outside if own.module.split(".")[0] == module.split(".")[0]]
        if of_package:
            holding = [own for own in of_package if f"{module}.".startswith(f"{own.module}.")]
            who = holding[0] if len(holding) == 1 else f"the package {of_package[0].package}"
            place = f"{frame.f_code.co_filename}, line {line}"
            return f"{who} failed in {place}: {type(error).__name__}: {str(error).rstrip('.')}."
    return None


@cache
def warn_once(message: str) -> None:
    """Tell the user of something that is being left out, such as a plug-in."""
    _log.warning(message)


def refresh() -> None:
    """Read the entry points again, after a package was installed while this process ran."""
    for remembered in (_declared, installed, load, kind_part, _module, warn_once):
        remembered.cache_clear()
