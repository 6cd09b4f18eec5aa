"""What a paper's tables and macros say. Nothing is measured here."""

from collections.abc import Mapping

from firsthand.audit import Group
from firsthand.audit.assurance import blind_trial
from firsthand.audit.claims import finding
from firsthand.data_cards.item_statistics import NOT_KNOWN, ItemMeasures
from firsthand.data_cards.kind_card import WITHHELD, card_of, noun_of
from firsthand.data_cards.paper import latex
from firsthand.data_cards.paper.latex import EstimateCell, PaperTable, TableCell, TableSection
from firsthand.data_cards.paper.names import PrintedNames
from firsthand.data_cards.release_summary import counted
from firsthand.data_cards.report_figures import ReportFigures
from firsthand.data_cards.report_tables import spoken
from firsthand.schemas import Estimate

_NOT_PEOPLE = {
    "simulation": "simulated",
    "model": "cast by models, so what they decide is model-labelled",
}
_IN_TWO_LINES = {
    "Matched sets": "Matched\nsets",
    "Mean clip (s)": "Mean\nclip (s)",
    "Words per question": "Words per\nquestion",
}
_STATISTICS_MACROS = {
    "Items": "Items",
    "Sets": "Matched sets",
    "Videos": "Videos",
    "Hours": "Hours",
    "MeanClipSeconds": "Mean clip (s)",
    "MedianClipSeconds": "Median clip (s)",
    "ShortestClipSeconds": "Shortest clip (s)",
    "LongestClipSeconds": "Longest clip (s)",
    "QuestionWords": "Words per question",
    "AnswerWords": "Words per reference answer",
}


def votes_note(figures: ReportFigures) -> str:
    """For each caption that rests on verdicts. It is empty if people gave them all."""
    return " ".join(
        f"{'All' if casters == {caster} else 'Some'} {what} are {how}."
        for what, casters in figures.casters.items()
        for caster, how in _NOT_PEOPLE.items()
        if caster in casters
    )


def items_note(figures: ReportFigures) -> str:
    """For each caption over the statistics: which items they count."""
    chosen = figures.statistics
    said = [f"Counted over {chosen.which}."]
    if chosen.withheld:
        said.append(f"Figures on answers leave out {counted(chosen.withheld, 'withheld answer')}.")
    return sentences(*said, votes_note(figures))


def workspace_note(figures: ReportFigures) -> str:
    """For each caption that counts more than a release holds. It is empty if there is none."""
    version = figures.statistics.version
    return f"Counted over all work to date, not only release {version}." if version else ""


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def tables(figures: ReportFigures, names: PrintedNames) -> list[PaperTable]:
    """Those that have something to show."""
    statistics = figures.statistics
    found = [_statistics(figures, names)]
    if statistics.groups:
        found.append(_composition(figures, names, "groups", statistics.groups))
    if len(statistics.sources) > 1:
        found.append(_composition(figures, names, "sources", statistics.sources))
    found.append(_funnel(figures))
    if figures.verified.first_round.overall.fit.votes:
        found.append(_agreement(figures, names))
    if figures.audit.groups:
        found.append(_audit(figures, names))
    return found


def _statistics(figures: ReportFigures, names: PrintedNames) -> PaperTable:
    statistics = figures.statistics
    caption = sentences(
        f"Statistics of {names(figures.name)}.",
        items_note(figures),
        "Hours count footage that clips share once." if "Hours" in statistics.overview else "",
    )
    header = ["", *map(names, statistics.splits), "All"]
    rows = [[heading, *cells] for heading, cells in statistics.overview.items()]
    align = "l" + "r" * (len(header) - 1)
    return PaperTable("statistics", caption, header, align, [TableSection(rows)], len(header) > 5)


def _composition(
    figures: ReportFigures, names: PrintedNames, name: str, parts: Mapping[str, ItemMeasures]
) -> PaperTable:
    statistics, by_group = figures.statistics, name == "groups"
    noun, splits = (statistics.group_noun, statistics.splits) if by_group else ("source", {})
    rows = [
        [
            names(spoken(part) if by_group else part),
            *(f"{statistics.groups_by_split[part, split]:,}" for split in splits),
            *statistics.in_brief(measures).values(),
        ]
        for part, measures in parts.items()
    ]
    overall = statistics.in_brief(statistics.overall)
    total = ["All", *(f"{split.items:,}" for split in splits.values()), *overall.values()]
    header = [noun.capitalize(), *map(names, splits), *(_IN_TWO_LINES.get(h, h) for h in overall)]
    caption = sentences(
        f"Composition of {names(figures.name)} by {noun}.",
        items_note(figures),
        "Rows may share videos, so videos and hours need not add up." if len(rows) > 1 else "",
    )
    sections = [TableSection(rows), TableSection([total])]
    return PaperTable(name, caption, header, "l" + "r" * (len(header) - 1), sections, wide=True)


def funnel_caption(figures: ReportFigures) -> str:
    about = "Items left at each stage of construction."
    return sentences(about, workspace_note(figures), votes_note(figures))


def _funnel(figures: ReportFigures) -> PaperTable:
    rows = [
        [stage.label, f"{stage.total:,}" if stage.parts else NOT_KNOWN, stage.note]
        for stage in figures.stages
    ]
    caption = funnel_caption(figures)
    return PaperTable("funnel", caption, ["Stage", "Items", ""], "lrp", [TableSection(rows)])


