"""What a plug-in's author builds on: the protocols of recipes, kinds, providers, formats and
probes. docs/extending.md shows each in use.

A name is imported when it is first used, so a kind's rules do not load NumPy or an SDK.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    # Recipes

    # Kinds: rules, columns and card
    # Kinds: forms and verdict
    # Kinds: scorer and audit; probes
    # Providers and formats
    # The registry
    from firsthand.annotate.form import BaselineForm as BaselineForm
    from firsthand.annotate.form import DisputeForm as DisputeForm
    from firsthand.annotate.form import FormTask as FormTask
    from firsthand.annotate.form import KindForms as KindForms
    from firsthand.annotate.form import ReviewForm as ReviewForm
    from firsthand.annotate.form import Submission as Submission
    from firsthand.annotate.form import question_data as question_data
    from firsthand.annotate.form_values import FormValues as FormValues
    from firsthand.annotate.form_values import form_result as form_result
    from firsthand.plugins import PluginError as PluginError
    from firsthand.schemas.kinds import KindRules as KindRules
    from firsthand.verify.verdicts import VerdictRules as VerdictRules

_HOMES = {
    # Recipes
    #
    # Kinds: rules, columns and card
    "KindRules": "schemas.kinds",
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
    #
    # Providers and formats
    #
    # The registry
    "PluginError": "plugins",
}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"firsthand.{_HOMES[name]}"), name)
