"""The values in an item file's cells. Each reader raises ValueError with the cause and remedy."""

import ast
import json
import re
import warnings
from collections.abc import Mapping
from typing import Any

from firsthand.schemas import LETTERS, SILENCE, Clip, EpisodeTurn, Option, Turn, options_of
from firsthand.schemas.footage import Edit, Inset
from firsthand.sources.table import column_name, named_cells, too_deep
from firsthand.text.option_text import is_named, options_named
from firsthand.text.words import plain

Fields = dict[str, Any]
"""Values by name: the cells of a row, the fields of an `Item`, or the flags given to `edit`."""

_MAX_CELL = 1_000_000
_LETTER = re.compile(r"\(?([A-Za-z])[).:]?")
_LETTERED = re.compile(r"\(?([A-Za-z])[).:]\s+(.+)", re.DOTALL)
LATEST_TIME = 1e15
_CLOCK = re.compile(
    r"(?:(?:(\d+):)?(\d+):)?((?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d\d?)?)\s*(?:s|secs?|seconds?)?"
)
_LINE = re.compile(r"(?s)\s*(?:\[(\d[^\]]{0,15})\]\s*)?([^:]{1,40}?)(?::\s+|\uff1a\s*)(.+)")
_PRINTED = re.compile(r"""(?s)'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[\w.+-]+|['"].*|\S""")
_SILENT = re.compile(r"(?i)\[?\s*keep[\s_-]*quiet\s*\]?\.?")
_FRAMES_A_SECOND = 30  # Ego4D's rate, in which the benchmarks built on it count


