"""The arithmetic of a price."""

from collections.abc import Mapping
from decimal import Decimal, localcontext
from typing import NamedTuple

from ..money import EXACT
from .bills import Usage

_FREE = Decimal(0)


class Rates(NamedTuple):
    """US dollars per million tokens. The last three are per thousand."""

    input: Decimal
    output: Decimal
    cache_read: Decimal
    cache_write: Decimal
    cache_write_1h: Decimal
    reasoning: Decimal
    input_audio: Decimal
    cache_read_audio: Decimal
    output_audio: Decimal
    input_image: Decimal
    cache_read_image: Decimal
    output_image: Decimal
    web_search: Decimal
    file_search: Decimal
    request: Decimal

    @classmethod
    def of(cls, stated: Mapping[str, Decimal]) -> Rates:
        """Tokens with no rate of their own pay that of the total which they are a part of."""
        tokens_in = stated.get("input", _FREE)
        tokens_out = stated.get("output", _FREE)
        cache_write = stated.get("cache_write", tokens_in)
        input_audio = stated.get("input_audio", tokens_in)
        input_image = stated.get("input_image", tokens_in)
        return cls(
            input=tokens_in,
            output=tokens_out,
            cache_read=stated.get("cache_read", tokens_in),
            cache_write=cache_write,
            cache_write_1h=stated.get("cache_write_1h", cache_write),
            reasoning=stated.get("reasoning", tokens_out),
            input_audio=input_audio,
            cache_read_audio=stated.get("cache_read_audio", stated.get("cache_read", input_audio)),
            output_audio=stated.get("output_audio", tokens_out),
            input_image=input_image,
            cache_read_image=stated.get("cache_read_image", stated.get("cache_read", input_image)),
            output_image=stated.get("output_image", tokens_out),
            web_search=stated.get("web_search", _FREE),
            file_search=stated.get("file_search", _FREE),
            request=stated.get("request", _FREE),
        )

    def cost(self, usage: Usage) -> Decimal:
        """US dollars for one request. The usage must have whole totals."""
        with localcontext(EXACT):
            per_million = self._input_cost(usage) + self._output_cost(usage)
            per_thousand = self.request
            if usage.web_searches or usage.file_searches:
                per_thousand += self.web_search * usage.web_searches + self.file_search * usage.file_searches
            return (per_million + per_thousand * 1000) / 1_000_000

    def _input_cost(self, usage: Usage) -> Decimal:
        read, written = usage.cache_read_tokens, usage.cache_write_tokens
        uncached = usage.input_tokens - read - written
        cost = self.cache_write * (written - usage.cache_write_1h_tokens)
        cost += self.cache_write_1h * usage.cache_write_1h_tokens
        for tokens, cached, rate, cached_rate in (
            (
                usage.input_audio_tokens,
                usage.cache_read_audio_tokens,
                self.input_audio,
                self.cache_read_audio,
            ),
            (
                usage.input_image_tokens,
                usage.cache_read_image_tokens,
                self.input_image,
                self.cache_read_image,
            ),
        ):
            if tokens or cached:
                # Those that do not fit into the uncached input were read from the cache.
                cached = min(max(cached, tokens - uncached), read)
                fresh = min(max(tokens - cached, 0), uncached)
                cost += rate * fresh + cached_rate * cached
                uncached -= fresh
                read -= cached
        return cost + self.input * uncached + self.cache_read * read

    def _output_cost(self, usage: Usage) -> Decimal:
        rest = usage.output_tokens
        cost = _FREE
        for tokens, rate in (
            (usage.output_audio_tokens, self.output_audio),
            (usage.output_image_tokens, self.output_image),
            (usage.reasoning_tokens, self.reasoning),
        ):
            if tokens:
                tokens = min(tokens, rest)
                cost += rate * tokens
                rest -= tokens
        return cost + self.output * rest
