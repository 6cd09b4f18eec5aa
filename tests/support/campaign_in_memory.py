"""Rounds of annotation, with the real `push` and `pull` and a Label Studio in memory."""

from collections import Counter

from support.records import TEAM, enrol, item
from support.studio_in_memory import StudioInMemory

from firsthand.annotate import pull, push
from firsthand.schemas import Clip
from firsthand.sources import add
from firsthand.verify import judge


class Campaign:
    """Items over one real clip, and the real `push` and `pull`."""

    def __init__(self, workspace, footage, monkeypatch):
        add(workspace, [footage / "a.mp4"])
        (recording,) = workspace.footage.all()
        self.workspace, self.studio = workspace, StudioInMemory(workspace, monkeypatch)
        self._clip = Clip(video="a.mp4", recording=recording, end=1)

    def stock(self, count, team=TEAM):
        enrol(self.workspace, team)
        items = [item(f"i{n}", scenario="x", clip=self._clip) for n in range(count)]
        with self.workspace.db.transaction():
            for made in items:
                self.workspace.items.put(made)
        return items

    def push(self, **options):
        """The tasks that a push adds to people's projects. Its report is kept in `pushed`."""
        before = {a.key for a in self.studio.waiting()}
        self.pushed = push(self.workspace, **options)
        new = [a for a in self.studio.waiting() if a.key not in before]
        assert self.pushed.tasks == len(new)
        assert self.pushed.assigned == Counter(a.purpose for a in new)
        return new

    def answer(self, tasks, option=0, fits="yes"):
        for a in tasks:
            picked = self.workspace.items.find(a.item).options[option]
            self.studio.submit(a, answer=picked.id, fits=fits)

    def judged(self):
        pull(self.workspace)
        return judge(self.workspace)
