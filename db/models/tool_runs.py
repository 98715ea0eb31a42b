"""Attempts to call the customer's API."""

from datetime import datetime

from ..enums import FailureKind, Status
from .base import Recorded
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


class ToolRun(Recorded):
    kind = "toolRun"
    dated_by = "started_at"

    round_id: str | None = parent_id("round", null=True)
    job_id: str | None = parent_id("job", null=True)
    invocation_id: str | None = record_id(null=True)
    retry_count: int = integer(default=0)
    unnumbered: bool = flag(db_default=False)  # the sender gave no `attempt`, so `write.retries` counts
    started_at: datetime = time()
    duration_ms: int | None = long(null=True)
    tool_name: str = sent_name(Scrub.NAME, Readers.MEMBERS, Erasure.KEPT, Search.COVERED)
    toolkit: str | None = sent_name(Scrub.NAME, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED, null=True)
    status: Status = own_word()
    failure_kind: FailureKind | None = own_word(null=True)
    method: str | None = sent_name(Scrub.NAME, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED, null=True)
    http_status: int | None = integer(null=True)
    error_text: str | None = sent_text(Scrub.RESPONSE_ERROR, Readers.ADMINS, Erasure.TAKEN, Search.SKIPPED)
    search_text: str | None = sent_text(Scrub.COPIED, Readers.NOBODY, Erasure.TAKEN, Search.SKIPPED)

    # Headers are a JSON list of [name, value].
    has_request: bool = flag()
    url: str | None = sent_text(Scrub.TECHNICAL, Readers.ADMINS, Erasure.TAKEN, Search.SKIPPED)
    endpoint: str | None = sent_text(Scrub.COPIED, Readers.MEMBERS, Erasure.TAKEN, Search.COVERED)
    request_headers: str | None = sent_text(
        Scrub.REQUEST_HEADERS, Readers.ADMINS, Erasure.TAKEN, Search.SKIPPED
    )
    request_body: str | None = sent_text(Scrub.REQUEST_BODY, Readers.ADMINS, Erasure.TAKEN, Search.SKIPPED)
    request_truncated: bool = flag()

    has_response: bool = flag()
    response_headers: str | None = sent_text(
        Scrub.RESPONSE_HEADERS, Readers.ADMINS, Erasure.TAKEN, Search.SKIPPED
    )
    response_body: str | None = sent_text(Scrub.RESPONSE_BODY, Readers.ADMINS, Erasure.TAKEN, Search.SKIPPED)
    response_truncated: bool = flag()
    response_withheld: bool = flag()

    # From its round or job, by `write.context`.
    widget_id: str | None = sent_name(Scrub.COPIED, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED, null=True)
    labels: list[str] = sent_names(
        Scrub.COPIED, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED, db_default=EMPTY_LIST
    )

    class Meta:
        table = "tool_run"
