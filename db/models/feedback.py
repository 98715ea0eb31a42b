"""Visitors' ratings and the team's triage of them."""

from datetime import datetime

from ..enums import Rating, TriageState
from .base import Owned, Recorded
from .fields import (
    EMPTY_LIST,
    flag,
    integer,
    own_word,
    parent_id,
    record_id,
    sent_name,
    sent_names,
    sent_text,
    time,
)
from .rules import Erasure, Readers, Scrub, Search


class Feedback(Recorded):
    kind = "feedback"
    dated_by = "created_at"

    created_at: datetime = time()
    updated_at: datetime = time()
    rating: Rating = own_word()
    withdrawn: bool = flag(db_default=False)  # the row stays, so that an older snapshot is still a duplicate
    call_id: str | None = record_id(null=True)  # this and the next as the sender wrote them
    round_id: str | None = record_id(null=True)
    reason: str | None = sent_name(Scrub.NAME, Readers.MEMBERS, Erasure.KEPT, Search.COVERED, null=True)
    comment: str | None = sent_text(Scrub.PROSE, Readers.MEMBERS, Erasure.TAKEN, Search.COVERED)
    visitor_id: str | None = sent_name(
        Scrub.ID, Readers.ADMINS, Erasure.FINDS_VISITOR, Search.SKIPPED, null=True
    )
    search_text: str | None = sent_text(Scrub.COPIED, Readers.NOBODY, Erasure.TAKEN, Search.SKIPPED)

    # The team's. A newer snapshot leaves every column that starts with `triage_` alone.
    triage_state: TriageState = own_word(default="OPEN")
    triage_version: int = integer(default=0)
    triage_notes: str | None = sent_text(Scrub.PROSE, Readers.MEMBERS, Erasure.TAKEN_ONCE, Search.SKIPPED)
    triage_assignee: str | None = sent_name(
        Scrub.NAME, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED, null=True
    )

    # From what is rated, by `write.ratings`. The sender names the call, the round or both.
    rated_call_id: str | None = parent_id("call", null=True)
    rated_round_id: str | None = parent_id("round", null=True)
    model: str | None = sent_name(Scrub.COPIED, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED, null=True)
    models: list[str] = sent_names(
        Scrub.COPIED, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED, db_default=EMPTY_LIST
    )
    tool_names: list[str] = sent_names(
        Scrub.COPIED, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED, db_default=EMPTY_LIST
    )
    widget_id: str | None = sent_name(Scrub.COPIED, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED, null=True)
    labels: list[str] = sent_names(
        Scrub.COPIED, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED, db_default=EMPTY_LIST
    )

    class Meta:
        table = "feedback"


class TriageChange(Owned):
    feedback_id: str = parent_id("feedback", primary_key=True)
    version: int = integer()
    changed_at: datetime = time()
    changed_by: str = own_word()
    reopened: bool = flag(db_default=False)  # by Roundlog, since a dismissed rating turned into a thumbs down
    state: TriageState = own_word()
    notes: str | None = sent_text(Scrub.COPIED, Readers.MEMBERS, Erasure.TAKEN_ONCE, Search.SKIPPED)
    assignee: str | None = sent_name(Scrub.COPIED, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED, null=True)

    class Meta:
        table = "triage_change"
