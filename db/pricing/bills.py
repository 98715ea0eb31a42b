"""All that the price of an attempt depends on, but for its time."""

from decimal import Decimal
from itertools import product

from msgspec import Struct
from msgspec.structs import replace


class Usage(Struct, omit_defaults=True, frozen=True, gc=False):
    """Input includes cache reads and writes, and output includes reasoning.

    Audio and image tokens are parts of the input, the cache reads and the output.
    """

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    cache_write_1h_tokens: int = 0  # a part of the cache writes
    input_audio_tokens: int = 0
    cache_read_audio_tokens: int = 0
    output_audio_tokens: int = 0
    input_image_tokens: int = 0
    cache_read_image_tokens: int = 0
    output_image_tokens: int = 0
    web_searches: int = 0
    file_searches: int = 0

    def with_whole_totals(self) -> Usage:
        """A total that is below its parts has left them out."""
        written = _including(self.cache_write_tokens, self.cache_write_1h_tokens)
        read = _including(self.cache_read_tokens, self.cache_read_audio_tokens + self.cache_read_image_tokens)
        tokens_in = _including(self.input_tokens, read + written)
        tokens_in = _including(tokens_in, self.input_audio_tokens + self.input_image_tokens)
        tokens_out = _including(self.output_tokens, self.reasoning_tokens)
        tokens_out = _including(tokens_out, self.output_audio_tokens + self.output_image_tokens)
        return replace(
            self,
            input_tokens=tokens_in,
            output_tokens=tokens_out,
            cache_read_tokens=read,
            cache_write_tokens=written,
        )


def _including(total: int, part: int) -> int:
    return total if total >= part else total + part


NO_USAGE = Usage()


class Bill(Struct, omit_defaults=True, gc=False):
    """What a sender says of one request to a model. Stored as JSON, so a field's name cannot change."""

    provider: str | None = None
    model: str | None = None
    usage: Usage = NO_USAGE
    snapshot: str | None = None  # the model that answered, such as gpt-4o-2024-05-13
    server_address: str | None = None  # a host or a URL
    served_by: str | None = None  # the provider at that address; `Pricer.settle` fills it in
    service_tier: str | None = None
    stated_cost: Decimal | None = None  # on a span
    stated_cost_is_reliable: bool = False  # its sender is known to price well


def names_to_try(
    served_by: str | None, provider: str | None, snapshot: str | None, model: str | None
) -> list[tuple[str, str]]:
    """A bill's providers and models, in the order in which a price is looked for."""
    providers = [provider or ""]
    if served_by is not None:
        providers.insert(0, served_by)
    return list(product(providers, filter(None, (snapshot, model))))
