"""Token counts under their many names."""

import re
from collections.abc import Iterator
from typing import Any

from ...values import Attributes, cached_by_names, count, mapping, parsed

Counts = dict[str, int]  # by the fields of pricing.Usage, and "total"

_PREFIX = re.compile(r"(?:gen_ai|ai|llm|anthropic)\.usage\.|llm\.token_count\.")
_PRINTED_COUNT = re.compile(r"\b(\w{1,64})=(\d{1,12})\b")
_SPELLINGS = {
    "input_tokens": "input_tokens prompt_tokens prompt input prompt_token_count tokens",
    "output_tokens": "output_tokens completion_tokens completion output candidates_token_count",
    "total": "total_tokens total total_token_count",
    "cache_read_tokens": """cache_read.input_tokens cached_tokens cached_input_tokens input_tokens.cached
        cache_read_tokens prompt_details.cache_read prompt_tokens_details.cached_tokens input_cache_read
        input_tokens_details.cached_tokens input_token_details.cache_read cached_content_token_count
        input_token_details.cache_read_tokens prompt_cache_hit_tokens""",
    "cache_write_tokens": """cache_creation.input_tokens cache_write.input_tokens input_tokens.cache_write
        cache_write_tokens prompt_details.cache_write prompt_details.cache_creation input_cache_creation
        input_token_details.cache_creation input_token_details.cache_write_tokens
        prompt_tokens_details.cache_write_tokens input_tokens_details.cache_write_tokens""",
    "cache_write_1h_tokens": """cache_creation.ephemeral_1h_input_tokens cache_write_1h_tokens
        input_token_details.ephemeral_1h_input_tokens input_ephemeral_1h_input_tokens
        cache_creation_input_tokens_above_1hr input_cache_creation_1h""",
    "reasoning_tokens": """reasoning.output_tokens reasoning_tokens output_tokens.reasoning output_reasoning
        completion_details.reasoning completion_tokens_details.reasoning_tokens output_reasoning_tokens
        output_tokens_details.reasoning_tokens output_token_details.reasoning thoughts_token_count
        output_token_details.reasoning_tokens thoughts_tokens""",
    "input_audio_tokens": """input_audio_tokens audio.input_tokens prompt_details.audio input_audio
        prompt_tokens_details.audio_tokens input_token_details.audio input_token_details.audio_tokens""",
    "cache_read_audio_tokens": """audio.cache_read.input_tokens cache_audio_read_tokens
        input_token_details.cached_tokens_details.audio_tokens""",
    "output_audio_tokens": """output_audio_tokens audio.output_tokens completion_details.audio output_audio
        completion_tokens_details.audio_tokens output_token_details.audio
        output_token_details.audio_tokens""",
    "input_image_tokens": """input_image_tokens image.input_tokens prompt_details.image
        prompt_tokens_details.image_tokens input_tokens_details.image_tokens""",
    "cache_read_image_tokens": "image.cache_read.input_tokens",
    "output_image_tokens": """output_image_tokens image.output_tokens completion_details.image
        completion_tokens_details.image_tokens output_tokens_details.image_tokens""",
    "web_searches": "server_tool_use.web_search_requests web_search_requests web_searches",
}


def _plain(spelling: str) -> str:
    """The same for camelCase, snake_case and dotted names."""
    return spelling.removeprefix("details.").replace(".", "").replace("_", "").lower()


def _fields_by_spelling() -> dict[str, str]:
    fields = {}
    for field, spellings in _SPELLINGS.items():
        for spelling in spellings.split():
            fields[_plain(spelling)] = field
    return fields


_FIELDS = _fields_by_spelling()


@cached_by_names
def _keys_of_counts(names: frozenset[str]) -> list[tuple[str, str]]:
    found = []
    for key in sorted(names):
        prefix = _PREFIX.match(key)
        if prefix and (field := _FIELDS.get(_plain(key[prefix.end() :]))):
            found.append((key, field))
    return found


def in_attributes(attributes: Attributes, names: frozenset[str]) -> Counts:
    counts: Counts = {}
    for key, field in _keys_of_counts(names):
        if amount := count(attributes.get(key)):
            counts.setdefault(field, amount)
    return counts


def _flattened(fields: Attributes, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in fields.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def in_object(usage: Any) -> Counts:
    """From the usage object of a provider or a framework, or its JSON."""
    fields = mapping(parsed(usage))
    counts: Counts = {}
    short_lived = 0
    for key, value in _flattened(fields):
        if key.endswith(("ephemeral_5m_input_tokens", "cache_creation_5m")):
            short_lived = count(value)
        field = _FIELDS.get(_plain(key))
        if field and (amount := count(value)):
            counts.setdefault(field, amount)
    written = short_lived + counts.get("cache_write_1h_tokens", 0)
    if written:  # LangChain leaves their sum out
        counts.setdefault("cache_write_tokens", written)
    is_anthropics = "cache_read_input_tokens" in fields or "cache_creation_input_tokens" in fields
    if is_anthropics and "input_tokens" in fields and "total" not in counts:
        add_cache_to_input(counts)
    return counts


def in_printed(response: str) -> Counts:
    """From a response as Python prints it, with its usage after the model's words."""
    _, found, printed = response.rpartition("usage=")
    return in_object(dict(_PRINTED_COUNT.findall(printed[:2000]))) if found else {}


def _cached(counts: Counts) -> int:
    return counts.get("cache_read_tokens", 0) + counts.get("cache_write_tokens", 0)


def _add(counts: Counts, field: str, amount: int) -> None:
    if amount:
        counts[field] = counts.get(field, 0) + amount


def add_cache_to_input(counts: Counts) -> None:
    _add(counts, "input_tokens", _cached(counts))


def add_reasoning_to_output(counts: Counts) -> None:
    _add(counts, "output_tokens", counts.get("reasoning_tokens", 0))


def reconcile(counts: Counts, model: str) -> None:
    """Takes the total out. Where it is above the input and the output, one of them has left a part out."""
    surplus = counts.pop("total", 0) - counts.get("input_tokens", 0) - counts.get("output_tokens", 0)
    if surplus <= 0:
        return
    if "output_tokens" not in counts and "input_tokens" not in counts:
        counts["input_tokens"] = surplus
        return
    reasoning = counts.get("reasoning_tokens", 0)
    cached = _cached(counts)
    is_cache_left_out = surplus in (cached, cached + reasoning) and surplus != reasoning
    if is_cache_left_out:
        add_cache_to_input(counts)
        surplus -= cached

    if reasoning:
        thinking = min(reasoning, surplus)
    elif "claude" in model:  # its output always includes its thinking
        thinking = 0
    else:
        thinking = surplus
        _add(counts, "reasoning_tokens", thinking)
    _add(counts, "output_tokens", thinking)
    _add(counts, "input_tokens", surplus - thinking)
