"""What goes with age: texts past the account's retention, finished jobs' events, and staged spans."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any, NamedTuple

from ..models import Account, Job, JobEvent
from ..models.tables import BY_KIND, JOB_EVENTS, Table
from ..postgres.connection import Pool, client, outages
from ..times import EARLIEST
from .batch import Batch, write
from .blanking import MARKS, RETENTION, leave_marks
from .reach import BATCH_RECORDS
from .staged import Staging

EVENT_AGE = timedelta(days=7)
_EVENTS = 5000  # in one transaction
_TRACES = 200

# The next batch of old events. Two purges at once pass each other.
_OLD_EVENTS = f"""
    WITH old AS (
        SELECT occurred_at, id, job_id, erased FROM job_event
        WHERE account_id = $1 AND account_id > 0 AND occurred_at < $2 AND (occurred_at, id) > ($3, $4)
        ORDER BY occurred_at, id LIMIT {_EVENTS} FOR UPDATE SKIP LOCKED
    )
    SELECT occurred_at, id,
        (SELECT status FROM job WHERE account_id = $1 AND id = old.job_id)
            IN ('SUCCEEDED', 'FAILED', 'CANCELLED') AS finished,
        erased AND NOT (SELECT erased FROM job WHERE account_id = $1 AND id = old.job_id) AS erased_alone
    FROM old ORDER BY occurred_at, id"""


@dataclass
class Purged:
    texts: int = 0  # records that lost theirs
    events: int = 0
    staged: int = 0


class _Position(NamedTuple):
    time: datetime
    id: str


async def _purge_events(account_id: int, before: datetime) -> int:
    deleted = 0
    position = _Position(EARLIEST, "")
    while True:
        async with client(Pool.WRITE).acquire_connection() as db, db.transaction():
            events = await db.fetch(_OLD_EVENTS, account_id, before, *position)
            due = [event for event in events if event["finished"]]
            erased = [f"{JobEvent.kind}:{event['id']}" for event in due if event["erased_alone"]]
            await leave_marks(db, account_id, erased)
            await JOB_EVENTS.delete(db, account_id, [event["id"] for event in due])
        deleted += len(due)
        if len(events) < _EVENTS:
            return deleted
        position = _Position(events[-1]["occurred_at"], events[-1]["id"])


async def set_retention(account_id: int, days: int | None) -> None:
    """None keeps texts for ever. Nothing is erased until the next purge."""

    async def work(batch: Batch) -> None:
        await MARKS.delete(batch.db, account_id, [RETENTION], by="key")
        await batch.db.execute(
            "UPDATE account SET text_days = $2, texts_erased_until = NULL WHERE id = $1", account_id, days
        )

    await write(account_id, work, exclusive=True)


async def _move_mark(batch: Batch, days: int, before: datetime) -> bool:
    """From here on, every write blanks what is older. False if the retention has been changed meanwhile."""
    if await batch.db.fetchval("SELECT text_days FROM account WHERE id = $1", batch.account_id) != days:
        return False
    await batch.db.execute(
        """INSERT INTO erasure_mark AS old (account_id, key, before) VALUES ($1, $2, $3)
        ON CONFLICT (account_id, key) DO UPDATE SET before = greatest(old.before, excluded.before)""",
        batch.account_id,
        RETENTION,
        before,
    )
    return True


async def _clear_some(
    batch: Batch, table: Table[Any], after: _Position, before: datetime, staging: Staging
) -> list[_Position]:
    if not await MARKS.lookup(batch.db, batch.account_id, [RETENTION], by="key"):
        return []  # the retention has been changed meanwhile
    time, kind = table.model.dated_by, table.model.kind
    with_texts = "NOT internal" if "internal" in table.columns else "true"
    records = await batch.db.fetch(
        f"""SELECT {time}, id FROM "{table.name}"
        WHERE account_id = $1 AND account_id > 0 AND {with_texts} AND {time} < $2 AND ({time}, id) > ($3, $4)
        ORDER BY {time}, id LIMIT {BATCH_RECORDS}""",
        batch.account_id,
        before,
        *after,
    )
    positions = [_Position(*record) for record in records]
    rows = await batch.load(table, [position.id for position in positions])
    for row in rows.values():
        batch.clear(row)
    if kind != Job.kind:  # an old job's new calls keep their texts
        await staging.erase(batch, [(kind, id) for id in rows], ())
    return positions


async def _purge_texts(
    account: Account, now: datetime, staging: Staging, advance: Callable[[int], None]
) -> int:
    days = account.text_days
    if days is None:
        return 0
    before = max(now - timedelta(days=days), EARLIEST)
    if not await write(account.id, partial(_move_mark, days=days, before=before), exclusive=True):
        return 0
    cleared = 0
    for table in BY_KIND.values():
        after = _Position(account.texts_erased_until or EARLIEST, "")
        while True:
            work = partial(_clear_some, table=table, after=after, before=before, staging=staging)
            done = await write(account.id, work, exclusive=True)
            if not done:
                break
            after = done[-1]
            cleared += len(done)
            advance(len(done))
    await write(account.id, partial(_note_progress, before=before), exclusive=True)
    return cleared


async def _note_progress(batch: Batch, before: datetime) -> None:
    marks = await MARKS.lookup(batch.db, batch.account_id, [RETENTION], by="key")
    if marks and marks[0].before == before:
        await batch.db.execute(
            "UPDATE account SET texts_erased_until = $2 WHERE id = $1", batch.account_id, before
        )


async def purge(staging: Staging, advance: Callable[[int], None] = lambda count: None) -> Purged:
    """Works in short transactions, and is safe beside writers and other purges."""
    now = datetime.now(UTC)
    purged = Purged()
    with outages():
        for account in await Account.all().only("id", "text_days", "texts_erased_until"):
            purged.events += await _purge_events(account.id, now - EVENT_AGE)
            purged.texts += await _purge_texts(account, now, staging, advance)
            while expired := await staging.expire(account.id, now, _TRACES):
                purged.staged += expired
                advance(expired)
    return purged
