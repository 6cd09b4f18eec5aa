"""Label Studio's settings, with our pages and middleware."""

import logging
import os
import re

# Label Studio's module reads Django's settings while it is being imported, and expects its own.
os.environ["DJANGO_SETTINGS_MODULE"] = "label_studio.core.settings.label_studio"
from label_studio.core.settings.label_studio import *  # noqa: F403
from label_studio.core.settings.label_studio import DATABASES, LOGGING, MIDDLEWARE

os.environ["DJANGO_SETTINGS_MODULE"] = __name__

ROOT_URLCONF = "firsthand_studio.urls"
MIDDLEWARE += ["firsthand_studio.crowd.LeadWorkersBack"]
MIDDLEWARE += ["firsthand_studio.guard.Guard", "firsthand_studio.assets.AddAssets"]

# By default SQLite fails one of two writers at once. Label Studio then runs the whole request
# again, and what it had already stored, such as a new project, is there twice.
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] |= {"transaction_mode": "IMMEDIATE", "timeout": 120}


def _without_secrets(record: logging.LogRecord) -> bool:
    """Tokens and workers' ids come in query strings, and in the crowd's address."""
    message = re.sub(r"(/[^\s?]*)\?\S+", r"\1", record.getMessage())
    record.msg, record.args = re.sub(r"(/firsthand/crowd/)\S+", r"\1...", message), ()
    return True


LOGGING["handlers"]["console"]["filters"] = [_without_secrets]
