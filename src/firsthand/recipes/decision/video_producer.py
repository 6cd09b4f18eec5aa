"""Gets each seed its video: ordered from a video model, or filmed from an exported script."""

import math
from collections.abc import Mapping

from firsthand.construct.editable_files import write_unless_edited
from firsthand.construct.scheduler import RecipeRun
from firsthand.models import CallFailed, Model, Stopped, barred_sources
from firsthand.models.video_generation_jobs import VideoOrders
from firsthand.recipes.decision.described_videos import NO_HELP, DescribedVideo
from firsthand.recipes.decision.faulty_videos import FaultyVideos
from firsthand.recipes.decision.seeds import Seed
from firsthand.recipes.decision.steps.video_scripts import Revision, Script, revise, write_script
from firsthand.schemas import Clip, FirsthandError, Oracle, Recording, VideoInfo, digest
from firsthand.sources.add_result import some
from firsthand.workspace import Reply
from firsthand.workspace.video_generation_log import Attempt, record_attempt, video_attempts

GENERATED = "generated"
"""The source of generated videos, and their folder in the workspace."""
_SCRIPTS = "scripts"
_ENDED = ("filtered", "failed", "faulty")
_TOPIC = "decision-scripts"


def take_name(seed: str, number: int) -> str:
    return f"{seed}-take{number}"


