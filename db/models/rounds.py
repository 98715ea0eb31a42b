"""Rounds: one for each visitor message."""

from datetime import datetime

from ..enums import Status
from .base import Metered, Recorded
from .fields import (
    EMPTY_LIST,
    flag,
    integer,
    long,
    own_word,
    record_id,
    sent_name,
    sent_names,
    sent_text,
    time,
)
from .rules import Erasure, Readers, Scrub, Search


class Round(Recorded, Metered):
    kind = "round"
    dated_by = "started_at"

    started_at: datetime = time()
    updated_at: datetime | None = time(null=True)  # null while only calls make the round
    sent_ended_at: datetime | None = time(null=True)
    sent_status: Status | None = own_word(null=True)
    conversation_id: str | None = sent_name(
        Scrub.ID, Readers.MEMBERS, Erasure.FINDS_CONVERSATION, Search.SKIPPED, null=True
    )
    visitor_id: str | None = sent_name(
        Scrub.ID, Readers.ADMINS, Erasure.FINDS_VISITOR, Search.SKIPPED, null=True
    )
    widget_id: str | None = sent_name(Scrub.ID, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED, null=True)
    labels: list[str] = sent_names(
        Scrub.NAME, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED, db_default=EMPTY_LIST
    )
    visitor_message: str | None = sent_text(Scrub.PROSE, Readers.ADMINS, Erasure.TAKEN, Search.COVERED)
    answer: str | None = sent_text(Scrub.PROSE, Readers.ADMINS, Erasure.TAKEN, Search.COVERED)
    answer_in_call: bool = flag(db_default=False)  # see `shared_texts`
    # A folded copy, only where PostgreSQL cannot fold the texts itself; see `db.search`.
    search_text: str | None = sent_text(Scrub.COPIED, Readers.NOBODY, Erasure.TAKEN, Search.SKIPPED)

    # Worked out from the above and the calls, by `write.totals`.
    status: Status = own_word()
    duration_ms: int | None = long(null=True)
    call_count: int = integer(default=0)
    attempt_count: int = integer(default=0)
    retried: bool = flag()
    fell_back: bool = flag(db_default=False)  # a call moved to another model
    models: list[str] = sent_names(Scrub.COPIED, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED)
    answer_call_id: str | None = record_id(null=True)
    # The first, the last and the answering call: all that a new call is compared with.
    deciding_call_ids: list[str] = sent_names(Scrub.COPIED, Readers.NOBODY, Erasure.KEPT, Search.SKIPPED)

    class Meta:
        table = "round"
