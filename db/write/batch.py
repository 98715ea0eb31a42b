"""The one transaction through which every record is written, changed, erased or deleted."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from operator import attrgetter
from typing import Any

import asyncpg
from tortoise.transactions import in_transaction

from ..errors import WriteFailedError
from ..models import Attempt, Call, Feedback, Recorded, ToolRun
from ..models.tables import ATTEMPTS, Table, changed
from ..postgres.connection import Connection, Pool, outages, unavailable
from . import context, positions, ratings, retries, rollups, search_index, shared_texts, totals
from .blanking import Blanking
from .changes import Attempts, ChangeSet
from .locks import CollisionError, Key, Locks, NeedsAccountError, guards_of

_TRIES = 5
_TRIES_BESIDE_OTHERS = 2  # after these, a write waits until it has the account to itself
_COLLISIONS = (
    CollisionError,
    asyncpg.UniqueViolationError,
    asyncpg.DeadlockDetectedError,
    asyncpg.InternalServerError,  # how Citus reports any failure of a COPY on a node, a duplicate key too
)


class Batch:
    """Collects changes to one account's rows, and saves them with all that follows from them.

    Lock first, then load, then put or drop. Never change a loaded row: put a `changed` copy.
    """

    def __init__(self, db: Connection, account_id: int, locks: Locks) -> None:
        self.db = db
        self.account_id = account_id
        self._changes = ChangeSet(db, account_id, locks)
        self._new_attempts: dict[str, Sequence[Attempt]] = {}
        self._deleted: set[Key] = set()
        self._locked_rows: set[Key] = set()

    async def lock(self, keys: Iterable[Key]) -> None:
        """Name all keys in one call where possible: a second call can deadlock, which costs a retry."""
        await self._changes.locks.take(keys)

    def require_account(self) -> None:
        """Starts the transaction again as the account's only one, unless it is that."""
        if not self._changes.locks.has_account:
            raise NeedsAccountError

    async def lock_rows(self, rows: Collection[Any], more: Iterable[Key] = ()) -> None:
        """Takes all that writing these rows needs, and `more`, in one step."""
        keys = list(more)
        new_ratings = []
        for row in rows:
            keys += guards_of(row)
            if row.kind == ToolRun.kind:
                keys += retries.keys_to_lock(row)
            elif row.kind == Feedback.kind and not self._is_linked(row):
                new_ratings.append(row)
        if new_ratings:
            arriving = {row.id for row in rows if row.kind == Call.kind}
            keys += await ratings.keys_to_lock(self._changes, new_ratings, arriving)
            self._locked_rows.update((row.kind, row.id) for row in new_ratings)
        await self.lock(keys)

    def _is_linked(self, rating: Feedback) -> bool:
        """Whether it is a stored rating's copy, or has its locks already."""
        return (
            bool(rating.rated_call_id or rating.rated_round_id)
            or (rating.kind, rating.id) in self._locked_rows
        )

    async def load[Row: Recorded](self, table: Table[Row], ids: Iterable[str]) -> dict[str, Row]:
        """Those of the rows that exist, with this batch's changes."""
        changes = self._changes.by_kind[table.model.kind]
        ids = list(ids)
        await changes.fetch(ids)
        return {row.id: row for row in map(changes.get, ids) if row}

    def put(self, row: Recorded, attempts: Sequence[Attempt] = ()) -> None:
        """Adds or replaces a clean row. A call without attempts keeps those that it has."""
        copy = changed(row)  # `work` may run again with the same row
        self._changes.by_kind[row.kind].wanted[row.id] = copy
        if attempts:
            self._new_attempts[row.id] = attempts

    def drop(self, table: Table[Any], id: str) -> None:
        """Removes a row that a trace made."""
        self._changes.by_kind[table.model.kind].wanted[id] = None

    def delete(self, row: Recorded) -> None:
        """Removes a row, whatever made it."""
        self.drop(row.table, row.id)
        self._deleted.add((row.kind, row.id))

    def clear(self, row: Recorded) -> None:
        """Takes the texts of a row that is past the account's retention, and the team's notes on it."""
        self.put(row)
        self._changes.cleared.add((row.kind, row.id))

    def erase(self, row: Recorded, people: Iterable[str] = ()) -> None:
        """Takes the texts of the row and its parts for good. `people` are ids that no name may keep."""
        self.clear(changed(row, erased=True))
        self._changes.people.update(people)

    def _keep_native_rows(self) -> None:
        """A trace never replaces or removes what a native record said."""
        for kind, changes in self._changes.by_kind.items():
            for id, row in list(changes.wanted.items()):
                old = changes.stored[id]
                if old is None or old.digest is None or (kind, id) in self._deleted:
                    continue
                if row is None or row.digest is None:
                    del changes.wanted[id]

    async def _load_attempts(self) -> None:
        calls = self._changes.calls
        stored: defaultdict[str, list[Attempt]] = defaultdict(list)
        known = [id for id in calls.wanted if calls.stored[id]]
        found = await ATTEMPTS.lookup(self.db, self.account_id, known, by="call_id")
        for attempt in sorted(found, key=attrgetter("number")):
            stored[attempt.call_id].append(attempt)
        for id, call in calls.wanted.items():
            after = list(self._new_attempts.get(id, stored[id])) if call else []
            self._changes.attempts[id] = Attempts(stored[id], after)

    async def _save_attempts(self) -> None:
        replaced = []
        added: list[Attempt] = []
        for call_id, attempts in sorted(self._changes.attempts.items()):
            if attempts.before == attempts.after:
                continue
            added += attempts.after
            if attempts.before:
                replaced.append(call_id)
        await ATTEMPTS.delete(self.db, self.account_id, replaced, by="call_id")
        await ATTEMPTS.insert(self.db, added)

    async def _flush(self) -> None:
        changes = self._changes
        tables = changes.by_kind.values()
        if not any(table.wanted for table in tables):
            return
        await self.lock_rows([row for table in tables for row in table.rows()])
        for table in tables:
            await table.fetch(table.wanted)
        self._keep_native_rows()
        self._new_attempts = {id: new for id, new in self._new_attempts.items() if id in changes.calls.wanted}
        for table in tables:
            await table.guard()

        # Each step may bring in more rows, which the later steps then see.
        blanking = Blanking(changes)
        await ratings.follow_calls(changes)
        await blanking.load()
        await blanking.blank_all()
        await retries.update(changes)
        await totals.update_rounds(changes)
        await blanking.blank(changes.rounds)  # those that calls made
        await totals.update_jobs(changes)
        await context.copy_to_calls_and_tool_runs(changes)
        await ratings.follow_rounds(changes)
        await context.copy_to_ratings(changes)
        await self._load_attempts()
        blanking.blank_attempts()

        await search_index.update(changes)
        await rollups.update(changes)
        await blanking.save()
        await self._save_attempts()
        await shared_texts.update(changes)
        for table in tables:
            await table.save()
        await positions.update(changes)


async def write[Result](
    account_id: int, work: Callable[[Batch], Awaitable[Result]], *, exclusive: bool = False
) -> Result:
    """Runs `work` and commits. After a collision with another writer, `work` runs again from the start.

    With `exclusive`, no other write to the account runs at the same time.
    """
    collision: Exception = CollisionError()
    for tries in range(_TRIES):
        exclusive = exclusive or tries >= _TRIES_BESIDE_OTHERS
        with outages():
            try:
                return await _transaction(account_id, work, exclusive=exclusive)
            except NeedsAccountError:
                exclusive = True
            except _COLLISIONS as error:
                collision = error
    raise WriteFailedError(*unavailable(collision).args) from collision


async def _transaction[Result](
    account_id: int, work: Callable[[Batch], Awaitable[Result]], *, exclusive: bool
) -> Result:
    async with in_transaction(Pool.WRITE.value) as tortoise, tortoise.acquire_connection() as db:
        batch = Batch(db, account_id, Locks(db, account_id, exclusive=exclusive))
        if exclusive:
            await batch.lock(())
        result = await work(batch)
        await batch._flush()
    return result
