"""Old names and import paths. Each still works, and gives a `DeprecationWarning`.

To rename something public, add a row to one of the tables. Paths leave out "firsthand.".
"""

import functools
import sys
import warnings
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any, ParamSpec, TypeVar

NAMES = {
    "audit.Benchmark": "audit.AuditInput",
    "audit.Change": "audit.OptionChange",
    "audit.Mended": "audit.RepairResult",
    "audit.Outcome": "audit.RepairedGroup",
    "audit.mend": "audit.repair_and_prune",
    "construct.Dialogue": "recipes.dialogue.Dialogue",
    "construct.matched.Questions": "recipes.questions.Questions",
    "evaluate.Exam": "evaluate.Benchmark",
    "evaluate.Poser": "evaluate.ItemPrompter",
    "evaluate.Rehearsed": "evaluate.DryRun",
    "evaluate.kinds.KINDS": "evaluate.scorer.SCORERS",
    "evaluate.kinds.Sheet": "evaluate.scorer.JudgedReplies",
    "evaluate.read_exam": "evaluate.read_benchmark",
    "evaluate.rehearse": "evaluate.dry_run",
    "release.Finding": "release.ReleaseFault",
    "models.network.Network": "models.transformers_model.TransformersModel",
    "sources.formats.MINTREC": "sources.formats.general.MINTREC",
    "sources.formats.NARRATION": "sources.formats.general.NARRATION",
    "sources.item_file.ITEM_FORMATS": "sources.ITEM_FORMATS",
    "verify.Group": "verify.GroupAgreement",
}
"""A module's old name for something, and where that is now."""

ATTRIBUTES = {
    "evaluate.scorer.JudgedReplies.manner": "options",
    "evaluate.scorer.Scorer.beside": "extra_columns",
    "evaluate.scorer.Scorer.by": "scores_by",
    "evaluate.scorer.Scorer.case": "judge_case",
    "evaluate.scorer.Scorer.headline": "main_score",
    "models.Caller.lull": "wait_until_idle",
    "models.Caller.persist": "with_retries",
}
"""A class's old method or attribute, and its new name."""

ARGUMENTS = {
    "exam": "benchmark",
    "manner": "options",
    "mended": "repaired",
    "poser": "prompter",
    "sheet": "answers",
}
"""Old keyword arguments of the functions that are decorated with `accepts_old_arguments`."""

METHODS = (
    "evaluate.scorer.JudgedReplies.__init__",
    "evaluate.scorer.Scorer.ask",
    "evaluate.scorer.Scorer.marks",
    "evaluate.scorer.Scorer.metrics",
    "evaluate.scorer.Scorer.notes",
    "evaluate.scorer.Scorer.slots",
    "evaluate.scorer.Scorer.warnings",
)
"""Methods that take those old keywords too, without the decorator."""

