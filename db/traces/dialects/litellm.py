"""LiteLLM's `otel` callback: the GenAI conventions, with the finer token counts in a printed dictionary."""

import re

from ..wire.signals import Span
from . import genai
from .reading import Reading

USAGE = "metadata.usage_object"
_COUNT = re.compile(r"""['"](\w{1,64})['"]: (\d{1,12})\b""")
_FIELDS = {
    "cached_tokens": "cache_read_tokens",
    "cache_creation_input_tokens": "cache_write_tokens",
    "ephemeral_1h_input_tokens": "cache_write_1h_tokens",
    "reasoning_tokens": "reasoning_tokens",
    "web_search_requests": "web_searches",
}


def read(span: Span) -> Reading:
    reading = genai.read(span)
    if reading.request:
        printed = _COUNT.findall(str(span.attributes.get(USAGE)))
        counts = {_FIELDS[key]: int(digits) for key, digits in printed if key in _FIELDS}
        reading.request.add_counts(counts)
        reading.request.cost_is_reliable = True
    return reading
