"""An account's own prices, and their rank."""

from decimal import Decimal

import pytest

from roundlog.db.enums import PriceSource
from roundlog.db.errors import InputError
from roundlog.db.pricing import parse_prices
from tests.pricing.prices import DAY, price

OWN = """
[[price]]
provider = "self-hosted"
model = "support-8b"
from = 2026-07-01
input = 0.10
output = 0.30

[[price]]
provider = "self-hosted"
model = "support-8b"
from = 2026-01-01
input = 0.20
output = 0.60
cache_read = 0.02

[[price]]
provider = "openai"
model = "gpt-4o"
from = 2026-01-01
input = 1
output = 2

[[price]]
model = "anywhere"
from = "2026-01-01"
input = "0"
output = 0
"""
OWN_IN_DETAIL = """
[[price]]
model = "claude-sonnet-4-5"
from = 2026-01-01
input = 1
output = 2
cache_write = 3
input_audio = 5
output_image = 7

[[price]]
model = "claude-sonnet-4-5"
service_tier = "Batch"
from = 2026-01-01
input = 0.5
output = 1
cache_write_1h = 4
web_search = 0

[[price]]
provider = "groq"
model = "llama"
from = 2026-01-01
input = 9
output = 0
"""


@pytest.mark.parametrize(
    ("provider", "model", "at", "cost", "source"),
    [
        ("self-hosted", "support-8b", "2026-01-01T00:00Z", "0.000188", "ACCOUNT"),
        ("self-hosted", "support-8b", "2026-07-01T01:59+02:00", "0.000188", "ACCOUNT"),
        ("Self-Hosted", "Support-8B", "2026-07-01T00:00Z", "0.00013", "ACCOUNT"),
        ("openai.responses", "gpt-4o-2024-08-06", DAY, "0.0012", "ACCOUNT"),
        (None, "openai/gpt-4o", DAY, "0.0012", "ACCOUNT"),
        ("openai", "gpt-4o", "2025-12-31T23:59Z", "0.003", "LIST"),
        ("azure", "gpt-4o", DAY, "0.003", "LIST"),
        ("openai", "gpt-4o-mini", DAY, "0.00018", "LIST"),
        ("vllm", "anywhere", DAY, "0", "ACCOUNT"),
    ],
)
def test_own_prices_come_first(provider, model, at, cost, source):
    saved_on_windows = "\ufeff" + OWN.replace("\n", "\r\n")
    assert price(provider, model, at, (1000, 100, 400, 100), saved_on_windows) == (Decimal(cost), source)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("input = 0.20", "input = 0,20", "line 13"),
        ("input = 0.20", 'input = "$0.20"', "Price 2: `input` must be US dollars"),
        ("input = 0.20", "input = -1", "Price 2: `input`"),
        ("input = 0.20", "input = nan", "Price 2: `input`"),
        ("input = 0.20", "input = true", "Price 2: `input`"),
        ("input = 0.20", "input = 1e-999", "Price 2: `input`"),
        ("output = 0.60", "", "Price 2: `output` is missing"),
        ("cache_read", "cached", "Price 2: unknown key `cached`"),
        ("2026-07-01", '"01/07/2026"', "Price 1: `from` must be a date"),
        ("2026-07-01", "2026-07-01T12:00:00Z", "Price 1: `from` must be a date"),
        ("2026-07-01", "2026-01-01", "Price 2 has the same provider, model and `from` as price 1"),
        ('"gpt-4o"', '""', "Price 3: `model`"),
    ],
)
def test_a_mistake_is_named(old, new, message):
    with pytest.raises(InputError) as error:
        parse_prices(OWN.replace(old, new))
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("model", "stated", "is_reliable", "cost", "source"),
    [
        ("gpt-4o", "0.5", True, "0.0012", "ACCOUNT"),
        ("gpt-5", "0.5", True, "0.5", "SENDER"),
        ("gpt-5", "0.5", False, "0.00225", "LIST"),
        ("gpt-5", "0.0022500000000000003", True, "0.00225", "LIST"),
        ("gpt-5", "0", True, "0.00225", "LIST"),
        ("gpt-5", "NaN", True, "0.00225", "LIST"),
        ("gpt-5", "-1", True, "0.00225", "LIST"),
        ("gpt-5", "1e300", True, "0.00225", "LIST"),
        ("alias", "0.30000000000000004", False, "0.3", "SENDER"),
        ("alias", "0", True, None, None),
    ],
)
def test_the_rank_of_a_cost_on_a_span(model, stated, is_reliable, cost, source):
    found = price("openai", model, own=OWN, stated_cost=Decimal(stated), stated_cost_is_reliable=is_reliable)
    assert found == (cost and (Decimal(cost), source))


@pytest.mark.parametrize(
    ("tier", "parts", "cost"),
    [
        (None, {}, "0.0016"),
        ("flex", {}, "0.0016"),
        (None, {"cache_write_1h_tokens": 100}, "0.0016"),
        (None, {"input_audio_tokens": 100, "output_image_tokens": 10}, "0.00205"),
        (None, {"web_searches": 1}, "0.0116"),
        ("batch", {"cache_write_1h_tokens": 100, "web_searches": 1}, "0.00095"),
    ],
)
def test_own_prices_state_the_same_rates(tier, parts, cost):
    tokens = (1000, 100, 0, 200)
    found = price(
        "anthropic", "claude-sonnet-4-5", DAY, tokens, OWN_IN_DETAIL, parts=parts, service_tier=tier
    )
    assert found == (Decimal(cost), PriceSource.ACCOUNT)


def test_an_own_price_holds_for_the_provider_at_the_address():
    assert price("openai", "llama", own=OWN_IN_DETAIL, server_address="api.groq.com").usd == Decimal("0.009")
