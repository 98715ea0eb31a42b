"""A model in the list of genai-prices, and its rates for one request."""

from datetime import datetime
from decimal import Decimal

lazy from genai_prices.types import ModelInfo, ModelPrice, TieredPrices

from .rates import Rates

_RATE_NAMES = {
    "input_mtok": "input",
    "output_mtok": "output",
    "cache_read_mtok": "cache_read",
    "cache_write_mtok": "cache_write",
    "cache_write_1h_mtok": "cache_write_1h",
    "output_reasoning_mtok": "reasoning",
    "input_audio_mtok": "input_audio",
    "cache_audio_read_mtok": "cache_read_audio",
    "output_audio_mtok": "output_audio",
    "input_image_mtok": "input_image",
    "cache_image_read_mtok": "cache_read_image",
    "output_image_mtok": "output_image",
    "web_searches_kcount": "web_search",
    "storage_searches_kcount": "file_search",
    "requests_kcount": "request",
}
# Where the list looks for a service tier: flex and priority, batch, and Anthropic's fast mode.
_TIER_KEYS = ("service_tier", "processing", "speed")


def _rate(price: Decimal | TieredPrices, input_tokens: int) -> Decimal:
    """Past a threshold of input, all tokens pay the higher rate."""
    if isinstance(price, Decimal):
        return price
    for tier in reversed(price.tiers):
        if input_tokens > tier.start:
            return tier.price
    return price.base


def _rates(prices: ModelPrice, input_tokens: int) -> Rates | None:
    """None for a model that is priced by other units, such as minutes or pages."""
    listed = vars(prices)
    if listed and listed.keys().isdisjoint(("input_mtok", "output_mtok", "requests_kcount")):
        return None
    stated = {}
    for key, price in listed.items():
        if price is not None and key in _RATE_NAMES:
            stated[_RATE_NAMES[key]] = _rate(price, input_tokens)
    return Rates.of(stated)


class ListedModel:
    def __init__(self, info: ModelInfo, *, is_resold: bool) -> None:
        self._info = info
        self._is_resold = is_resold  # the entry is its maker's, whose service tiers do not hold here
        self._constant_rates = None
        prices = info.prices
        if not isinstance(prices, list) and all(isinstance(p, Decimal) for p in vars(prices).values()):
            self._constant_rates = _rates(prices, 0)

    def rates(self, at: datetime, input_tokens: int, service_tier: str | None) -> Rates | None:
        if service_tier and not self._is_resold:
            return _rates(self._info.get_prices(at, dict.fromkeys(_TIER_KEYS, service_tier)), input_tokens)
        return self._constant_rates or _rates(self._info.get_prices(at), input_tokens)
