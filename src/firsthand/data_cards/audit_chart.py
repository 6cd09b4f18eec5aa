"""The audit as one SVG picture, which stands both in the report and beside the card."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from markupsafe import Markup

from firsthand.audit import Audit, Group, Part
from firsthand.audit.claims import TRIAL_FINDINGS, finding
from firsthand.audit.findings import MARGIN, Band
from firsthand.schemas import Estimate
from firsthand.schemas.scenarios import group_label

_LEFT, _PLOT, _RIGHT, _TOP, _ROW = 270, 400, 250, 44, 20
_GREEN, _GREY = "#2c9468", "#7d8796"
# Green is kept for a proof.
_COLOURS = {"pass": _GREY, "fail": "#cf4a4a", "inconclusive": "#c98a12", None: _GREY}
_LONGEST_LABEL, _MOST_SOURCES, _MOST_GROUPS = 36, 12, 40


class _GroupRow(NamedTuple):
    label: str
    score: Estimate
    band: Band | None
    colour: str
    note: str = ""
    heading: bool = False
    href: str = ""


def _ceilings(name: str, group: Group) -> Iterator[_GroupRow]:
    """The group's own row is its first ceiling, if it has any."""
    band = None if group.assurance == "unchecked" else Band(group.chance, group.expected)
    proven = group.assurance == "proven"
    colour, label = _GREEN if proven else _GREY, f"{name} ({group.items:,})"
    ceilings = {"ceiling": group.ceiling, "without dialogue": group.ceiling_without_dialogue}
    rows = [(what, value) for what, value in ceilings.items() if value is not None]
    for number, (what, value) in enumerate(rows):
        note = f"{what}, {group.assurance}"
        yield _GroupRow(
            "" if number else label, Estimate(value=value), band, colour, note, not number
        )
    if not rows:
        yield _GroupRow(label, Estimate(), None, colour, f"no ceiling, {group.assurance}", True)


def _rows(audit: Audit, links: Mapping[str, str]) -> Iterator[_GroupRow]:
    def probed(label: str, part: Part) -> _GroupRow:
        note = "too few to probe" if part.blind.value is None else finding(part.result, "probed")
        band = Band(part.chance, part.expected)
        return _GroupRow(label, part.blind, band, _COLOURS[part.result], note)

    worst_first = sorted(audit.groups.items(), key=lambda pair: pair[1].result != "fail")
    for name, group in worst_first[:_MOST_GROUPS]:
        own, *others = _ceilings(group_label(name), group)
        yield from (own._replace(href=links.get(name, "")), *others)
        if group.assurance not in ("proven", "unchecked"):
            yield probed("strongest word probe", group)
            if group.blind.value is not None and 1 < len(group.sources) <= _MOST_SOURCES:
                for source, part in group.sources.items():
                    yield probed(f"from {source} ({part.items:,})", part)
            for probe, score in group.probes.items() if len(group.probes) > 1 else ():
                yield _GroupRow(f"probe: {probe}", score, Band(group.chance, group.expected), _GREY)
        for trial in group.trials:
            allowed = None if trial.limit is None else Band(0, trial.limit - MARGIN)
            label = f"{trial.view}: {trial.model.rpartition('/')[2].rpartition(':')[2]}"
            colour, note = _COLOURS[trial.result], TRIAL_FINDINGS[trial.result]
            yield _GroupRow(label, trial.accuracy, allowed, colour, note)


def _x(share: float) -> str:
    return f"{_LEFT + _PLOT * min(1, max(0, share)):.1f}"


def _marks(row: _GroupRow, y: int) -> Iterator[Markup]:
    colour, score = row.colour, row.score
    label = row.label if len(row.label) <= _LONGEST_LABEL else row.label[: _LONGEST_LABEL - 1] + "…"
    text = Markup('<text x="{}" y="{}" font-weight="{}">{}</text>').format(
        8 if row.heading else 22, y + 4, 700 if row.heading else 400, label
    )
    yield Markup('<a href="{}">{}</a>').format(row.href, text) if row.href else text
    if row.band:
        yield Markup('<path d="M{} {}H{}" stroke="#2c9468" stroke-opacity=".18" {}/>').format(
            _x(row.band.low), y, _x(row.band.high), Markup(f'stroke-width="{_ROW}"')
        )
    if score.low is not None and score.high is not None:
        yield Markup('<path d="M{} {}H{}" stroke="{}" stroke-width="3"/>').format(
            _x(score.low), y, _x(score.high), colour
        )
    figure = row.note if score.value is None else f"{score.value:.0%} {row.note}"
    if score.value is not None:
        yield Markup('<circle cx="{}" cy="{}" r="4" fill="{}"/>').format(_x(score.value), y, colour)
    yield Markup('<text x="{}" y="{}">{}</text>').format(_LEFT + _PLOT + 16, y + 4, figure)


def audit_chart(
    audit: Audit, *, standalone: bool = False, links: Mapping[str, str] | None = None
) -> Markup:
    """In a page it takes the page's colours. `standalone`, it brings its own.

    `links` is where each group's label leads.
    """
    marks, y = list[Markup](), _TOP
    for row in _rows(audit, links or {}):
        y += _ROW + 8 * (row.heading and y > _TOP)
        marks += _marks(row, y)
    width, height = _LEFT + _PLOT + _RIGHT, y + _ROW
    grid = [
        Markup(
            '<path d="M{0} {1}V{2}" stroke="#7d8796" stroke-opacity=".3"/>'
            '<text x="{0}" y="{3}" text-anchor="middle">{4:.0%}</text>'
        ).format(_x(tick / 4), _TOP + 6, height - 6, _TOP - 2, tick / 4)
        for tick in range(5)
    ]
    ground = Markup('<rect width="100%" height="100%" fill="#fff"/>') * standalone
    scalable = "" if standalone else Markup(' viewBox="0 0 {} {}"').format(width, height)
    return Markup(
        '<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}"{5} role="img" '
        'font-family="sans-serif" font-size="13" fill="{2}">{3}<text x="8" y="18">'
        "Right without watching: the ceiling, and scores with 95% intervals. "
        "The fair band is shaded.</text>{4}</svg>"
    ).format(
        width,
        height,
        "#1b2028" if standalone else "currentColor",
        ground,
        Markup().join(grid + marks),
        scalable,
    )
