"""The dialogue recipe's options, and which kind of run they start."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from firsthand.construct.drafter import Drafter
from firsthand.construct.recipe import Recipe
from firsthand.construct.recordings import SKIPPED, nothing_to_build
from firsthand.construct.work import Work
from firsthand.recipes.dialogue.material import TWINNED, Material
from firsthand.recipes.dialogue.unmatched import UnmatchedRun
from firsthand.schemas import FirsthandError, Progress
from firsthand.workspace import Role


@dataclass(frozen=True)
class Dialogue(Recipe):
    """`matched` defaults to the setting `construct.matched`. With `twins`, unmatched multimodal
    items come in pairs wherever a second answer is grounded, as matched ones always do."""

    scenarios: Sequence[str] = ()
    twins: bool = False
    matched: bool | None = None
    name: ClassVar[str] = "dialogue"
    roles: ClassVar[tuple[Role, ...]] = ("writer", "watcher")

    def start(self, drafter: Drafter, limit: int | None, progress: Progress) -> Work:
        matched, small = drafter.matches(self.matched), drafter.writer.small
        material = Material(drafter, self.scenarios, limit, self.twins and not small, matched)
        narrated = drafter.workspace.footage.narrated().values()
        matchable = matched and (material.has_sets or not drafter.barred.issuperset(narrated))
        if self.twins and small and not matchable:
            raise FirsthandError(
                f"--twins needs a large writer: {drafter.writer.name} is small, and cannot cross "
                "two needs with what the video shows. Name another under [models], or leave "
                "--twins out."
            )
        if self.twins and TWINNED not in material.units:
            raise FirsthandError("Only multimodal items have twins. Add --scenario multimodal.")
        if not (matchable or material.is_stocked):
            barred = ["local-only"] if matched and narrated else []
            causes = (SKIPPED[reason] for reason in dict.fromkeys([*+material.skipped, *barred]))
            raise nothing_to_build(causes, "footage, narration or source questions")
        if not matched:
            return UnmatchedRun(drafter, material)
        from firsthand.recipes.dialogue.matched import MatchedRun  # its word lists are slow

        return MatchedRun(drafter, material)
