"""Clips for the review page, cut into the workspace's cache when they are wanted."""

import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from flask import Blueprint, Response, abort, current_app, jsonify, send_file
from pydantic import BaseModel, Field, FiniteFloat

from firsthand.data_cards.embedded_clips import ABSENCES
from firsthand.media import CLIPS
from firsthand.media.encoder import sweep
from firsthand.media.item_clips import shown_clip, shown_name
from firsthand.media.python_environments import NotSetUp
from firsthand.review.server_requests import abandoned, posted, queried, workspace
from firsthand.schemas import Clip, FirsthandError
from firsthand.schemas.treatment import Treatment
from firsthand.sources.video_lookup import spans_of
from firsthand.workspace import Workspace

CLIP_ABSENCES = ABSENCES | {"withdrawn": "its recording is withdrawn"}
_MOST_PREFETCHED = 24
_MOST_SECONDS_ADDED = 120

blueprint = Blueprint("clips", __name__)


class _WantedClip(NamedTuple):
    """A clip with its recordings' treatments, as the settings gave them when it was asked for."""

    clip: Clip
    treatments: dict[str, Treatment | None]

    @classmethod
    def of(cls, clip: Clip) -> "_WantedClip":
        return cls(clip, {id_: workspace().footage.treatment(id_) for id_ in clip.recordings})


class ClipCutter:
    """Cuts two clips at a time. Those that a player waits for come first, and only one of the two
    threads cuts ahead, so the other is free for them."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._changed = threading.Condition()
        self._awaited: list[_WantedClip] = []
        self._ahead: list[_WantedClip] = []
        self._cutting: set[Path] = set()
        self._failures: dict[Path, str] = {}
        self._closed = False
        sweep(root / "media" / CLIPS)  # a server may have been stopped in the middle of a cut
        for queues in ([self._awaited], [self._awaited, self._ahead]):
            threading.Thread(target=self._work, args=(queues,), daemon=True).start()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def prefetch(self, clips: Iterable[_WantedClip]) -> None:
        """Cut these in turn, in place of those that were asked for before."""
        with self._changed:
            self._ahead[:] = clips
            self._changed.notify_all()

    def wait_for(self, clip: _WantedClip, given_up: Callable[[], bool]) -> Path | str:
        """The clip's file, or the key of the reason why there is none."""
        path = self._path(clip)
        with self._changed:
            self._failures.pop(path, None)  # the footage may be back
            self._awaited.append(clip)
            self._changed.notify_all()
            while not (path.is_file() or path in self._failures or self._closed or given_up()):
                self._changed.wait(0.1)
            self._awaited.remove(clip)
            return path if path.is_file() else self._failures.get(path, "unreadable")

    def _path(self, wanted: _WantedClip) -> Path:
        return self._root / "media" / CLIPS / shown_name(wanted.clip, wanted.treatments.get)

    def _work(self, queues: list[list[_WantedClip]]) -> None:
        while clip := self._take(queues):
            failure = self._cut(clip)
            with self._changed:
                self._cutting.remove(self._path(clip))
                if failure:
                    self._failures[self._path(clip)] = failure
                self._changed.notify_all()

    def _take(self, queues: list[list[_WantedClip]]) -> _WantedClip | None:
        with self._changed:
            while not self._closed:
                for clip in (clip for queue in queues for clip in queue):
                    path = self._path(clip)
                    if not (path in self._cutting or path in self._failures or path.is_file()):
                        self._cutting.add(path)
                        return clip
                self._changed.wait()
        return None

    def _cut(self, wanted: _WantedClip) -> str | None:
        clip, treatments = wanted
        failure = "missing"
        try:
            with Workspace(self._root) as opened:
                files = {id_: opened.footage.locate(id_) for id_ in clip.recordings}
            failure = "unreadable"
            shown_clip(opened.media, clip, files.__getitem__, treatment_of=treatments.get)
        except NotSetUp:
            return "not-set-up"
        except Exception:  # whatever a damaged video raises, this thread must go on
            return failure
        return None


def why_no_clip(opened: Workspace, clip: Clip) -> str | None:
    """A key of `CLIP_ABSENCES`, if it is known without cutting that the clip cannot be shown.

    Args:
        opened: The workspace that holds the footage.
        clip: Any clip.
    """
    if not all(span.recording for span in spans_of(clip)):
        return "not-added"
    if not opened.footage.withdrawn().keys().isdisjoint(clip.recordings):
        return "withdrawn"
    return None


def send_clip(clip: Clip) -> Response:
    """Answer the request with a clip, or with the range of it that is asked for.

    Args:
        clip: Any clip. It is cut first if need be.
    """
    workspace().require_treated_sources()
    found = why_no_clip(workspace(), clip) or _cutter().wait_for(_WantedClip.of(clip), abandoned)
    if isinstance(found, str):
        abort(404, f"No clip: {CLIP_ABSENCES[found]}.")
    return send_file(found, "video/mp4", etag=found.stem)


def _cutter() -> ClipCutter:
    cutter: ClipCutter = current_app.extensions["cutter"]
    return cutter


class _ClipQuery(BaseModel):
    """`turn` counts from 0. `start` and `end` choose another span of the same recording."""

    id: str
    turn: int = Field(default=0, ge=0)
    start: FiniteFloat | None = None
    end: FiniteFloat | None = None


class _PrefetchBody(BaseModel):
    ids: list[str]


@blueprint.get("/clip")
def clip() -> Response:
    query = queried(_ClipQuery)
    item = workspace().items.get(query.id)
    if not item or query.turn >= len(item.clips):
        abort(404, "No such item or turn.")
    own = item.clips[query.turn]
    return send_clip(own if query.start is None and query.end is None else _moved(own, query))


def _moved(own: Clip, query: _ClipQuery) -> Clip:
    """The span that is asked for, as far as the recording goes, and without the clip's edits."""
    recording = workspace().footage.get(own.recording or "")
    if not recording:
        return own
    own_end = own.end or recording.info.duration
    start = max(0.0, own.start if query.start is None else query.start)
    end = min(recording.info.duration, own_end if query.end is None else query.end)
    if not 0 < end - start <= own_end - own.start + _MOST_SECONDS_ADDED:
        raise FirsthandError(
            f"Give a span of the recording, at most {_MOST_SECONDS_ADDED} s longer than the item's."
        )
    return Clip(video=own.video, recording=own.recording, start=start, end=end)


@blueprint.post("/api/prefetch")
def prefetch() -> Response:
    ids = posted(_PrefetchBody).ids[:_MOST_PREFETCHED]
    items = sorted(workspace().items.some(ids), key=lambda item: ids.index(item.id))
    clips = [clip for item in items for clip in item.clips][:_MOST_PREFETCHED]
    _cutter().prefetch([_WantedClip.of(c) for c in clips if not why_no_clip(workspace(), c)])
    return jsonify({})
