"""`release`: write one version, whole or not at all."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from firsthand.audit import remnants
from firsthand.audit.claims import headline
from firsthand.data_cards import Edition
from firsthand.release import withheld_answers
from firsthand.release.audit_files import audit_release
from firsthand.release.clips import bundled_clips, bundled_names, untreated_release_warnings
from firsthand.release.earlier_versions import EarlierVersions
from firsthand.release.folder_writer import VersionContents, write_folder
from firsthand.release.integrity_check import check
from firsthand.release.privacy_filter import Scrubber
from firsthand.release.released_votes import human_answers
from firsthand.release.released_wearers import (
    divided_wearers,
    wearer_warnings,
    wearers_of,
    with_pseudonyms,
)
from firsthand.release.splits import assign_splits, ties
from firsthand.release.versions import PRIVATE, Stage, staging
from firsthand.release.withheld_exposure import exposure_of, exposure_warnings
from firsthand.release.withheld_history import WithheldHistory
from firsthand.schemas import (
    Clip,
    FirsthandError,
    Item,
    Progress,
    balance_positions,
    form_faults,
    quiet,
)
from firsthand.schemas.compact import collecting_rarely
from firsthand.schemas.kind_rules import in_kind_order
from firsthand.schemas.manifest import Split
from firsthand.schemas.release_changes import Changes
from firsthand.schemas.scenarios import NO_GROUP, QUESTIONS
from firsthand.sources.cells import Fields
from firsthand.sources.release_tables import table_name, to_row
from firsthand.sources.video_lookup import unlinked
from firsthand.verify import Judged, judge, settled
from firsthand.verify.item_verdicts import questions_to_vote_on
from firsthand.verify.outdated_items import refuse_if_changed, release_warnings
from firsthand.workspace import Workspace


@dataclass(frozen=True)
class Released:
    """`left_out` counts the other items by verdict, and `clips` the videos that are bundled.

    `private` is the complete twin, if the answers of some splits are `withheld`. `changes` are
    those since the previous version. `remnants` are the ids of verified items that were left out
    because their sets had lost siblings. `assurance` is the audit's, and `claims` say it in words.
    """

    version: str
    path: Path
    items: int
    splits: dict[str, int]
    kinds: dict[str, int]
    scenarios: dict[str, int]
    left_out: dict[str, int]
    cast_by: dict[str, int]
    human_answers: int
    clips: int
    audit: str
    withheld: list[str]
    private: Path | None
    changes: Changes | None
    warnings: list[str]
    remnants: list[str] = field(default_factory=list)
    assurance: str = "probed"
    claims: list[str] = field(default_factory=list)


class _Asked(NamedTuple):
    allow_failed_audit: bool
    note: str
    reveal_withheld: bool


class _Written(NamedTuple):
    """A version that is staged, with what the store must learn of it when it is published."""

    result: Released
    items: list[Item]
    splits: dict[str, str]
    history: WithheldHistory


def release(
    workspace: Workspace,
    version: str,
    progress: Progress = quiet,
    *,
    allow_failed_audit: bool = False,
    note: str = "",
    reveal_withheld: bool = False,
) -> Released:
    """Release the accepted and corrected items. The same workspace gives the same bytes.

    Of matched sets that have lost siblings, it leaves out the fewest that keep each group proven.

    Args:
        workspace: The workspace. The version is written under its `releases/`.
        version: A name that is not taken, such as "1.0.0".
        progress: Told of each stage.
        allow_failed_audit: Go on if items can be solved without watching. The card then says so.
        note: Tells readers of the card why there is a new version.
        reveal_withheld: Go on if it publishes answers that an earlier version withheld.

    Raises:
        AuditFailed: The items can be solved without watching, and that is not allowed.
    """
    workspace.items.require_kinds("Not released", "columns", "card")
    with staging(workspace, version) as stage, collecting_rarely():
        scrubber, asked = Scrubber(workspace), _Asked(allow_failed_audit, note, reveal_withheld)
        # Its votes and rows leave memory when it returns, before `check` reads them from the files.
        result, items, splits, history = _stage(
            workspace, version, stage, asked, scrubber, progress
        )
        for folder in [stage.private, stage.public] if result.withheld else [stage.public]:
            if fault := next(iter(check(folder).faults), None):
                raise FirsthandError(f"Not released: {fault.place}: {fault.detail}.")
            scrubber.sweep(folder)
        # Before the rename: a stored split with no release is harmless, the reverse is not.
        with workspace.db.transaction():
            refuse_if_changed(workspace, items)
            for key, split in {key: splits[i.id] for i in items for key in ties(i)}.items():
                workspace.db.note("splits", key, split)
            history.note(version, items, splits, result.withheld)
            workspace.db.log("released", version=version, items=len(items))
            for id_ in result.remnants:
                workspace.db.log("left out", id_, detail=f"of {version}: its set had lost siblings")
        stage.publish()
    return result


def _stage(
    workspace: Workspace,
    version: str,
    stage: Stage,
    asked: _Asked,
    scrubber: Scrubber,
    progress: Progress,
) -> _Written:
    """Choose the items, split and audit them, and write the folders that are not yet published."""
    settings = workspace.settings
    unasked = questions_to_vote_on(workspace) if NO_GROUP in _exempt(workspace) else ()
    judged = judge(workspace, questions=unasked)
    chosen = _chosen(workspace, judged)
    items = [settled(entry.item, entry.verdict) for entry in chosen]
    wearers = wearers_of(workspace, items)
    items = with_pseudonyms(workspace, items, wearers)
    items, warnings = scrubber.cleaned(items, wearers.values())
    warnings += release_warnings(workspace, (item.id for item in items))
    stored = workspace.db.notes("splits")
    earlier = EarlierVersions(workspace, version)
    history = WithheldHistory(workspace, earlier.bearing_on_answers, items)
    splits = assign_splits(
        items, settings.release.splits, stored, settings.seed, wearers, history.former_split
    )
    withheld = withheld_answers.splits_to_withhold(workspace, set(splits.values()))
    hidden = [item for item in items if splits[item.id] in withheld]
    aliases = withheld_answers.aliases(workspace, hidden, earlier.bearing_on_answers)
    members = _by_split(items, splits, settings.seed, withheld, aliases)
    cut = _remnants(members, settings.seed)
    items = [item for item in items if item.id not in cut]
    splits = {item.id: splits[item.id] for item in items}
    if cut:
        withheld = [name for name in withheld if name in splits.values()]
        members = _by_split(items, splits, settings.seed, withheld, aliases)
    shown = [item for item in items if splits[item.id] not in withheld]
    warnings += history.revealed(shown, allowed=asked.reveal_withheld)
    divided = divided_wearers(items, splits, wearers)
    warnings += wearer_warnings(items, wearers, divided)
    audited = audit_release(workspace, members, progress, allow_failure=asked.allow_failed_audit)
    clips = bundled_clips(workspace, items, progress)
    warnings += untreated_release_warnings(workspace)

    progress("Writing the splits and the card")
    canary = withheld_answers.canary_of(workspace) if withheld else None
    rows = _rows(members, chosen, clips, canary, aliases)
    tables = {n: _split(workspace, n, held, n in withheld) for n, held in members.items()}
    human = human_answers(workspace, items, scrubber.redacted)
    made = VersionContents(
        version, judged, rows, tables, clips, audited, splits, aliases, human, members
    )
    edition = Edition(note=asked.note.strip(), withheld=withheld, canary=canary, remnants=len(cut))
    edition = edition._replace(wearers=bool(wearers), divided_wearers=len(divided))
    edition = edition._replace(changes=earlier.changes(rows, tables))
    warnings += earlier.warnings
    if withheld:
        hidden = [item for name in withheld for item in members[name]]
        exposure = exposure_of(workspace, hidden, earlier.bearing_on_answers, aliases)
        warnings += exposure_warnings(exposure)
        edition = edition.with_exposure(exposure)
        write_folder(workspace, stage.private, made, edition._replace(private=True))
    write_folder(workspace, stage.public, made, edition)

    empty = [name for name in settings.release.splits if name not in tables]
    why = "recordings are never divided, and those released before keep their split"
    left_out = (
        "remnant" if e.item.id in cut else e.verdict.name for e in judged if e.item.id not in splits
    )
    result = Released(
        version=version,
        path=workspace.releases / version,
        items=len(items),
        splits={name: split.items for name, split in tables.items()},
        kinds=_kinds(items),
        scenarios=dict(Counter(item.group for item in items)),
        left_out=dict(Counter(left_out)),
        cast_by=dict(Counter(v.cast_by for e in chosen if e.item.id in splits for v in e.votes)),
        human_answers=len(human),
        clips=len(set(clips.values())),
        audit=audited.result,
        withheld=withheld,
        private=workspace.releases / PRIVATE / version if withheld else None,
        changes=edition.changes,
        warnings=warnings + [f"The split {name} is empty and left out: {why}." for name in empty],
        remnants=sorted(cut),
        assurance=audited.assurance,
        claims=headline(audited),
    )
    return _Written(result, items, splits, history)


def _remnants(members: Mapping[str, Sequence[Item]], seed: int) -> set[str]:
    """The ids of the items to leave out so that matched groups stay proven. Each split is scored
    alone, so this is done for each, and then for the release as a whole.
    """
    cut = {item.id for split in members.values() for item in remnants(split, seed)}
    if len(members) > 1:
        rest = [item for split in members.values() for item in split if item.id not in cut]
        cut.update(item.id for item in remnants(rest, seed))
    return cut


def _exempt(workspace: Workspace) -> set[str]:
    """The groups that are released without votes."""
    named = set(workspace.settings.release.unverified)
    return named | {NO_GROUP} if QUESTIONS in named else named


def _chosen(workspace: Workspace, judged: Sequence[Judged]) -> list[Judged]:
    exempt = _exempt(workspace)
    chosen = [
        entry
        for entry in judged
        if entry.verdict.answer or (entry.verdict.name == "pending" and entry.item.group in exempt)
    ]
    if not chosen:
        counts = Counter(entry.verdict.name for entry in judged)
        found = ", ".join(f"{count} {name}" for name, count in counts.items()) or "no votes"
        raise FirsthandError(
            f"Nothing to release: no item is accepted or corrected ({found}). "
            "`firsthand status` says what to do next. To release items without votes, list their "
            "group in the setting release.unverified."
        )
    for item, _, _ in chosen:
        if fault := next(form_faults(item), None):
            raise FirsthandError(f"Not released: item {item.id}: {fault}. Correct it first.")
        if videos := unlinked(item):
            raise FirsthandError(f"Not released: item {item.id}: add its video, {videos[0]}.")
    return sorted(chosen, key=lambda entry: entry.item.id)


def _kinds(items: Sequence[Item]) -> dict[str, int]:
    counts = Counter[str](item.kind for item in items)
    return {kind: counts[kind] for kind in in_kind_order(counts)}


def _split(workspace: Workspace, name: str, items: Sequence[Item], withheld: bool) -> Split:
    return Split(
        files=[table_name(kind, name) for kind in _kinds(items)],
        items=len(items),
        kinds=_kinds(items),
        fingerprint=withheld_answers.fingerprint(workspace, items) if withheld else None,
    )


def _by_split(
    items: Sequence[Item],
    splits: Mapping[str, str],
    seed: int,
    withheld: Sequence[str],
    aliases: Mapping[str, str],
) -> dict[str, list[Item]]:
    members = defaultdict(list)
    for item in items:
        members[splits[item.id]].append(item)
    return {
        name: [withheld_answers.in_blind_order(item, aliases) for item in members[name]]
        if name in withheld
        else balance_positions(members[name], seed)
        for name in sorted(members)
    }


def _rows(
    members: Mapping[str, Sequence[Item]],
    chosen: Sequence[Judged],
    clips: Mapping[Clip, Path],
    canary: str | None,
    aliases: Mapping[str, str],
) -> dict[str, list[Fields]]:
    drafts = {entry.item.id: entry for entry in chosen}
    names = bundled_names(clips.values())
    files = {clip: names[path] for clip, path in clips.items()}

    def row_of(item: Item) -> Fields:
        draft, _, verdict = drafts[item.id]
        row = withheld_answers.with_alias(to_row(item, verdict, draft.answer, files), aliases)
        return withheld_answers.with_canary(row, canary) if canary else row

    return {
        name: sorted(map(row_of, items), key=lambda row: row["id"])
        for name, items in members.items()
    }
