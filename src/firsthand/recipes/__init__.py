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
