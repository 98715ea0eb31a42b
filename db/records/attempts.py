"""An attempt: as a sender writes it, and as a priced row."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from decimal import Decimal

from msgspec import field
from msgspec.structs import astuple

from .. import models, pricing
from ..enums import FinishReason, PriceSource, Status
from ..models.tables import ATTEMPTS, changed
from ..money import MAX_COST_USD, rounded
from ..pricing import Bill, Price, Pricer
from ..pricing.stored import bill_of, has_whole_bill, price_of, put_bill, put_price
from ..times import Time, duration_ms
from ..write.cleaning import clean
from .values import HttpStatus, Name, Part, Tokens, check_over, settle_numbers, settle_times

_COST_PLACES = 30


# The fields are those of `pricing.Usage`, in its order. A record's digest tells 0 from no count.
class Usage(Part):
    """Input includes cache reads and writes, and output includes reasoning.

    One-hour writes are a part of the cache writes. Audio and image tokens are parts of their totals.
    """

    input_tokens: Tokens | None = None
    output_tokens: Tokens | None = None
    cache_read_tokens: Tokens | None = None
    cache_write_tokens: Tokens | None = None
    reasoning_tokens: Tokens | None = None
    cache_write_1h_tokens: Tokens | None = field(default=None, name="cacheWrite1hTokens")
    input_audio_tokens: Tokens | None = None
    cache_read_audio_tokens: Tokens | None = None
    output_audio_tokens: Tokens | None = None
    input_image_tokens: Tokens | None = None
    cache_read_image_tokens: Tokens | None = None
    output_image_tokens: Tokens | None = None
    web_searches: Tokens | None = None
    file_searches: Tokens | None = None

    def __post_init__(self) -> None:
        if float in map(type, astuple(self)):
            settle_numbers(self, *self.__struct_fields__)


class Attempt(Part):
    """One request to a model. Each retry and each fallback is another attempt."""

    status: Status
    started_at: Time
    ended_at: Time
    provider: Name | None = None
    model: Name | None = None
    http_status: HttpStatus | None = None
    error_text: str | None = None
    cost_usd: Decimal | None = None
    usage: Usage | None = None
    response_model: Name | None = None
    server_address: Name | None = None
    service_tier: Name | None = None
    finish_reason: FinishReason | None = None
    first_token_ms: Tokens | None = None  # it has the bounds of a count

    def __post_init__(self) -> None:
        settle_times(self, "started_at", "ended_at")
        check_over(self.status)
        settle_numbers(self, "http_status", "first_token_ms")
        if self.cost_usd is not None:
            if not (self.cost_usd.is_finite() and 0 <= self.cost_usd <= MAX_COST_USD):
                raise ValueError(f"`costUsd` must be between 0 and {MAX_COST_USD}")
            self.cost_usd = rounded(self.cost_usd.copy_abs(), _COST_PLACES)


def priced_attempt(
    pricer: Pricer,
    bill: Bill,
    *,
    account_id: int,
    status: Status,
    started_at: datetime,
    ended_at: datetime,
    http_status: int | None = None,
    error_text: str | None = None,
    finish_reason: FinishReason | None = None,
    first_token_ms: int | None = None,
) -> models.Attempt:
    """A clean, priced attempt that `call_row` has yet to join to its call."""
    row = ATTEMPTS.row(
        account_id=account_id,
        started_at=started_at,
        ended_at=ended_at,
        duration_ms=duration_ms(started_at, ended_at),
        status=status,
        http_status=http_status,
        error_text=error_text,
        finish_reason=finish_reason,
        first_token_ms=first_token_ms,
    )
    bill = pricer.settle(bill, started_at)
    put_bill(row, bill)
    put_price(row, pricer.price(bill, started_at))
    return clean(row)


def attempt_row(account_id: int, pricer: Pricer, record: Attempt) -> models.Attempt:
    bill = Bill(
        record.provider,
        record.model,
        snapshot=record.response_model,
        server_address=record.server_address,
        service_tier=record.service_tier,
    )
    if record.usage:
        bill.usage = pricing.Usage(*[count or 0 for count in astuple(record.usage)])
    row = priced_attempt(
        pricer,
        bill,
        account_id=account_id,
        status=record.status,
        started_at=record.started_at,
        ended_at=record.ended_at,
        http_status=record.http_status,
        error_text=record.error_text,
        finish_reason=record.finish_reason,
        first_token_ms=record.first_token_ms,
    )
    if record.cost_usd is not None:
        put_price(row, Price(record.cost_usd, PriceSource.SENDER))
    return row


def _has_same_bill(attempt: models.Attempt, stored: models.Attempt) -> bool:
    if has_whole_bill(stored):
        return bill_of(attempt) == bill_of(stored)
    return bill_of(changed(attempt, snapshot=None, bill_details=None)) == bill_of(stored)


def keep_prices(attempts: Iterable[models.Attempt], stored: Sequence[models.Attempt]) -> None:
    """For a call that is built again: an attempt whose bill is the same keeps the price that it has.

    So a late or resent span neither applies a newer price nor undoes a repricing.
    """
    for attempt in attempts:
        for old in stored:
            if old.input_tokens == attempt.input_tokens and _has_same_bill(attempt, old):
                put_price(attempt, price_of(old))
                break