class BadRow(ValueError):
    """A fault that has a code of its own. Any other ValueError is a `malformed-row`."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(f"{detail} ({code})")
        self.code, self.detail = code, detail


def require(fields: Fields, *columns: str) -> None:
    if empty := [column for column in columns if column not in fields]:
        code = "no-answer" if empty == ["answer"] else "malformed-row"
        raise BadRow(code, f"no {', '.join(empty)}; fill it in or remove the row")


def text(value: Any, column: str) -> str:
    if isinstance(value, dict | list | tuple) or value is None:
        raise ValueError(f"{column} must be text")
    # Spreadsheets and pandas turn the id 7 into 7.0.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def structure(value: Any, column: str) -> Any:
    """A list or mapping that a flat file holds as JSON, or as Python prints it."""
    if not isinstance(value, str) or not value.startswith(("[", "{")):
        return value
    if len(value) > _MAX_CELL:
        raise ValueError(f"{column} is over the limit of {_MAX_CELL:,} characters")
    for parse in (json.loads, _printed_array, _python_literal):
        try:
            parsed = parse(value)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        if not too_deep(parsed):
            return parsed
    raise ValueError(f"{column} is not valid JSON; check its quotes and commas")


def _printed_array(value: str) -> list[Any]:
    """A list as NumPy prints it, with no commas, or one that has nan in it."""
    entries = [entry for entry in _PRINTED.findall(value[1:-1]) if entry.strip()]
    if entries[1::2] == [","] * (len(entries) // 2):
        entries = entries[::2]
    if value[0] + value[-1] != "[]" or any(entry in ",[]{}'\"" for entry in entries):
        raise ValueError(value)
    parsed = [None if entry == "nan" else _python_literal(entry) for entry in entries]
    if not all(part is None or isinstance(part, str | int | float) for part in parsed):
        raise ValueError(value)
    return parsed


def _python_literal(value: str) -> Any:
    # With a comma missing from ['a' 'b', 'c'], Python would read the one text 'ab'.
    outside = _PRINTED.sub(lambda entry: "'" if entry[0][0] in "'\"" else entry[0], value)
    if re.search(r"'\s*'", outside):
        raise ValueError(value)
    with warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(value)


def texts(value: Any, column: str) -> list[str]:
    """A list of texts, or one text. That may start with a bracket, as silence does."""
    if isinstance(value, str) and re.match(r"""\[\s*['"\]]|\[[\d\s.,]+\]$""", value):
        value = structure(value, column)
    given = value if isinstance(value, list) else [value]
    return [found for part in given if part is not None and (found := text(part, column))]


def lines(value: Any, column: str) -> tuple[str, ...]:
    """A list of texts, or one text with an entry on each line."""
    found = texts(value, column)
    if found == [value]:
        found = [line.strip() for line in value.split("\n") if line.strip()]
    return tuple(found)


def named(value: Any, column: str) -> dict[str, Any]:
    """An object, with normalised names and no empty values, as a row has."""
    value = structure(value, column)
    if not isinstance(value, dict):
        raise ValueError(f"{column} must be an object with named fields")
    return named_cells((column_name(str(name)), part) for name, part in value.items())


def records(value: Any, column: str) -> list[dict[str, Any]]:
    value = structure(value, column)
    if not isinstance(value, list) or not all(isinstance(part, dict) for part in value):
        raise ValueError(f"{column} must be a list of objects")
    return [named(part, column) for part in value]


def options(value: Any) -> dict[str, Option]:
    """The options by their letters."""
    lettered = option_texts(value)
    return dict(zip(lettered, options_of(lettered.values(), repeats_apart=True), strict=True))


def option_texts(value: Any) -> dict[str, str]:
    value = structure(value, "options")
    if isinstance(value, dict):
        given = {str(k).strip().upper(): v for k, v in value.items() if v is not None}
        if not set(given) <= set(LETTERS):
            raise ValueError("the keys of options must be letters")
        letters = sorted(given)
        texts = [text(given[letter], "an option") for letter in letters]
    elif isinstance(value, list):
        if len(value) > len(LETTERS):
            raise ValueError(f"there are more options than the limit of {len(LETTERS)}")
        letters = list(LETTERS[: len(value)])
        texts = [text(option, "an option") for option in value]
        # A letter inside the text would be wrong once the options are shuffled.
        marked = [match for option in texts if (match := _LETTERED.fullmatch(option))]
        if [match[1].upper() for match in marked] == letters:
            texts = [match[2] for match in marked]
    else:
        raise ValueError('options must be a list, such as ["a mug", "a pan"]')
    if not all(texts):
        raise ValueError("an option is empty; fill it in or remove it")
    return dict(zip(letters, texts, strict=True))


def choice(value: Any, among: Mapping[str, Option], column: str) -> str:
    """The id of the option that a letter or a text names."""
    given = text(value, column)
    listed = list(among.values())
    if given[1:3] == ". " and given[0] in among and among[given[0]].text == given[3:]:
        return among[given[0]].id
    texts = [option.text for option in listed]
    meant = {listed[place].id for place in options_named(given, texts)}
    if len(meant) > 1 and not _LETTER.fullmatch(given):
        raise ValueError(f"{column} {given[:60]!r} fits several options; give its letter")
    if (bare := _LETTER.fullmatch(given)) and bare[1].upper() in among:
        meant.add(among[bare[1].upper()].id)
    elif (both := _LETTERED.fullmatch(given)) and not meant:
        option = among.get(both[1].upper())
        agrees = option and is_named(both[2], texts, listed.index(option))
        meant = {option.id} if option and agrees else set()
    if len(meant) > 1:
        raise ValueError(
            f"{column} {given!r} is one option's letter and another's text; "
            f"give both, as in '{given}. text'"
        )
    if not meant:
        raise BadRow(
            f"{column}-not-an-option",
            f"{column} {given[:60]!r} is not an option; "
            f"give a letter ({', '.join(among)}) or the option's text",
        )
    return meant.pop()


def choices(value: Any, among: Mapping[str, Option], column: str) -> list[str]:
    """The ids of the options that letters name, as in "C, A, B", or a list of letters or texts."""
    if isinstance(value, str) and set(letters := re.split(r"[\s,;>]+", value.upper())) <= set(
        among
    ):
        return [among[letter].id for letter in letters]
    return [choice(part, among, column) for part in texts(value, column)]


def without_options(question: str, options: Mapping[str, Option]) -> str:
    """The question without a lettered list of its options, which a shuffle would make wrong."""
    rest = question
    listed: list[str] = []
    for letter in reversed(list(options)):
        marks = list(re.finditer(rf"(?<![^\s?:])\(?{letter}[).:]", rest, re.IGNORECASE))
        if not marks:
            return question
        # An option may itself end in a letter, as "vitamin B." does.
        wanted = plain(options[letter].text)
        mark = next((m for m in marks[-3:] if plain(rest[m.end() :]) == wanted), marks[-1])
        rest, listed = rest[: mark.start()], [plain(rest[mark.end() :]), *listed]
    texts = [plain(option.text) for option in options.values()]
    if listed != texts and sorted(listed) == sorted(texts):
        raise ValueError("the question lists the options under other letters; remove that list")
    stem = re.sub(r"(?i)(?<=[?.\n]) ?(?:options|choices):$", "", rest.rstrip()).rstrip()
    return stem if listed == texts and stem else question


def dialogue(value: Any, *, timed: bool = False) -> tuple[Turn, ...]:
    """If `timed`, a turn may have a `time`, and a line may start with one, as in [0:02]."""
    if not (isinstance(value, str) and re.match(r"\[\d", value)):
        value = structure(value, "dialogue")
    turns = [line for line in value.splitlines() if line.strip()] if type(value) is str else value
    if not isinstance(turns, list):
        raise ValueError("dialogue must be a list of {speaker, text}")
    return tuple(_turn(turn, number, timed) for number, turn in enumerate(turns, 1))


def _turn(turn: Any, number: int, timed: bool) -> Turn:
    if isinstance(turn, str) and (line := _LINE.fullmatch(turn)):
        turn = dict(zip(("time", "speaker", "text"), line.groups(), strict=True))
    fields = named(turn, "a turn") if isinstance(turn, dict) else {}
    speaker = fields.get("speaker", fields.get("role"))
    said = fields.get("text", fields.get("content"))
    if speaker is None or said is None:
        raise ValueError(f"turn {number} of the dialogue needs a speaker and a text")
    return Turn(
        speaker=text(speaker, "speaker"),
        text=text(said, "text"),
        time=time(fields, "time") if timed else None,
    )


def reply(answer: str) -> str:
    """A reference answer, with silence in its one spelling."""
    return SILENCE if _SILENT.fullmatch(answer.strip()) else answer


def frame(value: Any, column: str) -> int:
    given = text(value, column)
    # Not 1.200 or 1,200, which may be thousands.
    if not (whole := re.fullmatch(r"(\d{1,9})(?:[.,]00?)?", given)):
        raise ValueError(f"{column} {given[:40]!r} is not a frame; give a whole number")
    return int(whole[1])


def frame_time(number: int) -> float:
    """When a frame starts. Rounded down, so that a clip that ends there leaves it out."""
    return number * 1000 // _FRAMES_A_SECOND / 1000


def time(fields: Fields, column: str) -> float | None:
    return seconds(fields[column], column) if column in fields else None


def seconds(value: Any, column: str) -> float:
    given = text(value, column)
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", given):
        raise ValueError(f"{column} {given!r} may be thousands or decimals; use a decimal point")
    clock = _CLOCK.fullmatch(given.replace(",", ".").casefold())
    if not clock:
        raise ValueError(f"{column} {given[:40]!r} is not a time; give seconds, or mm:ss")
    total = 3600 * float(clock[1] or 0) + 60 * float(clock[2] or 0) + float(clock[3])
    if total > LATEST_TIME:
        raise ValueError(f"{column} {given[:40]!r} is too large for a time; give seconds")
    return round(total, 3)


def _span(fields: Fields) -> Fields:
    return {
        "video": text(fields["video"], "video"),
        "start": time(fields, "start") or 0,
        "end": time(fields, "end"),
    }


def clip(fields: Fields, recording: str | None = None) -> Clip:
    edit = _edit(named(fields["edit"], "edit")) if "edit" in fields else None
    return Clip(**_span(fields), recording=recording, edit=edit)


def _edit(fields: Fields) -> Edit:
    cuts = fields.get("cuts", [])
    if not isinstance(cuts, list) or any(type(c) is not list or len(c) != 2 for c in cuts):
        raise ValueError("cuts must be a list of [start, end]")
    fields["cuts"] = [[seconds(end, "a cut") for end in cut] for cut in cuts]
    if any(end <= start for start, end in fields["cuts"]):
        raise BadRow("empty-span", "a cut must end after it starts")
    if "inset" in fields:
        inset = named(fields["inset"], "inset")
        if "video" not in inset:
            raise ValueError("the inset needs a video")
        fields["inset"] = Inset(**inset | _span(inset))
    return Edit(**fields)


def episode_turns(value: Any, video: Any = None) -> tuple[EpisodeTurn, ...]:
    """`video` is that of the turns which name none."""
    found = []
    for number, given in enumerate(records(value, "turns"), 1):
        turn = ({} if video is None else {"video": video}) | given
        if not {"video", "question"} <= turn.keys():
            raise ValueError(f"turn {number} needs a video and a question")
        if not (answers := _replies(turn.get("answers", turn.get("answer", [])), "answers")):
            raise BadRow("no-answer", f"turn {number} has no answer; fill it in")
        points = lines(turn.get("key_points", []), "key_points")
        found.append(
            EpisodeTurn(
                clip=clip(turn, turn.get("recording")),
                question=text(turn["question"], "question"),
                answers=answers,
                key_points=tuple(map(reply, points)),
                proposed=_replies(turn.get("proposed", []), "proposed"),
            )
        )
    return tuple(found)


def _replies(value: Any, column: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(reply, texts(value, column))))
