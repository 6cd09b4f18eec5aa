"""Wearers in a release: their pseudonyms, and those who are in more than one split."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from firsthand.release.privacy_filter import name_pattern
from firsthand.schemas import Item, digest
from firsthand.sources.add_result import some
from firsthand.workspace import Workspace
from firsthand.workspace.wearers import WEARER, Wearers, wearer_in


def wearers_of(workspace: Workspace, items: Iterable[Item]) -> dict[str, str]:
    """Each recording's wearer, by its id. An item that an earlier firsthand added has its wearer
    only in its own column."""
    found = Wearers(workspace.db).by_recording()
    spellings = {name.casefold(): name for name in found.values()}
    for item in items:
        if name := wearer_in(item):
            for clip in item.clips:
                found.setdefault(str(clip.recording), spellings.setdefault(name.casefold(), name))
    return found


def with_pseudonyms(
    workspace: Workspace, items: Sequence[Item], wearers: Mapping[str, str]
) -> list[Item]:
    """The items with a `wearer` column that names no one. It is the same in every version."""
    secret = workspace.db.identity()

    def renamed(item: Item) -> Item:
        extra = {k: v for k, v in item.extra.items() if k.strip().casefold() != WEARER}
        if name := wearers.get(str(item.clip.recording)):
            extra[WEARER] = f"wearer-{digest('wearer', secret, name.casefold(), length=8)}"
        return item if extra == item.extra else item.model_copy(update={"extra": extra})

    return list(map(renamed, items))


def divided(homes: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Of these pairs of a wearer and a split, the wearers who are in several, with those splits."""
    splits = defaultdict(set)
    for wearer, split in homes:
        splits[wearer].add(split)
    return {name: " and ".join(sorted(own)) for name, own in splits.items() if len(own) > 1}


def divided_wearers(
    items: Sequence[Item], placed: Mapping[str, str], wearers: Mapping[str, str]
) -> dict[str, str]:
    shown = ((clip.recording, placed[item.id]) for item in items for clip in item.clips)
    return divided((wearers[id_], split) for id_, split in shown if id_ and id_ in wearers)


def wearer_warnings(
    items: Sequence[Item], wearers: Mapping[str, str], in_several: Mapping[str, str]
) -> Iterator[str]:
    if in_several:
        listed = some(f"{name} ({splits})" for name, splits in in_several.items())
        yield (
            f"Wearers in more than one split: {listed}. Earlier versions placed their recordings, "
            "and nothing is moved. The card says so. To part them, withdraw one split's items."
        )
    if wearers:
        names = name_pattern(set(wearers.values()))
        shown = (text for i in items for text in (i.id, i.source, *(c.video for c in i.clips)))
        if naming := sorted({text for text in shown if names.search(text)}):
            yield (
                f"These file names, ids or sources hold a wearer's name, and are released as they "
                f"are: {some(naming)}. Rename them before `add` if the name is private."
            )
