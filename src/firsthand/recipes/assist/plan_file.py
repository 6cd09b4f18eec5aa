"""Plans as TOML files."""

import tomllib
from collections.abc import Sequence
from pathlib import Path

import tomlkit
from pydantic import ValidationError

from firsthand.recipes.assist.plans import EpisodePlan
from firsthand.schemas import FirsthandError
from firsthand.workspace import write_whole
from firsthand.workspace.limits import toml_text

PLANS = "plans"

_HEAD = """\
# Edit this plan, then load it with `firsthand construct assist --plan FILE`.
# Times are seconds of the video. A turn's clip runs from the turn before it to its own `time`,
# without the `dull` stretches. docs/assist-recipe.md describes every field.
"""


def read_plan(path: Path) -> EpisodePlan:
    """A plan with no `id` goes by its file's name."""
    try:
        fields = tomllib.loads(toml_text(path))
        return EpisodePlan.model_validate({"id": path.stem} | fields)
    except OSError as error:
        raise FirsthandError(f"{path}: {error.strerror}. Check the path.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise FirsthandError(f"{path}: not valid TOML: {error}. Correct that line.") from None
    except ValidationError as error:
        raise FirsthandError(f"{path}: {_explained(error)}. See docs/assist-recipe.md.") from None


def write_plan(path: Path, plan: EpisodePlan, clips: Sequence[str] = ()) -> None:
    fields = plan.model_dump(mode="json", exclude_none=True)
    watch = "".join(f"# Turn {n}, as drafted: {clip}\n" for n, clip in enumerate(clips, 1))
    path.parent.mkdir(exist_ok=True)
    write_whole(path, f"{_HEAD}{watch}\n{tomlkit.dumps(fields)}")


def _explained(error: ValidationError) -> str:
    """The first problem, with turns and steps counted from 1 as people count them."""
    first = error.errors(include_input=False)[0]
    place = " ".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
    place = place.replace("turns ", "turn ", 1).replace("steps ", "step ", 1)
    cause = first["msg"].removeprefix("Value error, ").replace("Tuple", "List")
    return f"{place}: {cause.replace('Extra inputs are not permitted', 'no such field')}"
