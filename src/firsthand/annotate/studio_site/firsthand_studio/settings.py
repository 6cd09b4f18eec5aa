"""Label Studio's settings, with our pages and middleware."""

import os

# Label Studio's module reads Django's settings while it is being imported, and expects its own.
os.environ["DJANGO_SETTINGS_MODULE"] = "label_studio.core.settings.label_studio"
from label_studio.core.settings.label_studio import *  # noqa: F403
from label_studio.core.settings.label_studio import MIDDLEWARE

os.environ["DJANGO_SETTINGS_MODULE"] = __name__

ROOT_URLCONF = "firsthand_studio.urls"
MIDDLEWARE += ["firsthand_studio.crowd.LeadWorkersBack"]
MIDDLEWARE += ["firsthand_studio.assets.AddAssets"]
