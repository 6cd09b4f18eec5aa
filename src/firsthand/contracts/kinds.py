"""`check_kind`: the contract of a kind of item, part by part."""

import re
from collections.abc import Callable, Iterable, Sequence

from firsthand import plugins
from firsthand.contracts.kind_data import check_card, check_columns, check_rules
from firsthand.contracts.kind_scores import check_audit, check_scorer
from firsthand.contracts.kind_votes import check_forms, check_verdict
from firsthand.schemas import Item

_PART_CHECKS: tuple[Callable[[str, Sequence[Item]], None], ...] = (
    check_rules,
    check_columns,
    check_card,
    check_verdict,
    check_forms,
    check_scorer,
    check_audit,
)


def check_kind(name: str, items: Iterable[Item]) -> None:
    """Check that an installed kind does what each stage expects of it.

    Args:
        name: The kind's entry point, such as "ranking".
        items: A few well-formed items of that kind. They need no footage.

    Raises:
        AssertionError: It does not. The message names the part, and what is wrong with it.
    """
    items = list(items)
    if not re.fullmatch(r"[a-z][a-z0-9_-]*", name):
        raise AssertionError(f"{name!r} goes into file names. Use a-z, 0-9, _ and - only.")
    if not items or any(item.kind != name for item in items):
        raise AssertionError(f"Give one or more items, all of the kind {name!r}.")
    if len({item.id for item in items}) < len(items):
        raise AssertionError("Give each item an id of its own.")
    try:
        for check_part in _PART_CHECKS:
            check_part(name, items)
    except plugins.PluginError as error:
        raise AssertionError(str(error)) from error