def _agreement(figures: ReportFigures, names: PrintedNames) -> PaperTable:
    groups = figures.agreement.groups
    secret = figures.statistics.withheld and WITHHELD in figures.statistics.groups
    if secret:  # a count by scenario would count the answers
        groups = {h: rows for h, rows in groups.items() if not h.endswith(("scenario", "group"))}
    sections = [
        TableSection(
            [
                [names(row.label), f"{row.items:,}", *map(EstimateCell, row.estimates)]
                for row in rows
            ],
            heading.replace("Released items only", "Accepted and corrected items only"),
        )
        for heading, rows in groups.items()
    ]
    units = {noun_of(kind): card_of(kind).agreement_unit for kind in sorted(figures.kinds)}
    shown = (e for rows in groups.values() for row in rows for e in row.estimates)
    caption = sentences(
        "Agreement between votes, with 95% intervals from resampling items.",
        workspace_note(figures),
        votes_note(figures),
        "The first round includes items that were later rewritten, edited, rejected or withdrawn.",
        "Each item's first two votes are used." if figures.verified.first_two else "",
        *(f"For the answer, each {noun} {u} counts as an item." for noun, u in units.items() if u),
        _times_note(figures),
        "A dash marks an undefined value." if any(e.value is None for e in shown) else "",
    )
    header = ["", "Items", *figures.agreement.columns]
    return PaperTable("agreement", caption, header, "lrllll", sections, wide=True)


def _times_note(figures: ReportFigures) -> str:
    times = figures.verified.first_round.times
    # The number of items with marks would count the answers, which may be withheld.
    return f"On when to speak, interval alpha is {times.alpha}." if times else ""


def _audit(figures: ReportFigures, names: PrintedNames) -> PaperTable:
    groups = figures.audit.groups

    def share(value: float | None) -> EstimateCell:
        return EstimateCell(Estimate(value=value), percent=True)

    def cells(name: str, group: Group) -> dict[str, TableCell | None]:
        trial, deaf = blind_trial(group), group.ceiling_without_dialogue
        probed = group.blind.value is not None
        return {
            "Group": names(spoken(name)),
            "Items": f"{group.items:,}",
            "Fair\nguess": None if group.assurance == "unchecked" else share(group.expected),
            "Ceiling": None if group.ceiling is None else share(group.ceiling),
            "Without\ndialogue": None if deaf is None else share(deaf),
            "Strongest\nprobe": EstimateCell(group.blind, percent=True) if probed else None,
            "Blind\nmodel": EstimateCell(trial.accuracy, percent=True) if trial else None,
            "Assurance": group.assurance,
            "Finding": finding(group.result, group.assurance),
        }

    found = [cells(name, group) for name, group in groups.items()]
    header = [heading for heading in found[0] if any(row[heading] for row in found)]
    rows = [[row[heading] or NOT_KNOWN for heading in header] for row in found]
    models = {trial.model for group in groups.values() if (trial := blind_trial(group))}
    probes = sorted({probe for group in groups.values() for probe in group.probes})
    caption = sentences(
        "What can be answered without watching, in percent, with 95% intervals.",
        f"Counted over the items of release {figures.audited_version}."
        if figures.audited_version
        else "Counted over the items and source questions that are not rejected or withdrawn.",
        "A fair guess is the most that sound items should allow.",
        "The ceiling is the most that any reader can expect without the video."
        if "Ceiling" in header
        else "",
        "The next column is the most without the dialogue."
        if "Without\ndialogue" in header
        else "",
        f"Probes: {', '.join(map(names, probes))}."
        if probes and "Strongest\nprobe" in header
        else "",
        f"Blind models: {', '.join(map(names, sorted(models)))}." if models else "",
        "Only a proven group rules out guessing: on the others, a language model may do better.",
        votes_note(figures),
    )
    align = "l" + "r" * (len(header) - 3) + "ll"
    return PaperTable("audit", caption, header, align, [TableSection(rows)], wide=True)


def macro_values(figures: ReportFigures, names: PrintedNames) -> dict[str, str]:
    """As LaTeX. The names are the same for every workspace, so a paper always compiles."""
    statistics, verified, audit = figures.statistics, figures.verified, figures.audit
    overall = statistics.overall.figures(statistics.overall)
    first = verified.first_round.overall.answer
    drafts, stored, asked, kept, _ = (stage.total for stage in figures.stages)
    counts = {
        "Groups": len(statistics.groups.keys() - {WITHHELD}),
        "Sources": len(statistics.sources),
        "Drafts": drafts,
        "Stored": stored,
        "InAnnotation": asked,
        "Verified": kept,
        "Corrected": verified.overall.verdicts["corrected"],
        "Votes": sum(verified.cast_by.values()),
        "AuditedGroups": len(audit.groups),
        "ProvenGroups": sum(group.assurance == "proven" for group in audit.groups.values()),
    }
    words = {
        "Name": names(figures.name),
        "Version": statistics.version or NOT_KNOWN,
        "Counted": statistics.which,
        **{macro: overall[heading] for macro, heading in _STATISTICS_MACROS.items()},
        **{macro: f"{count:,}" for macro, count in counts.items()},
        "VotesNote": votes_note(figures),
    }
    values = {macro: latex.text(value) for macro, value in words.items()}
    for macro, estimate in {
        "RawAgreement": first.raw_agreement,
        "Alpha": first.alpha,
        "Kappa": first.fleiss_kappa,
    }.items():
        values[macro] = latex.number(estimate.value)
        values[f"{macro}Interval"] = latex.interval(estimate)
    return values