MODULES = {
    "annotate.baseline": "annotate.human_baseline",
    "annotate.controls": "annotate.form_values",
    "annotate.importing": "annotate.export_import",
    "annotate.keyring": "annotate.credentials",
    "annotate.kinds": "annotate.form",
    "annotate.kinds.choice": "kinds.choice.forms",
    "annotate.kinds.decision": "kinds.decision.forms",
    "annotate.kinds.episode": "kinds.episode.forms",
    "annotate.kinds.open_ended": "kinds.open.forms",
    "annotate.kinds.ruling": "annotate.form",
    "annotate.markup": "annotate.task_html",
    "annotate.planning": "annotate.assignments",
    "annotate.pulling": "annotate.pull_votes",
    "annotate.pushing": "annotate.push_tasks",
    "annotate.recording": "annotate.vote_recorder",
    "annotate.sending": "annotate.project_sync",
    "annotate.studio": "annotate.api_client",
    "audit.auditing": "audit.audit_run",
    "audit.benchmark": "audit.audited_items",
    "audit.decisions": "kinds.decision.audit",
    "audit.distractors": "kinds.choice.distractors",
    "audit.episodes": "kinds.episode.audit",
    "audit.features": "kinds.choice.option_features",
    "audit.giveaways": "kinds.choice.probes",
    "audit.mending": "audit.repair_loop",
    "audit.open_answers": "kinds.open.audit",
    "audit.proposing": "audit.model_distractors",
    "audit.pruning": "kinds.choice.prune",
    "audit.remnants": "audit.set_remnants",
    "audit.repairing": "kinds.choice.repair",
    "audit.trials": "audit.model_trials",
    "cli.clips": "cli.release",
    "cli.maintaining": "cli.release",
    "cli.scores": "cli.evaluate_result",
    "cli.story": "cli.item_history",
    "construct.assist": "recipes.assist",
    "construct.assist.checks": "recipes.assist.checks",
    "construct.assist.clips": "recipes.assist.episode_clips",
    "construct.assist.loading": "recipes.assist.edited_plans",
    "construct.assist.method": "recipes.assist.steps",
    "construct.assist.patterns": "recipes.assist.turn_templates",
    "construct.assist.plan_file": "recipes.assist.episode_plans",
    "construct.assist.plans": "recipes.assist.episode_plans",
    "construct.assist.plots": "recipes.assist.plot_ideas",
    "construct.assist.references": "recipes.assist.further_references",
    "construct.assist.route": "recipes.assist.steps",
    "construct.assist.spans": "recipes.assist.footage_spans",
    "construct.assist.turns": "recipes.assist.steps",
    "construct.assist.work": "recipes.assist.recipe",
    "construct.crossing": "recipes.dialogue.multimodal_options",
    "construct.decision": "recipes.decision",
    "construct.decision.balance": "recipes.decision.style_balance",
    "construct.decision.cases": "recipes.decision.described_videos",
    "construct.decision.estimate": "recipes.decision.recipe",
    "construct.decision.giveaways": "recipes.decision.checks",
    "construct.decision.pairs": "recipes.decision.matched_pairs",
    "construct.decision.points": "recipes.decision.steps.key_lines",
    "construct.decision.proposing": "recipes.decision.steps.seed_proposals",
    "construct.decision.recipe": "recipes.decision.recipe",
    "construct.decision.review": "recipes.decision.faulty_videos",
    "construct.decision.scripts": "recipes.decision.steps.video_scripts",
    "construct.decision.seeds": "recipes.decision.seeds",
    "construct.decision.supply": "recipes.decision.video_queue",
    "construct.decision.takes": "recipes.decision.video_producer",
    "construct.decision.talk": "recipes.decision.steps.dialogues",
    "construct.decision.watching": "recipes.decision.steps.footage_descriptions",
    "construct.dialogue": "recipes.dialogue.scenario_items",
    "construct.dialogue_plan": "construct.dry_run",
    "construct.dialogue_unmatched": "recipes.dialogue.unmatched_items",
    "construct.dialogue_work": "recipes.dialogue.recipe",
    "construct.drafting": "construct.drafter",
    "construct.lines": "construct.dialogue_lines",
    "construct.matched.dialogue_jobs": "recipes.dialogue.set_jobs",
    "construct.matched.dialogue_run": "recipes.dialogue.matched_sets",
    "construct.matched.dialogues": "recipes.dialogue.set_dialogues",
    "construct.matched.intents": "recipes.dialogue.intent_sets",
    "construct.matched.phrases": "construct.matched.action_wording",
    "construct.matched.questions": "recipes.questions.recipe",
    "construct.matched.sentences": "construct.matched.narration_parser",
    "construct.matched.supply": "construct.matched.set_builder",
    "construct.matched.things": "construct.matched.nouns",
    "construct.material": "recipes.dialogue.unmatched_items",
    "construct.preview": "construct.dry_run",
    "construct.questions": "construct.window_questions",
    "construct.recipes": "construct.registry",
    "construct.running": "construct.runner",
    "construct.scenario_steps": "recipes.dialogue.steps",
    "construct.screening": "construct.blind_trials",
    "construct.sound": "recipes.sound",
    "construct.sound.balancing": "recipes.sound.answer_balance",
    "construct.sound.captioning": "recipes.sound.steps",
    "construct.sound.checking": "recipes.sound.checks",
    "construct.sound.claims": "recipes.sound.claims_in_text",
    "construct.sound.clips": "recipes.sound.clips",
    "construct.sound.facts": "recipes.sound.clip_facts",
    "construct.sound.leads": "recipes.sound.question_templates",
    "construct.sound.listening": "recipes.sound.audio_analysis",
    "construct.sound.planning": "recipes.sound.recipe",
    "construct.sound.questions": "recipes.sound.steps",
    "construct.sound.running": "recipes.sound.recipe",
    "construct.sound.screening": "recipes.sound.usable_spans",
    "construct.sound.sets": "recipes.sound.matched_sets",
    "construct.sound.transcribing": "recipes.sound.transcript",
    "construct.sound.trimming": "recipes.sound.usable_spans",
    "construct.twins": "recipes.dialogue.twins",
    "construct.utterances": "recipes.dialogue.utterances",
    "construct.wording": "construct.wording_checks",
    "construct.work": "construct.recipe",
    "data_cards.charts": "data_cards.bar_charts",
    "data_cards.contents": "data_cards.release_summary",
    "data_cards.diagnosis_charts": "data_cards.report_diagnoses",
    "data_cards.embedding": "data_cards.embedded_clips",
    "data_cards.figures": "data_cards.report_tables",
    "data_cards.leaderboards": "data_cards.report_leaderboards",
    "data_cards.listing": "data_cards.item_records",
    "data_cards.page": "data_cards.report_page",
    "data_cards.plots": "data_cards.line_plots",
    "data_cards.reporting": "data_cards.workspace_report",
    "data_cards.sections": "data_cards.card_tables",
    "demo.drawing": "demo.painter",
    "demo.running": "demo.pipeline",
    "demo.showings": "demo.recipe_sizes",
    "demo.simulation": "demo.simulated_annotators",
    "demo.tours": "demo.question_footage",
    "diagnose.aligning": "diagnose.preference_alignment",
    "diagnose.kept": "diagnose.result_cache",
    "diagnose.pairs": "diagnose.preference_pairs",
    "diagnose.preferences": "diagnose.preference_files",
    "diagnose.probes": "diagnose.linear_probes",
    "diagnose.probing": "diagnose.layer_probes",
    "diagnose.reading": "diagnose.forward_pass",
    "diagnose.subject": "diagnose.diagnosed_model",
    "diagnose.sweeping": "diagnose.attention_sweep",
    "diagnose.training": "diagnose.lora_trainer",
    "evaluate.baselines": "kinds.decision.baselines",
    "evaluate.batching": "evaluate.job_runner",
    "evaluate.comparing": "evaluate.leaderboard",
    "evaluate.conditions": "evaluate.run_options",
    "evaluate.deciding": "evaluate.decision_parser",
    "evaluate.evaluating": "evaluate.evaluate_model",
    "evaluate.exam": "evaluate.benchmark",
    "evaluate.grading": "evaluate.prediction_scores",
    "evaluate.history": "kinds.episode.history",
    "evaluate.judging": "evaluate.judge",
    "evaluate.kinds": "evaluate.scorer",
    "evaluate.kinds.base": "evaluate.scorer",
    "evaluate.kinds.choice": "kinds.choice.scorer",
    "evaluate.kinds.decision": "kinds.decision.scorer",
    "evaluate.kinds.episode": "kinds.episode.scorer",
    "evaluate.kinds.open": "kinds.open.scorer",
    "evaluate.locating": "evaluate.footage_locator",
    "evaluate.markup": "text.reply_markup",
    "evaluate.matching": "evaluate.prediction_scores",
    "evaluate.mentions": "text.option_mentions",
    "evaluate.parsing": "text.answer_parser",
    "evaluate.poser": "evaluate.prompter",
    "evaluate.posing": "evaluate.choice_trials",
    "evaluate.rehearsal": "evaluate.cost_estimate",
    "evaluate.results": "evaluate.scored_runs",
    "evaluate.scoring": "evaluate.scored_runs",
    "evaluate.set_scores": "evaluate.scored_runs",
    "evaluate.shift": "evaluate.job_runner",
    "evaluate.sitting": "evaluate.evaluator",
    "evaluate.store": "evaluate.reply_cache",
    "evaluate.tables": "evaluate.leaderboard_tables",
    "media.cache": "media.clip_cache",
    "media.cutting": "media.clip_jobs",
    "media.encoding": "media.encoder",
    "media.environments": "media.python_environments",
    "media.info": "media.video_info",
    "media.lettering": "media.text_images",
    "media.levels": "media.sound_levels",
    "media.measuring": "media.sound_and_motion",
    "media.mixing": "media.sound_mixer",
    "media.playback": "media.playback_clock",
    "media.rendering": "media.edited_clips",
    "media.shown": "media.item_clips",
    "media.sparing": "media.packet_selection",
    "media.timeline": "media.edited_clip_layout",
    "media.voice": "media.text_to_speech",
    "media.voices": "media.voice_activity",
    "media.workers.mapping": "media.workers.jobs",
    "models.adapters": "models.checkpoints",
    "models.batch.gemini": "providers.gemini.batches",
    "models.batch.openai": "providers.openai.batches",
    "models.batch.waiting": "models.batch.pending_jobs",
    "models.connections": "providers.http_client",
    "models.decoding": "providers.local.constrained_generation",
    "models.frames": "models.request_media",
    "models.gemini": "providers.gemini.client",
    "models.gemini_uploads": "providers.gemini.uploads",
    "models.landing": "models.reply_writer",
    "models.limits": "models.call_limits",
    "models.local": "providers.local.client",
    "models.network": "models.transformers_model",
    "models.openai": "providers.openai.client",
    "models.pictures": "models.picture_cache",
    "models.structured": "models.structured_replies",
    "models.veo": "providers.gemini.veo",
    "release.ballots": "release.released_votes",
    "release.checking": "release.integrity_check",
    "release.comparing": "release.version_diff",
    "release.evidence": "release.audit_files",
    "release.export": "release.item_export",
    "release.loaders": "release.dataset_loaders",
    "release.parser_copy": "release.harnesses",
    "release.recounting": "release.vote_recount",
    "release.rows": "sources.release_tables",
    "release.scrubbing": "release.privacy_filter",
    "release.uploading": "release.hub_upload",
    "release.withdrawing": "release.recording_withdrawal",
    "release.withholding": "release.withheld_answers",
    "release.writing": "release.writer",
    "schemas.ceiling": "schemas.blind_ceiling",
    "schemas.changes": "schemas.release_changes",
    "schemas.positions": "schemas.option_order",
    "schemas.rules": "schemas.item_rules",
    "schemas.tasks": "schemas.task_taxonomy",
    "schemas.text": "text.words",
    "sources.adding": "sources.add_files",
    "sources.adding_footage": "sources.add_footage",
    "sources.adding_items": "sources.add_items",
    "sources.adding_narration": "sources.add_narration",
    "sources.editing": "sources.item_edits",
    "sources.inflation": "sources.parquet_size",
    "sources.intake": "sources.add_result",
    "sources.linking": "sources.video_lookup",
    "sources.narration": "sources.ego4d_narration",
    "sources.parts": "sources.cells",
    "sources.plain": "sources.plain_rows",
    "sources.release_columns": "sources.release_tables",
    "sources.releases": "sources.release_tables",
    "sources.studio_export": "sources.label_studio_export",
    "sources.votes": "sources.vote_files",
    "sources.writing": "sources.item_writer",
    "stats.choices": "stats.conditional_logit",
    "stats.clustered": "stats.clustered_means",
    "stats.confusion": "stats.dawid_skene",
    "stats.model": "stats.weighted_labels",
    "stats.patterns": "stats.vote_patterns",
    "stats.ratio": "stats.ratio_distance",
    "stats.summary": "stats.agreement_summary",
    "verify.annotators": "verify.annotator_quality",
    "verify.judging": "verify.item_verdicts",
    "verify.labels": "verify.verdicts",
    "verify.standing": "verify.workspace_status",
    "verify.story": "verify.item_history",
    "verify.tally": "verify.vote_summary",
    "verify.wording": "verify.vote_text",
    "workspace.attempts": "workspace.video_generation_log",
    "workspace.batches": "workspace.batch_jobs",
    "workspace.limits": "workspace.file_limits",
}
"""Modules that were renamed, or merged into another. What the old module's package exported is
found through the old module too, wherever it has gone."""

