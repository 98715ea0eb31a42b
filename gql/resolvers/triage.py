"""The mutations: triage of one rating, or of many."""

from collections.abc import Iterable
from typing import Annotated, Any, NamedTuple

import strawberry

from ...db import models
from ...db.write.triage import MAX_ASSIGNEE, MAX_NOTES, triage
from ..context import Info
from ..fields import argument, resolver
from ..limits import MAX_PAGE
from ..types.triage import (
    FeedbackBulkTriageInput,
    FeedbackBulkTriagePayload,
    FeedbackTriageInput,
    FeedbackTriagePayload,
    TriageInput,
    UserError,
    UserErrorCode,
)
from .common import Id, read_id


class _Outcome(NamedTuple):
    feedbacks: list[Any]
    errors: list[UserError]


def _invalid(field: str, message: str) -> _Outcome:
    return _Outcome(
        [], [UserError(code=UserErrorCode.INVALID, field=field, message=message, feedback_id=None)]
    )


def _not_found(field: str, id: strawberry.ID) -> UserError:
    message = "There is no such rating."
    return UserError(code=UserErrorCode.NOT_FOUND, field=field, message=message, feedback_id=id)


def _conflict(field: str, id: strawberry.ID, version: int) -> UserError:
    message = f"The rating has changed meanwhile: it is at version {version}."
    return UserError(code=UserErrorCode.CONFLICT, field=field, message=message, feedback_id=id)


def _changes(input: TriageInput) -> dict[str, Any]:
    """By column. What the input leaves out is not among them."""
    changes: dict[str, Any] = {}
    if input.state:
        changes["triage_state"] = input.state
    if input.notes is not strawberry.UNSET:
        changes["triage_notes"] = input.notes or None
    if input.assignee is not strawberry.UNSET:
        changes["triage_assignee"] = (input.assignee or "").strip() or None
    return changes


def _own_ids(ids: Iterable[strawberry.ID]) -> dict[strawberry.ID, str]:
    """The sender's id for each that names a rating."""
    own_ids = {}
    for id in ids:
        kind, own_id = read_id(id)
        if kind == models.Feedback.kind:
            own_ids[id] = own_id
    return own_ids


async def _apply(
    info: Info,
    versions: dict[strawberry.ID, int | None],
    input: TriageInput,
    id_field: str,
    version_field: str,
) -> _Outcome:
    """`versions` has the expected version of each rating. Errors name the two fields."""
    if len(input.notes or "") > MAX_NOTES:
        return _invalid("notes", f"Notes can have {MAX_NOTES:,} characters at most.")
    if len(input.assignee or "") > MAX_ASSIGNEE:
        return _invalid("assignee", f"An assignee can have {MAX_ASSIGNEE} characters at most.")
    own_ids = _own_ids(versions)
    own_versions = {own_id: versions[id] for id, own_id in own_ids.items()}
    results = await triage(info.context.caller, own_versions, _changes(input))
    info.context.after_write()
    outcome = _Outcome([], [])
    for id in versions:
        if own_ids.get(id) not in results:
            outcome.errors.append(_not_found(id_field, id))
            continue
        result = results[own_ids[id]]
        outcome.feedbacks.append(result.feedback)
        if result.conflict:
            outcome.errors.append(_conflict(version_field, id, result.feedback.triage_version))
    return outcome


async def _apply_to_many(info: Info, ids: list[strawberry.ID], input: FeedbackBulkTriageInput) -> _Outcome:
    if len(ids) > MAX_PAGE:
        return _invalid("ids", f"One mutation can change {MAX_PAGE} ratings at most.")
    versions: dict[strawberry.ID, int | None] = dict.fromkeys(ids)
    if input.expected_versions is not None:
        if len(input.expected_versions) != len(ids):
            return _invalid("expectedVersions", "Give one version for each id, or none at all.")
        versions.update(zip(ids, input.expected_versions, strict=True))
    return await _apply(info, versions, input, "ids", "expectedVersions")


@strawberry.type(description="Triage is all that the API changes; nothing here reaches the assistant.")
class Mutation:
    @resolver("Changes a rating's triage state, notes or assignee.", admin=True)
    async def feedback_triage(
        self, info: Info, id: Id, input: Annotated[FeedbackTriageInput, argument("What to change.")]
    ) -> FeedbackTriagePayload | None:
        feedbacks, errors = await _apply(info, {id: input.expected_version}, input, "id", "expectedVersion")
        return FeedbackTriagePayload(feedback=feedbacks[0] if feedbacks else None, user_errors=errors)

    @resolver(
        "Changes many ratings in one transaction. One that is missing or stale does not stop the rest.",
        admin=True,
    )
    async def feedback_bulk_triage(
        self,
        info: Info,
        ids: Annotated[list[strawberry.ID], argument(f"The ratings' ids, {MAX_PAGE} at most.")],
        input: Annotated[FeedbackBulkTriageInput, argument("What to change.")],
    ) -> FeedbackBulkTriagePayload | None:
        feedbacks, errors = await _apply_to_many(info, ids, input)
        return FeedbackBulkTriagePayload(feedbacks=feedbacks, user_errors=errors)
