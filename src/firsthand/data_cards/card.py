"""The data card, written from the data. What only the maintainer knows comes from the settings."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from firsthand import __version__
from firsthand.audit import PROBES, PRUNED, Audit, claims
from firsthand.data_cards.card_tables import count_attempts, sections
from firsthand.data_cards.kind_card import WITHHELD, as_text, card_of
from firsthand.data_cards.release_summary import Contents, by_caster, counted
from firsthand.schemas import Recording, sets_of
from firsthand.schemas.kind_rules import rules_of
from firsthand.schemas.manifest import Split
from firsthand.schemas.release_changes import Changes
from firsthand.schemas.scenarios import group_label
from firsthand.verify import VERDICTS, Judged, first_round
from firsthand.workspace import Workspace
from firsthand.workspace.video_generation_log import video_attempts


class Exposure(NamedTuple):
    """What may reveal withheld answers. The card counts the ids, and never names them.

    Attributes:
        given: For each earlier version that publishes some of the answers, how many.
        own_ids: Items that an earlier version withheld under their own ids and labels.
        compared: Items whose answer can be read off their other forms.
        lured: Items whose answer a contradictory dialogue names.
        by_length: Groups in which a clip's length hints at its answer.
        in_turn: Items whose intents were dealt in a fixed cycle.
        by_seed: Whether a seed that is known or small drew lures or wrong intents.
        narrated: How many of the answers are lines of narration or captions.
    """

    given: Mapping[str, int] = {}
    own_ids: Sequence[str] = ()
    compared: Sequence[str] = ()
    lured: Sequence[str] = ()
    by_length: Sequence[str] = ()
    in_turn: Sequence[str] = ()
    by_seed: bool = False
    narrated: int = 0


class Edition(NamedTuple):
    """What the card must know about one folder of a release: how it differs from the previous
    version, and what it withholds.

    `given_by` are earlier versions that hold withheld answers, and `shown_by_comparison` counts the
    answers that can be read off an item's other forms. `shown_by_lure` counts those that a
    contradictory dialogue names, and `remnants` the verified items left out to keep a proof.
    `wearers` says whether any is known, and `divided_wearers` counts those in several splits.
    `lists_recordings` says whether the public folder has a list of footage to fetch.
    """

    note: str = ""
    changes: Changes | None = None
    withheld: Sequence[str] = ()
    canary: str | None = None
    private: bool = False
    given_by: Sequence[str] = ()
    shown_by_comparison: int = 0
    shown_by_lure: int = 0
    remnants: int = 0
    wearers: bool = False
    divided_wearers: int = 0
    exposure: Exposure = Exposure()
    lists_recordings: bool = False

    def with_exposure(self, found: Exposure) -> "Edition":
        return self._replace(
            exposure=found,
            given_by=list(found.given),
            shown_by_comparison=len(found.compared),
            shown_by_lure=len(found.lured),
        )

    @property
    def blanked(self) -> bool:
        """Whether answers are missing from this very folder."""
        return bool(self.withheld) and not self.private


def _as_paragraph(value: str) -> str:
    """At the start of a line, a dash or a number would also begin a list or a rule."""
    return re.sub(r"^(\d*)([-+=.)])", r"\1\\\2", as_text(value))


def _as_block(value: str) -> str:
    """Indented code, which unlike a fence has no end that the text could contain."""
    return "\n".join(f"    {line}".rstrip() for line in value.splitlines())


def _without_telling_scenarios(
    judged: Sequence[Judged], placed: Mapping[str, str], splits: Mapping[str, Split]
) -> list[Judged]:
    """Where an item's scenario gives its answer, a count by scenario would count answers."""
    if not any(split.withheld for split in splits.values()):
        return list(judged)
    given = {id_ for id_, name in placed.items() if not splits[name].withheld}
    return [
        entry._replace(item=entry.item.model_copy(update={"scenario": WITHHELD, "task": None}))
        if rules_of(entry.item.kind).scenario_gives_answer and entry.item.id not in given
        else entry
        for entry in judged
    ]


