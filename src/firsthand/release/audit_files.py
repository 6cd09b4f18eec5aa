"""The audit of what is about to be released, and the files that carry it."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from firsthand.audit import Audit, audit
from firsthand.audit.audited_items import with_stored_trials
from firsthand.data_cards.audit_chart import audit_chart
from firsthand.schemas import FirsthandError, Item, Progress
from firsthand.workspace import Workspace


class AuditFailed(FirsthandError):
    """The items can be solved without watching."""

    exit_status = 1


def audit_release(
    workspace: Workspace,
    members: Mapping[str, Sequence[Item]],
    progress: Progress,
    *,
    allow_failure: bool,
) -> Audit:
    items = [item for split in members.values() for item in split]
    benchmark = with_stored_trials(workspace, items)
    found = audit(benchmark, seed=workspace.settings.seed, progress=progress)
    if found.failed and not allow_failure:
        raise AuditFailed(
            f"Not released: the audit fails for {', '.join(found.failed)}, so these items can be "
            "solved without watching. `firsthand audit` says how. Its --repair and --prune "
            "remove word-level cues, and matched sets leave none. With --allow-failed-audit "
            "the release goes on, and its card says so."
        )
    return found


def write_audit(folder: Path, found: Audit) -> None:
    # Rounded, since the last digits differ from one processor to another.
    fields = json.loads(found.model_dump_json(), parse_float=lambda text: round(float(text), 4))
    (folder / "audit.json").write_bytes(json.dumps(fields, indent=2).encode() + b"\n")
    (folder / "audit.svg").write_bytes(str(audit_chart(found, standalone=True)).encode() + b"\n")
