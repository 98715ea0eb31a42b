"""Sums of the rows of one day or hour, kept so that statistics need not read those rows.

`sums` says what is summed. `write.rollups` builds them, and deletes them as soon as one of the rows changes.
"""

from datetime import datetime
from decimal import Decimal
from typing import Any

from tortoise import fields
from tortoise.contrib.postgres.fields import ArrayField

from .base import Owned
from .fields import flag, integer, long, own, own_word, sent_name, sent_names, time
from .rules import Erasure, Readers, Scrub, Search

INDEXED_KEYS = ("key_1", "key_2", "key_3")


def _indexed_key() -> Any:
    return sent_name(Scrub.COPIED, Readers.NOBODY, Erasure.KEPT, Search.SKIPPED, null=True)


class RollupSpan(Owned):
    """A day or an hour of one source. While it exists, none of its rows has changed."""

    id: int = long(primary_key=True, generated=False)
    source: str = own_word()
    starts_at: datetime = time()
    ends_at: datetime = time()
    built: bool = flag()

    class Meta:
        table = "rollup_span"


class Rollup(Owned):
    """A span's sums by some of its source's dimensions and labels."""

    id: int = long(primary_key=True, generated=False)
    span_id: int = long()
    minutes: int = integer()  # the length of its steps; 0 if it sums the span as a whole
    omitted: list[str] = sent_names(Scrub.COPIED, Readers.NOBODY, Erasure.KEPT, Search.SKIPPED)
    size: int = integer()  # in rows
    # The dimensions and labels that its rows have in INDEXED_KEYS too, the one with the most values first.
    indexed: list[str] = sent_names(Scrub.COPIED, Readers.NOBODY, Erasure.KEPT, Search.SKIPPED)

    class Meta:
        table = "rollup"


class RollupRow(Owned):
    rollup_id: int = long(primary_key=True, generated=False)
    starts_at: datetime = time()
    keys: list[str | None] = sent_names(Scrub.COPIED, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED)
    labels: list[str] = sent_names(Scrub.COPIED, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED)
    counts: list[int] = own(ArrayField("bigint"))
    costs: list[Decimal] = own(ArrayField("numeric"))
    durations: bytes | None = own(fields.BinaryField(null=True))  # see `db.histogram`
    key_1: str | None = _indexed_key()
    key_2: str | None = _indexed_key()
    key_3: str | None = _indexed_key()

    class Meta:
        table = "rollup_row"
