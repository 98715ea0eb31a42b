"""Counts what each instrumentation scope sends, and what is wrong with it."""

from collections import Counter
from datetime import UTC, datetime
from itertools import islice
from zlib import crc32

from ..models.sources import COUNTS, KEPT_FOR
from ..postgres.connection import Connection
from .bills import clean_name
from .wire.signals import Origin

# A bit for each column of `models.sources.COUNTS`. A fact keeps those of its problems.
SPANS, NOT_UNDERSTOOD, NO_TEXT, NO_USAGE, UNPRICED, CUT_OFF, REJECTED = _BITS = [
    1 << position for position in range(len(COUNTS))
]
_MAX_SENDERS = 200  # that one transaction counts

_ADD = f"""
    INSERT INTO source_day AS old
        (account_id, day, writer, last_seen_at, sender, service, scope, version, {", ".join(COUNTS)})
    SELECT $1::int, $2::date, $3::int, $4::timestamptz, * FROM unnest(
        $5::bigint[], $6::text[], $7::text[], $8::text[],
        {", ".join(f"${number}::bigint[]" for number in range(9, 9 + len(COUNTS)))})
    ON CONFLICT (account_id, day, sender, writer) DO UPDATE SET
        last_seen_at = excluded.last_seen_at,
        service = coalesce(old.service, excluded.service),
        scope = coalesce(old.scope, excluded.scope),
        version = coalesce(old.version, excluded.version),
        {", ".join(f"{column} = old.{column} + excluded.{column}" for column in COUNTS)}"""

Names = tuple[str | None, str | None, str | None]  # service, scope and version
_UNNAMED: Names = (None, None, None)


class Tally:
    """A sender is a digest of a service's name, a scope and its version."""

    def __init__(self) -> None:
        self.names: dict[int, Names] = {}
        self.counts: Counter[tuple[int, int]] = Counter()  # by sender and bit

    def note(self, origin: Origin) -> int:
        service = clean_name(origin.resource.get("service.name"))
        names = (service, clean_name(origin.scope) or "", clean_name(origin.scope_version))
        sender = crc32(repr(names).encode()) or 1
        self.names[sender] = names
        return sender

    def count(self, sender: int, bits: int, amount: int = 1) -> None:
        for bit in _BITS:
            if bits & bit:
                self.counts[sender, bit] += amount

    def add(self, other: Tally) -> None:
        self.names.update(other.names)
        self.counts.update(other.counts)

    async def save(self, db: Connection, account_id: int) -> None:
        """Each connection has rows of its own, so that writers never wait for each other here."""
        senders = dict.fromkeys([*self.names, *(sender for sender, _ in self.counts if sender)])
        rows = []
        for sender in islice(senders, _MAX_SENDERS):
            counts = [self.counts[sender, bit] for bit in _BITS]
            rows.append((sender, *self.names.get(sender, _UNNAMED), *counts))
        if rows:
            now = datetime.now(UTC)
            await db.execute(_ADD, account_id, now.date(), db.get_server_pid(), now, *zip(*rows, strict=True))


async def delete_old(db: Connection, account_id: int, now: datetime) -> None:
    await db.execute(
        "DELETE FROM source_day WHERE account_id = $1 AND day < $2", account_id, (now - KEPT_FOR).date()
    )
