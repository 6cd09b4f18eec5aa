"""Label Studio: its server, annotators' accounts, their tasks and their votes."""

from firsthand.annotate.accounts import Login, invite
from firsthand.annotate.crowd import CrowdLink, WorkDone, close_crowd, crowd_work, invite_crowd
from firsthand.annotate.export_import import import_votes
from firsthand.annotate.human_baseline import Baseline, baseline
from firsthand.annotate.project_sync import Queue
from firsthand.annotate.pull_votes import pull
from firsthand.annotate.push_tasks import Pushed, push
from firsthand.annotate.server import Server, serve
from firsthand.annotate.team import set_state, vouch
from firsthand.annotate.vote_recorder import Problem, Pulled

__all__ = [
    "Baseline",
    "CrowdLink",
    "Login",
    "Problem",
    "Pulled",
    "Pushed",
    "Queue",
    "Server",
    "WorkDone",
    "baseline",
    "close_crowd",
    "crowd_work",
    "import_votes",
    "invite",
    "invite_crowd",
    "pull",
    "push",
    "serve",
    "set_state",
    "vouch",
]
