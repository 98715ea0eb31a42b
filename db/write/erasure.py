"""Removes a person's texts and ids on request. Counts and costs stay, and a resent record stays blank."""

from collections import Counter
from collections.abc import Callable, Collection
from functools import partial

from ..models import Round
from .batch import Batch, write
from .blanking import leave_marks
from .locks import Key
from .reach import Reach, load
from .staged import Staging

STAGED = "staged"


async def _erase_some(batch: Batch, keys: list[Key], reach: Reach, staging: Staging) -> int:
    rows = await load(batch, keys)
    people = _people_of(rows, reach)
    for row in rows:
        batch.erase(row, people)
    staged = await staging.erase(batch, keys, people)
    has_rows = len(reach.absent) < reach.size
    if staged or has_rows:  # a mistyped id leaves no mark
        absent = [f"{kind}:{id}" for kind, id in reach.absent.intersection(keys)]
        await leave_marks(batch.db, batch.account_id, absent)
    return staged


def _people_of(rows: Collection[Round], reach: Reach) -> set[str]:
    conversations = {row.conversation_id for row in rows if row.kind == Round.kind and row.conversation_id}
    return reach.named | conversations


async def erase(
    account_id: int, reach: Reach, staging: Staging, advance: Callable[[int], None]
) -> Counter[str]:
    """Works in short transactions. Returns the counts by record type; none if there was nothing."""
    counts = reach.counts()
    for keys in reach.batches():
        work = partial(_erase_some, keys=keys, reach=reach, staging=staging)
        counts[STAGED] += await write(account_id, work, exclusive=True)
        advance(len(keys))
    return +counts  # without the zeros
