"""The team's triage of ratings, with its history."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from ..models import Feedback, TriageChange
from ..models.tables import FEEDBACKS, TRIAGE_CHANGES, changed
from ..redaction.credentials import scrub_name
from .accounts import Caller
from .batch import Batch, write
from .cleaning import clean_prose

MAX_NOTES = 20_000
MAX_ASSIGNEE = 200


class Triaged(NamedTuple):
    feedback: Feedback  # as it is now
    conflict: bool


def history_entry(rating: Feedback, changed_by: str, *, reopened: bool = False) -> TriageChange:
    """The rating's triage as it is now."""
    return TRIAGE_CHANGES.row(
        account_id=rating.account_id,
        feedback_id=rating.id,
        version=rating.triage_version,
        changed_at=datetime.now(UTC),
        changed_by=changed_by,
        reopened=reopened,
        state=rating.triage_state,
        notes=rating.triage_notes,
        assignee=rating.triage_assignee,
    )


async def triage(
    caller: Caller, versions: Mapping[str, int | None], changes: Mapping[str, Any]
) -> dict[str, Triaged]:
    """Sets `triage_…` columns on the ratings that are at their expected version.

    The result leaves out ratings that do not exist or are withdrawn.
    A change that changes nothing makes no new version.
    """
    changes = dict(changes)
    for column, scrub in (("triage_notes", clean_prose), ("triage_assignee", scrub_name)):
        if changes.get(column):
            changes[column] = scrub(changes[column].replace("\0", "\ufffd"))

    async def work(batch: Batch) -> dict[str, Triaged]:
        await batch.lock((Feedback.kind, id) for id in versions)
        results, history = {}, []
        for id, row in (await batch.load(FEEDBACKS, versions)).items():
            if row.withdrawn:
                continue
            conflict = versions[id] not in (None, row.triage_version)
            if not conflict and changed(row, **changes) != row:
                row = changed(row, **changes, triage_version=row.triage_version + 1)
                batch.put(row)
                history.append(history_entry(row, caller.name))
            results[id] = Triaged(row, conflict)
        await TRIAGE_CHANGES.insert(batch.db, history)
        return results

    return await write(caller.account_id, work)
