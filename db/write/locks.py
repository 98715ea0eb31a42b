"""Advisory locks that last for one write transaction."""

from collections.abc import Iterable
from hashlib import blake2b

from ..models import Feedback, Job, Recorded, Round
from ..postgres.connection import Connection

Key = tuple[str, str]  # a kind, such as "round", and an id

MAX_LOCKS = 512  # PostgreSQL's lock table is small; past this, one lock on the account stands for all

_ACCOUNT: Key = ("account", "")
_SHARE_ACCOUNT_AND_LOCK = """
    SELECT pg_advisory_xact_lock_shared($1)
    UNION ALL SELECT pg_advisory_xact_lock(number) FROM unnest($2::bigint[]) AS number"""


class CollisionError(Exception):
    """Another writer changed a row first. The transaction starts again."""


class NeedsAccountError(Exception):
    """The transaction must be the account's only one, and starts again as that."""


def guards_of(row: Recorded) -> list[Key]:
    """The locks under which a stored row cannot change: those of its round and job, else its own."""
    keys = []
    for parent in row.table.parents:
        parent_id = getattr(row, parent.column)
        if parent_id and parent.kind in (Round.kind, Job.kind):
            keys.append((parent.kind, parent_id))
    if not keys and row.kind in (Round.kind, Job.kind, Feedback.kind):
        keys.append((row.kind, row.id))
    return keys  # the other kinds do not change, so their primary key guards them


class Locks:
    def __init__(self, db: Connection, account_id: int, *, exclusive: bool) -> None:
        self._db = db
        self._account_id = account_id
        self._wants_account = exclusive
        self._has_account = False
        self._held: set[Key] = set()

    def _number(self, kind: str, name: str) -> int:
        digest = blake2b(f"{self._account_id}:{kind}:{name}".encode(), digest_size=8).digest()
        return int.from_bytes(digest, signed=True)

    @property
    def has_account(self) -> bool:
        """Whether no other write to the account can run."""
        return self._has_account

    def holds(self, keys: Iterable[Key]) -> bool:
        return self._has_account or self._held.issuperset(keys)

    async def take(self, keys: Iterable[Key]) -> None:
        """Waits for the keys, in an order that is the same for every writer."""
        if self._has_account:
            return
        new = set(keys) - self._held
        too_many = len(self._held) + len(new) > MAX_LOCKS
        if too_many and self._held:
            raise NeedsAccountError  # two writers that both widened their locks would wait for each other
        if too_many or self._wants_account:
            await self._db.execute("SELECT pg_advisory_xact_lock($1)", self._number(*_ACCOUNT))
            self._has_account = True
        elif new or not self._held:
            self._held |= {_ACCOUNT, *new}
            numbers = sorted(self._number(*key) for key in new)
            await self._db.execute(_SHARE_ACCOUNT_AND_LOCK, self._number(*_ACCOUNT), numbers)
