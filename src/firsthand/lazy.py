"""Names that a package exports but imports only on first use, so that commands start quickly."""

from collections.abc import Callable
from importlib import import_module


def lazy_exports(package: str, **modules: str) -> Callable[[str], object]:
    """A module's `__getattr__`.

    Args:
        package: The package that holds the modules.
        modules: For each name, the module in that package that defines it.
    """

    def export(name: str) -> object:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{modules[name]}"), name)

    return export
