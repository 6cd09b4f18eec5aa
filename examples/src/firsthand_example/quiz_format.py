"""The format `example`: choice questions in a text file whose name ends in `.quiz`.

A blank line separates questions. Each has a heading, the question, and an option on each line, with
a star before the right one:

    [q1] kitchen.mp4 0-12.5
    What did I fill?
    - a jug
    * a kettle
    - a pan
"""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from string import ascii_uppercase

from firsthand.extend import Format, Row

HEADING = re.compile(r"\[(?P<id>.+?)\] (?P<video>.+?)(?: (?P<start>[\d.]+)-(?P<end>[\d.]+))?")


def read_quiz(path: Path) -> Iterator[Row]:
    lines = enumerate(map(str.strip, path.read_text("utf-8-sig").splitlines()), 1)
    for has_text, block in groupby(lines, key=lambda line: bool(line[1])):
        if has_text:
            numbers, texts = zip(*block, strict=True)
            yield read_question(f"line {numbers[0]}", *texts)


def read_question(place: str, heading: str, question: str = "", *options: str) -> Row:
    if not (found := HEADING.fullmatch(heading)):
        return Row(place, {}, "start the question with a line such as [q1] kitchen.mp4 0-12.5")
    fields = found.groupdict() | {"question": question}
    marks = [option[0] for option in options]
    if marks.count("*") != 1 or not set(marks) <= {"*", "-"} or len(marks) > len(ascii_uppercase):
        return Row(place, fields, "start one option with * and up to 25 others with -")
    texts = [option[1:].strip() for option in options]
    return Row(place, fields | {"options": texts, "answer": ascii_uppercase[marks.index("*")]})


FORMAT = Format("example", read=read_quiz, recognises=lambda path: path.suffix == ".quiz")
