"""What a plug-in's author builds on: the protocols of recipes, kinds, providers, formats and
probes. docs/extending.md shows each in use.

A name is imported when it is first used, so a kind's rules do not load NumPy or an SDK.
"""

from typing import TYPE_CHECKING

from firsthand.lazy import lazy_exports

if TYPE_CHECKING:
    from firsthand.annotate.form import BaselineForm as BaselineForm
    from firsthand.annotate.form import DisputeForm as DisputeForm
    from firsthand.annotate.form import FormTask as FormTask
    from firsthand.annotate.form import KindForms as KindForms
    from firsthand.annotate.form import ReviewForm as ReviewForm
    from firsthand.annotate.form import Submission as Submission
    from firsthand.annotate.form import question_data as question_data
    from firsthand.annotate.form_values import FormValues as FormValues
    from firsthand.annotate.form_values import form_result as form_result
    from firsthand.audit.findings import Band as Band
    from firsthand.audit.findings import Giveaway as Giveaway
    from firsthand.audit.kind_audit import KindAudit as KindAudit
    from firsthand.audit.kind_audit import RepairJob as RepairJob
    from firsthand.audit.probes import Probe as Probe
    from firsthand.audit.probes import ProbeInput as ProbeInput
    from firsthand.audit.probes import ProbeResult as ProbeResult
    from firsthand.construct.drafter import Drafter as Drafter
    from firsthand.construct.drafter import Step as Step
    from firsthand.construct.drafter import together as together
    from firsthand.construct.dry_run_replies import made_up as made_up
    from firsthand.construct.recipe import Recipe as Recipe
    from firsthand.construct.recipe import RecipeSummary as RecipeSummary
    from firsthand.construct.recipe import TrialInputs as TrialInputs
    from firsthand.construct.recordings import NarratedVideo as NarratedVideo
    from firsthand.construct.recordings import nothing_to_build as nothing_to_build
    from firsthand.construct.recordings import usable_narration as usable_narration
    from firsthand.construct.recordings import usable_recordings as usable_recordings
    from firsthand.construct.recordings import windows_of as windows_of
    from firsthand.construct.recordings import windows_to_use as windows_to_use
    from firsthand.construct.scheduler import Phase as Phase
    from firsthand.construct.scheduler import RecipeRun as RecipeRun
    from firsthand.data_cards.kind_card import Breakdown as Breakdown
    from firsthand.data_cards.kind_card import KindCard as KindCard
    from firsthand.data_cards.kind_card import as_text as as_text
    from firsthand.evaluate.judge import JudgeCase as JudgeCase
    from firsthand.evaluate.judge import JudgeForm as JudgeForm
    from firsthand.evaluate.judge import Judgement as Judgement
    from firsthand.evaluate.marks import Mark as Mark
    from firsthand.evaluate.marks import Score as Score
    from firsthand.evaluate.marks import mark_of as mark_of
    from firsthand.evaluate.prompter import ItemPrompter as ItemPrompter
    from firsthand.evaluate.run_options import RunOptions as RunOptions
    from firsthand.evaluate.scorer import JudgedReplies as JudgedReplies
    from firsthand.evaluate.scorer import RunSummary as RunSummary
    from firsthand.evaluate.scorer import Scorer as Scorer
    from firsthand.models.batch.service import BatchService as BatchService
    from firsthand.models.batch.service import BatchState as BatchState
    from firsthand.models.hosted import api_key as api_key
    from firsthand.models.hosted import http_failure as http_failure
    from firsthand.models.hosted import listed_price as listed_price
    from firsthand.models.model import Capabilities as Capabilities
    from firsthand.models.model import Model as Model
    from firsthand.models.provider import Client as Client
    from firsthand.models.provider import Provider as Provider
    from firsthand.models.provider import RenderedVideo as RenderedVideo
    from firsthand.models.provider import TokenUsage as TokenUsage
    from firsthand.models.provider import VideoGenerator as VideoGenerator
    from firsthand.models.request import CallFailed as CallFailed
    from firsthand.models.request import Request as Request
    from firsthand.models.request_media import clip_file as clip_file
    from firsthand.models.request_media import read_pictures as read_pictures
    from firsthand.models.request_media import read_sounds as read_sounds
    from firsthand.plugins import PluginError as PluginError
    from firsthand.schemas.kind_rules import KindRules as KindRules
    from firsthand.sources.formats.format import Format as Format
    from firsthand.sources.kind_columns import KindColumns as KindColumns
    from firsthand.sources.predictions import Prediction as Prediction
    from firsthand.sources.table import Row as Row
    from firsthand.verify.verdicts import VerdictRules as VerdictRules
    from firsthand.workspace import Reply as Reply
