"""Reads and checks a copy of the file that genai-prices publishes."""

import json
import re
from decimal import Decimal

lazy from genai_prices.types import (
    ModelInfo,
    Provider,
    TieredPrices,
    _providers_from_raw,  # the library's public way in is a download
)

from ..errors import InputError

_MAX_RATE = 10**9


def read_providers(data: bytes) -> list[Provider]:
    try:
        document = json.loads(data, parse_float=Decimal)
        providers = document["providers"] if isinstance(document, dict) else document
        # Extractors read API responses, and warn about units that this version does not know.
        return _providers_from_raw([{**provider, "extractors": None} for provider in providers])
    except (ValueError, TypeError, KeyError, RecursionError, StopIteration, AssertionError) as error:
        reason = " ".join(str(error).splitlines()[:3])[:200]
        raise InputError(f"This is not a price list in the JSON format of genai-prices: {reason}.") from None


def _check_match(clause: object) -> None:
    re.compile(getattr(clause, "regex", ""))
    for part in [*getattr(clause, "or_", []), *getattr(clause, "and_", [])]:
        _check_match(part)


def _all_rates(price: Decimal | TieredPrices) -> list[Decimal]:
    if isinstance(price, Decimal):
        return [price]
    return [price.base, *(tier.price for tier in price.tiers)]


def _check_prices(model: ModelInfo) -> None:
    periods = [entry.prices for entry in model.prices] if isinstance(model.prices, list) else [model.prices]
    if not periods:
        raise ValueError(f"{model.id} has no prices")
    variants = [variant.prices for variant in model.price_variants or ()]
    for prices in periods + variants:
        for price in filter(None, vars(prices).values()):
            if not all(0 <= rate < _MAX_RATE for rate in _all_rates(price)):
                raise ValueError(f"{model.id} has an impossible price")


def check_provider(provider: Provider) -> None:
    """Raises InputError for what would otherwise fail once a request is priced."""
    try:
        re.compile(provider.api_pattern)
        _check_match(provider.model_match)
        for model in provider.models:
            _check_match(model.match)
            _check_prices(model)
    except (ValueError, re.error) as error:
        raise InputError(f"The list's entry for {provider.id} is not valid: {error}.") from None
