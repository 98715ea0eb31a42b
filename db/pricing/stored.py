"""A bill and its price on the row of an attempt. The usual bill fits into the columns that reads show."""

import msgspec
from msgspec.structs import replace

from ..enums import PriceSource
from ..models import Attempt
from .bills import NO_USAGE, Bill, Usage
from .pricer import Price

_TOTALS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "reasoning_tokens")
_NO_TOTALS = dict.fromkeys(_TOTALS, 0)
_NO_DETAILS = Bill()
_bills = msgspec.json.Decoder(Bill)


def put_bill(row: Attempt, bill: Bill) -> None:
    """The bill must be settled."""
    usage = bill.usage
    row.provider = bill.provider
    row.model = bill.model
    row.snapshot = bill.snapshot
    row.input_tokens = usage.input_tokens
    row.output_tokens = usage.output_tokens
    row.cache_read_tokens = usage.cache_read_tokens
    row.cache_write_tokens = usage.cache_write_tokens
    row.reasoning_tokens = usage.reasoning_tokens
    parts: Usage = replace(usage, **_NO_TOTALS)
    if parts == NO_USAGE:
        parts = NO_USAGE  # msgspec leaves a default out of the JSON only if it is the very same object
    details = replace(bill, provider=None, model=None, snapshot=None, usage=parts)
    if details != _NO_DETAILS:
        row.bill_details = msgspec.json.encode(details).decode()


def bill_of(row: Attempt) -> Bill:
    details = _bills.decode(row.bill_details) if row.bill_details else _NO_DETAILS
    usage = replace(details.usage, **{name: getattr(row, name) for name in _TOTALS})
    return replace(details, provider=row.provider, model=row.model, snapshot=row.snapshot, usage=usage)


def has_whole_bill(row: Attempt) -> bool:
    """0.1.0 kept the provider, the model and the totals only."""
    return row.bill_details != ""


def has_native_cost(row: Attempt) -> bool:
    """A record's `costUsd` goes before every price, which the cost on a span does not."""
    return row.price_source == PriceSource.SENDER and bill_of(row).stated_cost is None


def price_of(row: Attempt) -> Price | None:
    if row.cost_usd is None or row.price_source is None:
        return None
    return Price(row.cost_usd, PriceSource(row.price_source))


def put_price(row: Attempt, price: Price | None) -> None:
    row.cost_usd, row.price_source = price or (None, None)
    row.priced_attempt_count = int(price is not None)
    row.unpriced_attempt_count = int(price is None and bill_of(row).usage != NO_USAGE)