def render_card(
    workspace: Workspace,
    version: str,
    judged: Sequence[Judged],
    placed: Mapping[str, str],
    splits: Mapping[str, Split],
    clips: int,
    audit: Audit,
    edition: Edition,
    human: Sequence[Mapping[str, object]],
) -> str:
    """The README.md of one folder of a release.

    Args:
        workspace: The workspace, whose settings hold what only the maintainer knows.
        version: The version's name.
        judged: Every item, released or not, with its votes and verdict.
        placed: The split of each released item, by its id.
        splits: The splits, as in the manifest.
        clips: The number of clips that are bundled.
        audit: The audit of the released items.
        edition: What sets this folder apart.
        human: The blind answers, whether or not this folder may hold them.
    """
    settings, recordings = workspace.settings, workspace.footage.all()
    first = first_round(workspace, judged)
    has_first_round = first != list(judged) and not edition.blanked
    first = _without_telling_scenarios(first, placed, splits)
    judged = _without_telling_scenarios(judged, placed, splits)
    released = [entry for entry in judged if entry.item.id in placed]
    items = [entry.item for entry in released]
    hidden = edition.withheld if edition.blanked else ()
    contents, kinds = Contents(items, human), sections(judged, first, placed, hidden, settings)
    votes = [vote for entry in released for vote in entry.votes]
    answers = [*(vote for entry in judged for vote in entry.votes), *workspace.ballots.baseline()]
    guarded = Counter(vote.guarded for vote in answers if vote.cast_by == "person")
    by_source = Counter(
        source
        for item in items
        for source in {
            item.source,
            *(recordings[id_].source for clip in item.clips for id_ in clip.recordings),
            str(item.extra.get("utterance_source", item.source)),
        }
    )
    reasons = list(workspace.items.withdrawn(by_recording=False).values())
    jinja = Environment(
        loader=PackageLoader(__package__, "card_parts"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    jinja.filters.update(text=as_text, paragraph=_as_paragraph, block=_as_block, yaml=json.dumps)
    jinja.filters.update(counted=counted, by_caster=by_caster, group_label=group_label)
    template = jinja.get_template("card.md.jinja")
    return template.render(
        settings=settings,
        version=version,
        edition=edition,
        stated=settings.release,
        withdrawn_recordings=len(workspace.footage.withdrawn()),
        made_with=__version__,
        total=len(items),
        splits=splits,
        clips=clips,
        contents=contents,
        sections=kinds,
        has_first_round=has_first_round,
        footage_sources={recordings[id_].source for id_ in contents.recordings},
        treated=_treated_recordings(recordings[id_] for id_ in contents.recordings),
        cards={kind: card_of(kind) for kind in contents.kinds},
        card_of=card_of,
        videos=count_attempts(video_attempts(workspace), judged),
        human_here=any(not splits[placed[str(line["id"])]].withheld for line in human),
        sources=sorted(by_source.items()),
        drafted=sum(item.origin.recipe is not None for item in items),
        models=sorted(Counter(m for i in items for m in set(i.origin.public_models)).items()),
        prompts=sorted({pair for item in items for pair in item.origin.prompts.items()}),
        dropped=workspace.items.drop_counts(),
        cast=Counter(vote.cast_by for entry in judged for vote in entry.votes),
        guarded=guarded[True],
        unguarded=guarded[False],
        seen_before=sum(vote.seen_before for entry in judged for vote in entry.votes),
        decided_by=sum((Counter(kind.verified.decided_by) for kind in kinds), Counter[str]()),
        verdicts=VERDICTS,
        cast_by=Counter(vote.cast_by for vote in votes),
        annotators=len({vote.annotator for entry in judged for vote in entry.votes}),
        edited=Counter(item.origin.edited_by for item in items),
        excluded=sum(p.state == "excluded" for p in workspace.ballots.annotators().values()),
        withdrawn=sum(reason != PRUNED for reason in reasons),
        pruned=reasons.count(PRUNED),
        audit=audit,
        claims=claims,
        sets=sorted(map(len, sets_of(items).values())),
        probes=PROBES,
        faults=sorted(Counter(fault.code for fault in audit.faults).items()),
        unverified=sum(entry.verdict.answer is None for entry in released),
    )


def _treated_recordings(recordings: Iterable[Recording]) -> Counter[str]:
    """How many have each part of a treatment: `blur`, `mask`, `crop` and `tone_map`."""
    return Counter(part for r in recordings if r.treatment for part in r.treatment.model_dump())
