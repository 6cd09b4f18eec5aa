"""Who is who, from the `roster.json` that firsthand writes. It is read again when it changes."""

import json
import os
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from django.db.models import Q
from projects.models import Project

_TAG = re.compile(r"\(\w{8}\)")


@dataclass(frozen=True)
class Member:
    """One person. `forms` has the `name`, `title` and `tag` of each project that they may come to
    have, in the order to work in."""

    name: str
    email: str
    state: str
    may_log_in: bool
    token: str
    forms: list[dict[str, str]]

    def projects(self) -> dict[int, dict[str, str]]:
        """The form of each project that they have, by the project's id, in the order to work in.

        As when firsthand sends tasks, a form's project is the oldest with its tag in the title or
        description. Only the builder can write either.
        """
        tagged = Q(pk__in=[])
        for form in self.forms:
            tagged |= Q(title__contains=form["tag"]) | Q(description__contains=form["tag"])
        rows = (
            Project.objects.filter(tagged).order_by("-id").values_list("id", "title", "description")
        )
        oldest = {tag: id_ for id_, *texts in rows for tag in _TAG.findall(str(texts))}
        return {oldest[form["tag"]]: form for form in self.forms if form["tag"] in oldest}


def document() -> dict[str, Any]:
    """The whole file."""
    return _current()[0]


def members() -> dict[str, Member]:
    """Everyone, the builder included, by address."""
    return _current()[1]


def member_of(user: Any) -> Member | None:
    """Who a Label Studio account belongs to, if to anyone on the roster."""
    return members().get(user.email.lower()) if user.is_authenticated else None


def _current() -> tuple[dict[str, Any], dict[str, Member]]:
    path = Path(os.environ["LABEL_STUDIO_BASE_DATA_DIR"], "roster.json")
    try:
        return _parse(path.read_bytes())
    except FileNotFoundError:
        return {}, {}


@lru_cache(maxsize=1)
def _parse(text: bytes) -> tuple[dict[str, Any], dict[str, Member]]:
    whole = json.loads(text)
    return whole, {person["email"]: Member(**person) for person in whole["people"]}
