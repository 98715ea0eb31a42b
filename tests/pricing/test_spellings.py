"""Finding a request's price in the public list."""

from datetime import datetime
from decimal import Decimal

import pytest
from genai_prices import Usage, calc_price

from roundlog.db.enums import PriceSource
from tests.pricing.prices import DAY, price

LATE = "2026-11-03T09:15Z"


@pytest.mark.parametrize(
    ("provider", "model", "listed_provider", "listed_model"),
    [
        ("OpenAI", " GPT-4o ", "openai", "gpt-4o"),
        ("openai.responses", "gpt-4o-2024-08-06", "openai", "gpt-4o"),
        ("openai", "openai/gpt-4o", "openai", "gpt-4o"),
        (None, "openai/gpt-4o", "openai", "gpt-4o"),
        (None, "openai:gpt-4o", "openai", "gpt-4o"),
        (None, "gpt-4o", "openai", "gpt-4o"),
        ("litellm", "gemini/gemini-2.5-pro", "google", "gemini-2.5-pro"),
        ("strands-agents", "claude-sonnet-4-5", "anthropic", "claude-sonnet-4-5"),
        ("anthropic.messages", "claude-sonnet-4-5-20250929", "anthropic", "claude-sonnet-4-5"),
        ("openai", "claude-sonnet-4-5", "anthropic", "claude-sonnet-4-5"),
        ("x_ai", "grok-3", "x-ai", "grok-3"),
        ("xai.chat", "grok-3", "x-ai", "grok-3"),
        ("gcp.gen_ai", "models/gemini-2.5-pro", "google", "gemini-2.5-pro"),
        ("gcp.vertex_ai", "publishers/google/models/gemini-2.5-pro", "google", "gemini-2.5-pro"),
        ("google.generative-ai", "gemini-2.5-pro", "google", "gemini-2.5-pro"),
        (None, "models/gemini-2.5-pro", "google", "gemini-2.5-pro"),
        ("azure.ai.openai", "gpt-4o", "azure", "gpt-4o"),
        ("azure.ai.inference", "phi-4", "azure", "phi-4"),
        ("aws.bedrock", "us.amazon.nova-pro-v1:0", "aws", "amazon.nova-pro-v1:0"),
        (None, "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "aws", "claude-sonnet-4-5-20250929"),
        ("mistral_ai", "mistral-large-latest", "mistral", "mistral-large-latest"),
        ("groq", "openai/gpt-oss-120b", "groq", "openai/gpt-oss-120b"),
        (None, "openrouter/openai/gpt-4o", "openrouter", "openai/gpt-4o"),
    ],
)
def test_spellings(provider, model, listed_provider, listed_model):
    listed = calc_price(
        Usage(input_tokens=1000, output_tokens=100),
        listed_model,
        provider_id=listed_provider,
        genai_request_timestamp=datetime.fromisoformat(DAY),
    )
    assert price(provider, model) == (listed.total_price, PriceSource.LIST)


@pytest.mark.parametrize(
    ("provider", "model"),
    [
        ("self-hosted", "gpt-4o"),
        ("openai-compatible", "gpt-4o"),
        ("ollama", "deepseek-r1"),
        ("vllm", "openai/gpt-oss-120b"),
        ("openai", "openai/gpt-oss-120b"),
        (None, "gpt-oss-120b"),
        (None, "ollama/deepseek-r1"),
        (None, "deepseek-r1:8b"),
        (None, "fallback:gpt-4o,claude-sonnet-4-5"),
        ("openai", "whisper-1"),
        ("openai", None),
        ("", "/"),
    ],
)
def test_no_price_is_guessed(provider, model):
    assert price(provider, model) is None


@pytest.mark.parametrize(
    ("provider", "model", "more", "cost"),
    [
        ("openai", "gpt-5", {"service_tier": " FLEX"}, "0.001125"),
        ("openai", "gpt-5", {"service_tier": "priority"}, "0.0045"),
        ("openai", "gpt-5", {"service_tier": "batch"}, "0.001125"),
        ("openai", "gpt-5", {"service_tier": "default"}, "0.00225"),
        ("openai", "gpt-5", {"service_tier": "no such tier"}, "0.00225"),
        ("azure", "gpt-5", {"service_tier": "flex"}, "0.00225"),
        ("openai", "gpt-4o", {"snapshot": "gpt-4o-2024-05-13"}, "0.0065"),
        ("openai", "gpt-4o", {"snapshot": "unheard-of"}, "0.0035"),
        ("openai", "llama-3.3-70b-versatile", {"server_address": "api.groq.com"}, "0.000669"),
        (
            None,
            "llama-3.3-70b-versatile",
            {"server_address": "https://API.groq.com:443/openai/v1"},
            "0.000669",
        ),
        ("openai", "gpt-4o", {"server_address": "127.0.0.1"}, "0.0035"),
        ("groq", "llama-3.3-70b-versatile", {"server_address": "api.openai.com"}, "0.000669"),
        ("aws.bedrock", "nova-pro-v1:0", {}, "0.00112"),
        ("aws.bedrock", "llama3-3-70b-instruct-v1:0", {}, "0.000792"),
        ("meta", "llama3-3-70b-instruct-v1:0", {}, "0.000792"),
        ("anthropic", "claude-sonnet-4-5", {"parts": {"web_searches": 2}}, "0.0245"),
    ],
)
def test_all_that_a_sender_says_counts(provider, model, more, cost):
    assert price(provider, model, LATE, **more) == (Decimal(cost), PriceSource.LIST)
