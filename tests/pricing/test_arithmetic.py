"""Costs agree with what genai-prices works out itself."""

from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price
from genai_prices.data import providers
from hypothesis import given, settings
from hypothesis import strategies as st

from roundlog.db.pricing.spellings import OPEN_WEIGHTS
from tests.pricing.prices import DAY, price

counts = st.integers(0, 300_000) | st.sampled_from([0, 128_000, 200_000, 200_001, 272_001, 10**11])
times = st.datetimes(datetime(2024, 1, 1), datetime(2028, 1, 1), timezones=st.just(UTC))


models = [
    (provider.id, model) for provider in providers for model in provider.models if model.is_match(model.id)
]
dated_or_tiered = [
    pair for pair in models if isinstance(pair[1].prices, list) or "Tier" in repr(pair[1].prices)
]


PARTS = {  # ours, and the library's
    "cache_write_1h_tokens": ("cache_write_1h_tokens", 11),
    "reasoning_tokens": ("output_reasoning_tokens", 7),
    "input_audio_tokens": ("input_audio_tokens", 211),
    "cache_read_audio_tokens": ("cache_audio_read_tokens", 13),
    "output_audio_tokens": ("output_audio_tokens", 17),
    "input_image_tokens": ("input_image_tokens", 97),
    "cache_read_image_tokens": ("cache_image_read_tokens", 19),
    "output_image_tokens": ("output_image_tokens", 23),
    "web_searches": ("web_searches", 2),
    "file_searches": ("storage_searches", 3),
}


def compare(provider, model, at, uncached, output, read, written, parts=(), context=None):
    tokens = {
        "input_tokens": uncached + read + written,
        "output_tokens": output,
        "cache_read_tokens": read,
        "cache_write_tokens": written,
    }
    usage = Usage(**tokens, **dict(PARTS[name] for name in parts))
    listed = calc_price(
        usage, model.id, provider_id=provider, genai_request_timestamp=at, price_context=context
    )
    counts = {name: PARTS[name][1] for name in parts}
    tier = context and next(iter(context.values()))
    if ours := price(provider, model.id, at, tokens.values(), parts=counts, service_tier=tier):
        assert ours.usd == listed.total_price, (provider, model.id)
    else:
        is_elsewhere = provider == "openai" and OPEN_WEIGHTS.search(model.id)
        assert is_elsewhere or listed.total_price == 0, (provider, model.id)


@pytest.mark.slow
def test_every_listed_model_costs_what_genai_prices_says():
    for provider, model in models:
        compare(provider, model, datetime.fromisoformat(DAY), 1009, 101, 307, 53, PARTS)


def test_every_service_tier_costs_what_genai_prices_says():
    at = datetime.fromisoformat("2026-12-20T12:00Z")
    for provider, model in models:
        for variant in model.price_variants or ():
            if variant.when.keys() <= {"service_tier", "processing", "speed"}:
                compare(provider, model, at, 1009, 101, 307, 53, PARTS, variant.when)


@pytest.mark.slow
@settings(max_examples=400)
@given(st.sampled_from(dated_or_tiered), times, counts, counts, counts, counts)
def test_dates_and_tiers_agree_with_genai_prices(pair, at, uncached, output, read, written):
    compare(*pair, at, uncached, output, read, written)
