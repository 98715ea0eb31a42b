"""Prices stored attempts again, each at the rates of its own day."""

from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Collection
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import partial
from operator import attrgetter

from ..enums import PriceSource
from ..models import Attempt
from ..models.tables import ATTEMPTS, CALLS, changed
from ..money import EXACT
from ..postgres.connection import Pool, client, outages
from ..pricing import Pricer
from ..pricing.stored import bill_of, has_native_cost, has_whole_bill, price_of, put_price
from .batch import Batch, write
from .totals import add_usage

_PAGE = 2000  # attempts that are read at once
_BATCH = 100  # calls in one transaction

_WITHOUT_TEXT = ATTEMPTS.selection(frozenset(ATTEMPTS.columns) - {"error_text"})
_NEXT_PAGE = f"""
    SELECT {_WITHOUT_TEXT} FROM attempt
    WHERE account_id = $1 AND account_id > 0 AND started_at >= $2
        AND (started_at, call_id, number) > ($2, $3, $4)
    ORDER BY attempt.started_at, attempt.call_id, attempt.number LIMIT {_PAGE}"""


@dataclass
class Difference:
    """Of the attempts at one model whose price changes. An unknown cost counts as 0."""

    attempts: int = 0
    usd_before: Decimal = Decimal(0)
    usd_after: Decimal = Decimal(0)
    left_unpriced: int = 0

    def add(self, before: Attempt, after: Attempt) -> None:
        self.attempts += 1
        self.usd_before = EXACT.add(self.usd_before, before.cost_usd or 0)
        self.usd_after = EXACT.add(self.usd_after, after.cost_usd or 0)
        self.left_unpriced += after.unpriced_attempt_count


Differences = dict[tuple[str, str], Difference]  # by provider and model


def _repriced(attempt: Attempt, pricer: Pricer) -> Attempt | None:
    """A copy with another price, or None if the price stays."""
    if has_native_cost(attempt):
        return None
    price = pricer.price(bill_of(attempt), attempt.started_at)
    if price == price_of(attempt):
        return None
    stays_on_list = price is not None and price.source == attempt.price_source == PriceSource.LIST
    if stays_on_list and not has_whole_bill(attempt):
        return None  # it may have had the price of a snapshot, which is not on the row
    copy = changed(attempt)
    put_price(copy, price)
    return copy


async def _pages(account_id: int, start: datetime) -> AsyncIterator[list[Attempt]]:
    position = start, "", 0
    while True:
        with outages():
            async with client(Pool.WRITE).acquire_connection() as db:
                page = ATTEMPTS.rows(await db.fetch(_NEXT_PAGE, account_id, *position))
        if not page:
            return
        yield page
        position = page[-1].started_at, page[-1].call_id, page[-1].number


async def _reprice_calls(pricer: Pricer, start: datetime, call_ids: Collection[str], batch: Batch) -> None:
    """Reads the attempts once more, since a trace may have changed them."""
    calls = await batch.load(CALLS, call_ids)
    attempts: defaultdict[str, list[Attempt]] = defaultdict(list)
    for stored in await ATTEMPTS.lookup(batch.db, batch.account_id, call_ids, by="call_id"):
        repriced = _repriced(stored, pricer) if stored.started_at >= start else None
        attempts[stored.call_id].append(repriced or stored)
        if repriced:
            call = changed(calls[stored.call_id])
            add_usage(call, stored, -1)
            add_usage(call, repriced)
            calls[call.id] = call
    for call in calls.values():
        batch.put(call, sorted(attempts[call.id], key=attrgetter("number")))


async def _save(account_id: int, pricer: Pricer, start: datetime, call_ids: list[str]) -> None:
    for first in range(0, len(call_ids), _BATCH):
        work = partial(_reprice_calls, pricer, start, call_ids[first : first + _BATCH])
        await write(account_id, work, exclusive=True)  # a call outside any round has no lock of its own


async def reprice(
    account_id: int, pricer: Pricer, start: datetime, *, save: bool, reached: Callable[[datetime], None]
) -> Differences:
    """For the attempts from `start` on. Saves in short transactions, and can be stopped and run again."""
    differences: Differences = defaultdict(Difference)
    async for page in _pages(account_id, start):
        changing = set()
        for attempt in page:
            if repriced := _repriced(attempt, pricer):
                differences[attempt.provider or "", attempt.model or ""].add(attempt, repriced)
                changing.add(attempt.call_id)
        if save:
            await _save(account_id, pricer, start, sorted(changing))
        reached(page[-1].started_at)
    return differences
