"""Blocked messages. No column leads to a visitor, conversation, round or widget."""

from datetime import datetime

from .base import Recorded
from .fields import sent_name, sent_names, sent_text, time
from .rules import Erasure, Readers, Scrub, Search


class Violation(Recorded):
    kind = "violation"
    dated_by = "occurred_at"

    occurred_at: datetime = time()
    reasons: list[str] = sent_names(Scrub.NAME, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED)
    policy_version: str | None = sent_name(Scrub.ID, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED, null=True)
    message: str | None = sent_text(Scrub.PROSE, Readers.MEMBERS, Erasure.TAKEN, Search.COVERED)
    reply: str | None = sent_text(Scrub.PROSE, Readers.MEMBERS, Erasure.TAKEN, Search.SKIPPED)
    search_text: str | None = sent_text(Scrub.COPIED, Readers.NOBODY, Erasure.TAKEN, Search.SKIPPED)

    class Meta:
        table = "violation"
