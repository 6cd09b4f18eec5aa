"""A synthetic workspace of any size: made-up items from the real recipe, and simulated votes."""

import json
import shutil
import struct
import subprocess
from random import Random
from unittest.mock import patch

import imageio_ffmpeg

from firsthand.annotate.assignments import assignment
from firsthand.construct import construct
from firsthand.schemas import Annotator, Ruling, Vote
from firsthand.sources import add, write_items
from firsthand.verify import judge
from firsthand.workspace import Workspace, init

from .writer import ScriptedClient, option, question

NAMES = [f"voter{number:02}" for number in range(16)]
_MODEL = "gpt-6.2-sol"
_QUESTIONS_A_VIDEO, _CLIP_SECONDS, _ROUNDS = 10, 6, 4


def _videos(folder, count):
    """One small video under many names. A padding box makes each another recording."""
    folder.mkdir()
    first = folder / "0.mp4"
    source = f"testsrc=size=64x48:rate=1:duration={_QUESTIONS_A_VIDEO * _CLIP_SECONDS}"
    making = ["-v", "error", "-f", "lavfi", "-i", source, "-pix_fmt", "yuv420p", first]
    subprocess.run([imageio_ffmpeg.get_ffmpeg_exe(), *making], check=True)
    data = first.read_bytes()
    for number in range(1, count):
        (folder / f"{number}.mp4").write_bytes(data + struct.pack(">I4sI", 12, b"free", number))


def _questions(path, count):
    rng = Random(0)
    with path.open("w") as file:
        for number in range(count):
            video, place = divmod(number, _QUESTIONS_A_VIDEO)
            row = {
                "id": f"q{number}",
                "video": f"{video}.mp4",
                "start": place * _CLIP_SECONDS,
                "end": (place + 1) * _CLIP_SECONDS,
                "question": question(rng),
                "options": [option(rng) for _ in range(4)],
                "answer": rng.choice("ABCD"),
            }
            print(json.dumps(row), file=file)


def _workspace(root):
    workspace = init(root, provider="openai", model=_MODEL)
    # With no key, a request that is not cached fails before it is sent.
    workspace.set("model", f"openai:{_MODEL}", "api_key_env", value="FIRSTHAND_BENCH_UNSET")
    workspace.db.run("PRAGMA synchronous = OFF")  # for this connection, which is not timed
    return workspace


def _vote(workspace, items):
    """Three simulated votes an item, in four rounds. One item in ten is hard, and gets disputed
    or corrected more often. Half of the disputes have a ruling."""
    rng, ballots = Random(1), workspace.ballots
    with workspace.db.transaction():
        for number, name in enumerate(NAMES):
            about = {"email": f"{name}@lab.example", "user_id": number, "cast_by": "simulation"}
            ballots.put_annotator(Annotator(name=name, **about))
        for number, item in enumerate(items):
            slip = 0.5 if rng.random() < 0.1 else 0.08
            round_ = 1 + number * _ROUNDS // len(items)
            asked = [assignment(item, name, round=round_) for name in rng.sample(NAMES, 3)]
            ballots.assign(asked)
            for a in asked:
                vote = Vote(
                    **_act(a, rng),
                    answer=rng.choice(item.options).id if rng.random() < slip else item.answer,
                    fits=rng.random() > 0.03,
                    position=rng.randrange(4),
                    round=round_,
                )
                ballots.append(vote)
        disputed = [entry for entry in judge(workspace) if entry.verdict.name == "disputed"]
        for item, votes, _ in disputed[::2]:
            name = rng.choice(sorted(set(NAMES) - {vote.annotator for vote in votes}))
            ballots.assign([a := assignment(item, name, purpose="adjudicate", round=_ROUNDS)])
            ballots.append(Ruling(**_act(a, rng), action="pick", answer=item.answer))


def _act(a, rng):
    at = "2026-01-01T00:00:00.000000Z"
    done = {"task": a.key, "annotation": str(rng.getrandbits(32)), "cast_at": at, "updated_at": at}
    took = {"seconds": round(rng.lognormvariate(3, 0.5), 3), "cast_by": "simulation"}
    return {"item": a.item, "revision": a.revision, "annotator": a.annotator} | done | took


def build(folder, size):
    """Fills `folder` with `videos/`, `items.jsonl` and three workspaces: `voted`, with `size`
    items and their votes; `cached`, with the questions and replies but no item; and `empty`."""
    folder.mkdir(parents=True)
    count = size // 5 + size // 200 + 1  # some drafts are dropped
    _videos(folder / "videos", count // _QUESTIONS_A_VIDEO + 1)
    _questions(folder / "questions.jsonl", count)
    _workspace(folder / "empty").close()
    with _workspace(folder / "cached") as workspace:
        add(workspace, [folder / "questions.jsonl"], videos=folder / "videos")
    shutil.copytree(folder / "cached", folder / "voted")
    with Workspace(folder / "voted") as workspace:
        workspace.db.run("PRAGMA synchronous = OFF")
        with patch("firsthand.providers.openai.PROVIDER.connect", ScriptedClient):
            made = construct(workspace, limit=size)
        assert made.total == size, made
        items = [item for item in workspace.items.all() if not item.is_source_question]
        write_items(folder / "items.jsonl", items)
        _vote(workspace, items)
        workspace.db.run("ATTACH ? AS cached", str(folder / "cached" / "firsthand.sqlite"))
        workspace.db.run("INSERT INTO cached.replies SELECT * FROM main.replies")