_HOMES = {
    # Recipes
    "Drafter": "construct.drafter",
    "Step": "construct.drafter",
    "together": "construct.drafter",
    "Recipe": "construct.recipe",
    "RecipeSummary": "construct.recipe",
    "TrialInputs": "construct.recipe",
    "nothing_to_build": "construct.recordings",
    "usable_recordings": "construct.recordings",
    "NarratedVideo": "construct.recordings",
    "usable_narration": "construct.recordings",
    "windows_of": "construct.recordings",
    "windows_to_use": "construct.recordings",
    "made_up": "construct.dry_run_replies",
    "Phase": "construct.scheduler",
    "RecipeRun": "construct.scheduler",
    #
    # Kinds: rules, columns and card
    "KindCard": "data_cards.kind_card",
    "Breakdown": "data_cards.kind_card",
    "as_text": "data_cards.kind_card",
    "KindColumns": "sources.kind_columns",
    "KindRules": "schemas.kind_rules",
    #
    # Kinds: forms and verdict
    "BaselineForm": "annotate.form",
    "DisputeForm": "annotate.form",
    "FormTask": "annotate.form",
    "KindForms": "annotate.form",
    "ReviewForm": "annotate.form",
    "Submission": "annotate.form",
    "question_data": "annotate.form",
    "FormValues": "annotate.form_values",
    "form_result": "annotate.form_values",
    "VerdictRules": "verify.verdicts",
    #
    # Kinds: scorer and audit; probes
    "Band": "audit.findings",
    "Giveaway": "audit.findings",
    "KindAudit": "audit.kind_audit",
    "RepairJob": "audit.kind_audit",
    "Probe": "audit.probes",
    "ProbeInput": "audit.probes",
    "ProbeResult": "audit.probes",
    "JudgeCase": "evaluate.judge",
    "JudgeForm": "evaluate.judge",
    "Judgement": "evaluate.judge",
    "Mark": "evaluate.marks",
    "mark_of": "evaluate.marks",
    "Score": "evaluate.marks",
    "ItemPrompter": "evaluate.prompter",
    "RunOptions": "evaluate.run_options",
    "JudgedReplies": "evaluate.scorer",
    "RunSummary": "evaluate.scorer",
    "Scorer": "evaluate.scorer",
    "Prediction": "sources.predictions",
    #
    # Providers and formats
    "BatchService": "models.batch.service",
    "BatchState": "models.batch.service",
    "clip_file": "models.request_media",
    "read_pictures": "models.request_media",
    "read_sounds": "models.request_media",
    "api_key": "models.hosted",
    "http_failure": "models.hosted",
    "listed_price": "models.hosted",
    "Capabilities": "models.model",
    "Model": "models.model",
    "Client": "models.provider",
    "Provider": "models.provider",
    "RenderedVideo": "models.provider",
    "TokenUsage": "models.provider",
    "VideoGenerator": "models.provider",
    "CallFailed": "models.request",
    "Request": "models.request",
    "Format": "sources.formats.format",
    "Row": "sources.table",
    "Reply": "workspace",
    #
    # The registry
    "PluginError": "plugins",
}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)
    __getattr__ = lazy_exports("firsthand", **_HOMES)
