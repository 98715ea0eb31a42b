"""Model calls."""

from datetime import datetime

from ..enums import FinishReason, Purpose, Status
from .base import Metered, Recorded
from .fields import (
    EMPTY_LIST,
    flag,
    integer,
    long,
    own_word,
    parent_id,
    record_id,
    sent_name,
    sent_names,
    sent_text,
    time,
)
from .rules import Erasure, Readers, Scrub, Search


class Call(Recorded, Metered):
    kind = "call"
    dated_by = "started_at"

    round_id: str | None = parent_id("round", indexed_as="group_id", null=True)
    job_id: str | None = parent_id("job", null=True)
    group_id: str = record_id()  # the round's id, else its own: the calls of a group share a signature
    internal: bool = flag()
    purpose: Purpose = own_word()
    agent: str | None = sent_name(Scrub.NAME, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED, null=True)
    tool_names: list[str] = sent_names(Scrub.NAME, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED)
    input: str | None = sent_text(Scrub.PROSE, Readers.MEMBERS_ONCE_PLACED, Erasure.TAKEN, Search.COVERED)
    output: str | None = sent_text(Scrub.PROSE, Readers.MEMBERS_ONCE_PLACED, Erasure.TAKEN, Search.COVERED)
    input_in_round: bool = flag(db_default=False)  # see `shared_texts`
    held_until: datetime | None = time(null=True)  # set while the call's place in its trace is not known
    # A folded copy, only where PostgreSQL cannot fold the texts itself; see `db.search`.
    search_text: str | None = sent_text(Scrub.COPIED, Readers.NOBODY, Erasure.TAKEN, Search.SKIPPED)

    # From its attempts.
    started_at: datetime = time()
    ended_at: datetime = time()
    duration_ms: int = long()
    status: Status = own_word()
    finish_reason: FinishReason | None = own_word(null=True)
    attempt_count: int = integer()
    provider: str | None = sent_name(Scrub.COPIED, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED, null=True)
    model: str | None = sent_name(Scrub.COPIED, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED, null=True)
    providers: list[str] = sent_names(Scrub.COPIED, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED)
    models: list[str] = sent_names(Scrub.COPIED, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED)

    # From its round or job, by `write.context`.
    widget_id: str | None = sent_name(Scrub.COPIED, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED, null=True)
    labels: list[str] = sent_names(
        Scrub.COPIED, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED, db_default=EMPTY_LIST
    )

    class Meta:
        table = "call"
