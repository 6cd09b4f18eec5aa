"""A workspace: one folder with the settings, the store and the releases."""

from firsthand.workspace.action_log import BuilderAction, ItemChanged
from firsthand.workspace.backups import Backup, backup
from firsthand.workspace.database import Event
from firsthand.workspace.folder import SETTINGS_FILE, Busy, Workspace, init, write_whole
from firsthand.workspace.items import Drop, MalformedRow
from firsthand.workspace.replies import Reply, Spending
from firsthand.workspace.settings import (
    AnnotateSettings,
    CallSettings,
    Method,
    ModelSettings,
    Role,
    Settings,
)

__all__ = [
    "SETTINGS_FILE",
    "AnnotateSettings",
    "Backup",
    "BuilderAction",
    "Busy",
    "CallSettings",
    "Drop",
    "Event",
    "ItemChanged",
    "MalformedRow",
    "Method",
    "ModelSettings",
    "Reply",
    "Role",
    "Settings",
    "Spending",
    "Workspace",
    "backup",
    "init",
    "write_whole",
]