_P = ParamSpec("_P")
_R = TypeVar("_R")
_ROOT = "firsthand."


def _warn(old: str, new: str) -> None:
    """The warning points at the first line outside this module and the import system."""
    level, frame = 2, sys._getframe(1)
    while frame.f_back and (frame.f_code.co_filename == __file__ or _is_import(frame)):
        level, frame = level + (not _is_import(frame)), frame.f_back  # `warn` skips those itself
    warnings.warn(f"{old} is deprecated: use {new}.", DeprecationWarning, stacklevel=level)


def _is_import(frame: Any) -> bool:
    return "importlib._bootstrap" in frame.f_code.co_filename


def accepts_old_arguments(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Let a function be called with the old names of its arguments, as `ARGUMENTS` lists them."""
    code = function.__code__
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    renamed = {old: new for old, new in ARGUMENTS.items() if new in parameters}

    @functools.wraps(function)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        for old, new in renamed.items():
            if old in kwargs and new not in kwargs:
                _warn(f"The argument `{old}` of {function.__name__}", f"`{new}`")
                kwargs[new] = kwargs.pop(old)
        return function(*args, **kwargs)

    vars(call)["__renamed_arguments__"] = renamed
    return call


class _OldAttribute:
    def __init__(self, path: str) -> None:
        self._path, self._new = path, ATTRIBUTES[path]

    def __get__(self, instance: object, owner: type) -> Any:
        _warn(_ROOT + self._path, self._new)
        return getattr(owner if instance is None else instance, self._new)


def _rows_of(path: str, table: dict[str, str]) -> list[str]:
    """The last words of the rows that lie directly in `path`."""
    return [old.rpartition(".")[2] for old in table if old.rpartition(".")[0] == path]


def _renamed(path: str) -> Any:
    module, _, name = NAMES[path].rpartition(".")
    _warn(_ROOT + path, _ROOT + NAMES[path])
    return getattr(import_module(_ROOT + module), name)


def _add_old_names(module: ModuleType) -> None:
    """Give a module that still exists the names and submodules that it used to have."""
    path, own = module.__name__.removeprefix(_ROOT), vars(module).get("__getattr__")

    def old_name(name: str) -> Any:
        if f"{path}.{name}" in NAMES:
            return _renamed(f"{path}.{name}")
        if f"{path}.{name}" in MODULES and name not in vars(module).get("__all__", ()):
            return import_module(f"{module.__name__}.{name}")
        if own:
            return own(name)
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    vars(module)["__getattr__"] = old_name
    exported = vars(module).get("__all__", [])
    for name in _rows_of(path, MODULES):
        # Importing the old `annotate.baseline` module would replace the function of that name.
        if name in exported:
            alias = sys.modules[f"{module.__name__}.{name}"] = ModuleType(f"{_ROOT}{path}.{name}")
            _fill_old_module(alias)
    exported += _rows_of(path, NAMES)  # for `import *`
    for old in ATTRIBUTES:
        home, owner, name = old.rsplit(".", 2)
        if home == path:
            setattr(getattr(module, owner), name, _OldAttribute(old))
    for home, owner, name in (method.rsplit(".", 2) for method in METHODS):
        if home == path:
            cls = getattr(module, owner)
            setattr(cls, name, accepts_old_arguments(getattr(cls, name)))


def _fill_old_module(alias: ModuleType) -> None:
    """Make a module that no longer exists look up each name where it is now."""
    path = alias.__name__.removeprefix(_ROOT)
    package = path.rpartition(".")[0]

    def old_name(name: str) -> Any:
        for row in (f"{path}.{name}", f"{package}.{name}"):
            if row in NAMES:
                return _renamed(row)
        if name == "__all__" or not name.startswith("__"):
            for home in (MODULES[path], MODULES.get(package, package)):
                module = import_module(_ROOT + home)
                if name == "__all__":
                    public = [known for known in vars(module) if not known.startswith("_")]
                    return getattr(module, "__all__", public)
                if hasattr(module, name):
                    _warn(f"{alias.__name__}.{name}", f"{module.__name__}.{name}")
                    return getattr(module, name)
        raise AttributeError(f"module {alias.__name__!r} has no attribute {name!r}")

    vars(alias)["__getattr__"] = old_name


class _WithOldNames(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _add_old_names(module)


class _Importer:
    """Imports the old modules, and adds the old names to today's modules as they are imported."""

    def __init__(self) -> None:
        self._homes = {old.rpartition(".")[0] for old in (*NAMES, *MODULES)}
        self._homes |= {old.rsplit(".", 2)[0] for old in (*ATTRIBUTES, *METHODS)}

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not name.startswith(_ROOT):
            return None
        own = name.removeprefix(_ROOT)
        if own in MODULES:
            return ModuleSpec(name, self, is_package=bool(_rows_of(own, MODULES)))  # type: ignore[arg-type]
        spec = PathFinder.find_spec(name, path) if own in self._homes else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _WithOldNames(name, spec.loader.path)
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, alias: ModuleType) -> None:
        _warn(alias.__name__, _ROOT + MODULES[alias.__name__.removeprefix(_ROOT)])
        _fill_old_module(alias)


def install() -> None:
    """Make the old names importable. The package does this when it is imported."""
    sys.meta_path.insert(0, _Importer())
