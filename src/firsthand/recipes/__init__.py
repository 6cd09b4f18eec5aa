"""The built-in recipes. Each is found through the entry-point group `firsthand.recipes`.

Every folder has the same first files:

| File | Holds |
|---|---|
| `recipe.py` | The options, and the method from top to bottom |
| `steps.py` | The model calls: prompt, values and reply schema |
| `checks.py` | What code checks in a model's reply |
| `command.py` | The flags of `firsthand construct NAME`. The entry point names it |

`--help` imports each `command.py`, so neither that nor `__init__.py` loads the recipe itself.
"""

from collections.abc import Callable
from importlib import import_module


def lazy_exports(package: str, **modules: str) -> Callable[[str], object]:
    """A `__getattr__` for `package` that imports each name from its module on first use."""

    def export(name: str) -> object:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{modules[name]}"), name)

    return export
