"""An account's own prices: the file, and finding a model in it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from typing import NamedTuple

from ..errors import InputError
from ..tomlfile import Table, read_toml, sections, text_of
from . import spellings
from .bills import Bill, names_to_try
from .rates import Rates

_PER_THOUSAND = ("web_search", "file_search", "request")
_KEYS = ("provider", "model", "service_tier", "from", *Rates._fields)
_MAX_RATE = 1_000_000
_MAX_PLACES = 18


class _Subject(NamedTuple):
    """What a price is for. With no provider it holds at any, and with no service tier on any."""

    provider: str | None
    model: str
    service_tier: str | None


class OwnPrice(NamedTuple):
    """Holds from a UTC day on."""

    subject: _Subject
    start: date
    stated: Mapping[str, Decimal]
    rates: Rates


def _rate(table: Table, key: str, place: str) -> Decimal:
    with suppress(InvalidOperation):
        rate = Decimal(str(table[key]))
        if 0 <= rate <= _MAX_RATE and rate == round(rate, _MAX_PLACES):
            return abs(rate)  # -0 becomes 0
    unit = "thousand" if key in _PER_THOUSAND else "million tokens"
    raise InputError(
        f"{place}: `{key}` must be US dollars per {unit}, such as 0.25: "
        f"from 0 to {_MAX_RATE}, with {_MAX_PLACES} decimal places at most."
    )


def _start(value: object, place: str) -> date:
    try:
        return date.fromisoformat(str(value))
    except ValueError:
        raise InputError(f"{place}: `from` must be a date with no time, such as 2026-01-31.") from None


def _subject(table: Table, place: str) -> _Subject:
    provider = tier = None
    if "provider" in table:
        provider = spellings.provider_id(text_of(table, "provider", place))
    if "service_tier" in table:
        tier = spellings.service_tier(text_of(table, "service_tier", place))
        if tier is None:
            raise InputError(
                f'{place}: `service_tier` must be one word, such as "flex". The standard tier needs none.'
            )
    return _Subject(provider, text_of(table, "model", place).strip().lower(), tier)


def _price(table: Table, place: str) -> OwnPrice:
    for key in ("model", "from", "input", "output"):
        if key not in table:
            raise InputError(f"{place}: `{key}` is missing.")
    stated = {key: _rate(table, key, place) for key in Rates._fields if key in table}
    return OwnPrice(_subject(table, place), _start(table["from"], place), stated, Rates.of(stated))


def parse_prices(toml_text: str) -> list[OwnPrice]:
    """An empty text has no prices. A mistake raises InputError, which names its place."""
    prices = []
    places: dict[tuple[_Subject, date], str] = {}
    for place, table in sections(read_toml(toml_text, ("price",)), "price", _KEYS):
        price = _price(table, place)
        first_place = places.setdefault((price.subject, price.start), place)
        if first_place != place:
            raise InputError(f"{place} has the same provider, model and `from` as {first_place.lower()}.")
        prices.append(price)
    return prices


def _spellings(sent_provider: str, sent_model: str) -> list[tuple[str, str]]:
    """The providers and models that a price may be written for, closest first."""
    provider, model = spellings.provider_id(sent_provider), spellings.model_name(sent_model)
    names = [(provider, sent_model.strip().lower()), (provider, model)]
    prefixed = spellings.split_prefix(model)
    if prefixed and provider in ("", prefixed[0]):
        names.append(prefixed)
    return names + [(provider, spellings.undated(model)) for provider, model in names]


class OwnPrices:
    def __init__(self, prices: Sequence[OwnPrice]) -> None:
        self._by_subject: dict[_Subject, list[OwnPrice]] = {}
        for price in sorted(prices, key=lambda price: price.start, reverse=True):
            self._by_subject.setdefault(price.subject, []).append(price)
        self._matching = lru_cache(maxsize=256)(self._match)

    def find(self, bill: Bill, day: date) -> OwnPrice | None:
        prices = self._matching(bill.served_by, bill.provider, bill.snapshot, bill.model, bill.service_tier)
        for price in prices:
            if price.start <= day:
                return price
        return None

    def _match(
        self,
        served_by: str | None,
        provider: str | None,
        snapshot: str | None,
        model: str | None,
        tier: str | None,
    ) -> list[OwnPrice]:
        """The closest match first, and of those the newest."""
        names: list[tuple[str | None, str]] = []
        for provider_name, model_name in names_to_try(served_by, provider, snapshot, model):
            names += _spellings(provider_name, model_name)
        names += [(None, model_name) for _, model_name in names]
        prices = []
        for name in dict.fromkeys(names):
            for service_tier in dict.fromkeys((tier, None)):
                prices += self._by_subject.get(_Subject(*name, service_tier), [])
        return prices