class VideoProducer:
    """Takes a seed through its attempts: a script, then a video, and after a fault a new take.

    Each state of an attempt is stored before the next is sought, so any later run can go on. A dry
    run orders and exports nothing: it counts each video, and goes on with a made-up one.

    Attributes:
        faulty: The videos that review has ended.
        latest: Each seed's last attempt.
        late: The takes that this run has left to the video model.
        unanswered: Those of them whose order got no answer.
        exported: The takes that this run has left to the user to film.
    """

    def __init__(self, run: RecipeRun, faulty: FaultyVideos) -> None:
        self._drafter, self._workspace, self.faulty = run.drafter, run.workspace, faulty
        self._progress, self._skipped = run.progress, run.skipped
        self._settings = run.drafter.settings.decision
        self._scripts = self._workspace.db.notes(_TOPIC)
        self._files = {p.stem.casefold(): id_ for p, id_ in self._workspace.footage.files().items()}
        self._withdrawn = self._workspace.footage.withdrawn()
        self._orders: VideoOrders | None = None
        self._counted, self._made_up = 0, dict[str, Recording]()  # a dry run's videos
        trail = [*video_attempts(self._workspace), *(video.attempt for video in faulty.new)]
        self.latest = {attempt.seed: attempt for attempt in trail}
        self._used = {attempt.recording for attempt in trail}
        self.late: set[str] = set()
        self.unanswered: list[str] = []
        self.exported: list[str] = []

    @property
    def recordings(self) -> set[str]:
        """All footage that was made for a script."""
        return {id_ for name, id_ in self._files.items() if name in self._scripts}

    @property
    def rendering(self) -> list[Attempt]:
        return [attempt for attempt in self.latest.values() if attempt.outcome == "rendering"]

    def waiting(self) -> str | None:
        """What the user must do for the takes that are left waiting."""
        if self.exported:
            return (
                f"film or render the scripts in {self._workspace.root / _SCRIPTS} "
                f"({some(self.exported)}), `firsthand add` the videos, and run this again"
            )
        if self.unanswered and not self._settings.order_again:
            return (
                f"the order for {some(self.unanswered)} got no answer, and may have been billed. "
                "To order again, set order_again = true under [decision], and run this again"
            )
        if self.rendering:
            return f"run this again to fetch the videos still rendering: {len(self.rendering):,}"
        return None

    def has_footage(self, seed: Seed) -> bool:
        """Whether it has a video, or one is paid for."""
        last = self.latest.get(seed.id)
        return bool(last and (last.outcome in ("made", "rendering") or self._filmed(last)))

    def _used_up(self, seed: Seed) -> bool:
        last = self.latest.get(seed.id)
        return bool(last and last.outcome in _ENDED and last.number >= self._settings.attempts)

    def connect(self) -> None:
        """Reach the video model, so that a wrong key, price or length shows before any payment."""
        drafter, name = self._drafter, self._settings.video_model
        if not name or drafter.in_trial:
            return
        model = Model.named(drafter.settings, name)
        offered = model.capabilities.video_seconds
        if offered and self._settings.seconds not in offered:
            raise FirsthandError(
                f"{name} makes no video of {self._settings.seconds} s. Under [decision], set "
                f"seconds to one of {', '.join(map(str, offered))}."
            )
        if drafter.dry:
            return
        if self._settings.video_price is None and math.isfinite(drafter.caller.left):
            raise FirsthandError(
                f"--budget needs the price of {name}. Set price_per_second under [decision]."
            )
        self._orders = VideoOrders(model, drafter.settings, drafter.caller)

    async def aclose(self) -> None:
        """Close the connection to the video model."""
        if self._orders:
            await self._orders.close()

    def estimate_notes(self) -> list[str]:
        """What to tell the user of the videos that a dry run has counted."""
        settings, price = self._settings, self._settings.video_price
        if not self._counted:
            return []
        if not settings.video_model:
            return [f"Videos to film or render from scripts: {self._counted:,}."]
        videos = f"Videos from {settings.video_model}: {self._counted:,} of {settings.seconds} s."
        if price is None:
            return [f"{videos} Set decision.price_per_second to price them."]
        return [f"{videos} ${price:.2f} each."]

    async def video_for(self, seed: Seed) -> DescribedVideo | None:
        """Go on with the seed's attempts until one has a video, or must wait, or none is left."""
        while not self._used_up(seed):
            last = self.latest.get(seed.id)
            if last and last.outcome == "made":
                return self._video_made(seed)
            if not last or last.outcome in _ENDED:
                await self._write(seed, last)
            elif recording := self._filmed(last):
                self._record(last, outcome="made", recording=recording)
            elif self._drafter.dry:
                await self._make_up(last)
            elif self._orders or last.outcome == "rendering":
                await self.generate(last)
            else:
                self._export(seed, last)
            if self.latest.get(seed.id) == last:
                return None
        self._skipped["attempts-used-up"] += 1
        return None

    async def generate(self, attempt: Attempt) -> None:
        """Order the video unless that was done, and wait for it."""
        name = take_name(attempt.seed, attempt.number)
        if not self._orders or name in self.late:
            return
        try:
            operation = await self._orders.order(
                digest("video", name), self._prompt(name), about=()
            )
        except (CallFailed, Stopped) as failure:
            if isinstance(failure, CallFailed) and failure.maybe_billed:
                self.late.add(name)  # so that no other is bought in its place
                self.unanswered.append(name)
            return  # the caller has kept the cause, and the next run tries again
        if attempt.outcome == "scripted":
            attempt = self._record(attempt, outcome="rendering", model=self._orders.model.id)
        self._progress(f"Waiting for {attempt.model} to render {name}")
        if not (rendered := await self._orders.collect(operation)):
            self.late.add(name)
        elif rendered.outcome != "made":
            self._record(attempt, outcome=rendered.outcome, detail=rendered.detail)
            self._skipped[f"video-{rendered.outcome}"] += 1
        else:
            self._keep(attempt, name, rendered.video)

    def _keep(self, attempt: Attempt, name: str, video: bytes) -> None:
        from firsthand.media import probe

        path, footage = self._workspace.root / GENERATED / f"{name}.mp4", self._workspace.footage
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(video)  # if this is cut short, the next run fetches it again
        try:
            info = probe(path)
        except FirsthandError as error:
            self._record(attempt, outcome="failed", detail=str(error))
            self._skipped["video-failed"] += 1
            return
        made = Recording(
            id=footage.identify(path), name=path.name, path=str(path), source=GENERATED, info=info
        )
        with self._workspace.db.transaction():
            footage.put(made)
            self._record(attempt, outcome="made", recording=made.id)

    async def _write(self, seed: Seed, last: Attempt | None) -> None:
        """The first script, or a revised one. After a fault of the service it is the same one."""
        attempt = Attempt(seed=seed.id, number=last.number + 1 if last else 1)
        name = take_name(seed.id, attempt.number)
        if not last:
            script = await write_script(self._drafter, seed)
        elif (script := self._script(take_name(seed.id, last.number))) and last.outcome != "failed":
            revision = Revision(script, last.tags, self._comments(seed), last.detail)
            script = await revise(self._drafter, seed, name, revision)
        if script:
            self._scripts[name] = script.model_dump_json()
            with self._workspace.db.transaction():
                self._workspace.db.note(_TOPIC, name, self._scripts[name])
                self._record(attempt)

    def _comments(self, seed: Seed) -> list[str]:
        """Reviewers' comments. A local writer may copy them into a script for a hosted generator,
        so those on `local_only` footage are then left out too."""
        barred = self._drafter.barred
        if self._orders:
            barred = barred | barred_sources(self._workspace, [self._orders.model])
        return self.faulty.comments_on(seed.id, barred)

    async def _make_up(self, attempt: Attempt) -> None:
        """In a dry run: count the video unless it is paid for, and record one in its place."""

        async def send() -> Reply:
            raise AssertionError("a dry run counts an order and does not send it")

        name, settings = take_name(attempt.seed, attempt.number), self._settings
        if attempt.outcome == "scripted":
            self._counted += 1
            if model := settings.video_model:
                key = digest("video", name)
                buy = self._drafter.caller.buy
                await buy(key, model, settings.video_price, send, about=(), again=True)
        info = VideoInfo(duration=settings.seconds, width=0, height=0, fps=0, has_audio=False)
        made = Recording(id=digest(name), name=name, path=name, source=GENERATED, info=info)
        self._made_up[made.id] = made
        self._record(attempt, outcome="made", recording=made.id)

    def _export(self, seed: Seed, attempt: Attempt) -> None:
        name = take_name(seed.id, attempt.number)
        path = self._workspace.root / _SCRIPTS / f"{name}.txt"
        head = f"{seed.sentence}\nSave the video as {name}.mp4, and run `firsthand add` on it."
        write_unless_edited(self._workspace, path, f"{head}\n\n{self._prompt(name)}\n")
        self.exported.append(name)

    def _filmed(self, attempt: Attempt) -> str | None:
        """The recording that was added under the take's name, unless another take had it."""
        recording = self._files.get(take_name(attempt.seed, attempt.number))
        return recording if attempt.outcome == "scripted" and recording not in self._used else None

    def _record(self, attempt: Attempt, **changes: object) -> Attempt:
        attempt = self.latest[attempt.seed] = attempt.model_copy(update=changes)
        self._used.add(attempt.recording)
        record_attempt(self._workspace, attempt)
        return attempt

    def _script(self, name: str) -> Script:
        return Script.model_validate_json(self._scripts[name])

    def _prompt(self, name: str) -> str:
        script = self._script(name)
        values = script.shots.model_dump() | {"avoid": script.avoid, "seconds": script.seconds}
        return self._drafter.prompts.render("decision_video", **values).messages[-1].text

    def _video_made(self, seed: Seed) -> DescribedVideo | None:
        """The seed's video, unless it has none or that was withdrawn."""
        attempt = self.latest.get(seed.id)
        if not attempt or attempt.outcome != "made":
            return None
        id_ = attempt.recording or ""
        recording = self._made_up.get(id_) or self._workspace.footage.get(id_)
        if not recording or recording.id in self._withdrawn:
            return None
        script = self._script(take_name(seed.id, attempt.number))
        made_by = {"generated_by": attempt.model} if attempt.model else {}
        return _scripted_video(seed, script, recording, made_by)


def _scripted_video(
    seed: Seed, script: Script, recording: Recording, extra: Mapping[str, str]
) -> DescribedVideo:
    """The script's time is a draft, and is kept only if the video is as long as was planned."""
    why, end = script.reasoning, round(recording.info.duration, 3)
    moment = min(script.shots.signal_time, end) if abs(end - script.seconds) <= 1 else None
    seen = NO_HELP
    if seed.need != "none":
        steps = tuple(why.steps)
        seen = Oracle(
            need=seed.need, time=moment, issue=why.issue, evidence=why.signal, steps=steps
        )
    return DescribedVideo(
        subject=seed.id,
        clip=Clip(video=recording.name, recording=recording.id, end=end),
        source=recording.source,
        seen=seen,
        activity=why.activity,
        claim=why.claim,
        things=(why.thing,),
        moment=moment,
        origin=script.origin,
        extra={"seed": seed.sentence, **extra},
        place=seed.scene.casefold(),
        scripted=True,
    )
