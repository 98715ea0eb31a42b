"""A model request as it is staged, and as it is priced."""

import re
from functools import lru_cache

from ..pricing import Bill, Usage
from ..records.values import MAX_TOKENS
from ..redaction.credentials import scrub_name
from .dialects.content import errors, usage
from .dialects.reading import ModelRequest
from .facts import Request, digest
from .values import count, name

# The order in which counts are staged. Add to its end only.
_COUNTS = (
    "input_tokens",
    "output_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "reasoning_tokens",
    "cache_write_1h_tokens",
    "input_audio_tokens",
    "cache_read_audio_tokens",
    "output_audio_tokens",
    "input_image_tokens",
    "cache_read_image_tokens",
    "output_image_tokens",
    "web_searches",
    "file_searches",
)
_POSITIONS = {field: position for position, field in enumerate(_COUNTS)}
_DATE = re.compile(r"[-@](?:\d{4}-\d\d-\d\d|\d{8}|\d{4})")
_API_OF_PROVIDER = re.compile(r"\.(?:chat|responses|messages|completion|embedding|generative-ai)\Z")
_FRAMEWORKS = ("langchain", "langgraph", "strands-agents", "microsoft.agent_framework", "spring_ai")
_HOST = re.compile(r"(?:\w+://)?(?:[^/]*@)?([\w.-]*)")


def clean_name(value: object) -> str | None:
    sent = name(value)
    return sent and scrub_name(sent)


def _provider(sent: object) -> str | None:
    provider = _API_OF_PROVIDER.sub("", (clean_name(sent) or "").lower())
    return None if provider in _FRAMEWORKS else provider or None


def _model(requested: str | None, answered: str | None, provider: str | None) -> str | None:
    """A dated snapshot goes by the name that was asked for, as the failed attempts at it must."""
    if requested and provider:
        requested = requested.removeprefix(f"{provider}/")
    if not (requested and answered):
        return answered or requested
    is_snapshot = answered.startswith(requested) and _DATE.fullmatch(answered, len(requested))
    return requested if is_snapshot else answered


def _host(address: object) -> str | None:
    found = _HOST.match(name(address) or "")
    return clean_name(found[1]) if found else None


@lru_cache(maxsize=1024)
def _names(provider: str | None, requested: str | None, answered: str | None) -> tuple[str | None, ...]:
    """The provider, the model and its snapshot, as they are stored."""
    provider, answered = _provider(provider), clean_name(answered)
    model = _model(clean_name(requested), answered, provider)
    return provider, model, answered if answered != model else None


def _counts(read: usage.Counts, model: str | None) -> tuple[int, ...]:
    usage.reconcile(read, model or "")
    counts: list[int] = []  # up to the last one that is not zero
    for field, amount in read.items():
        position = _POSITIONS[field]
        if amount:
            counts += [0] * (position + 1 - len(counts))
            counts[position] = min(amount, MAX_TOKENS)
    return tuple(counts)


def staged_request(read: ModelRequest, source: int, *, failed: bool) -> Request:
    provider, model, snapshot = _names(
        name(read.provider), name(read.requested_model), name(read.response_model)
    )
    return Request(
        source,
        provider,
        model,
        _counts(read.counts, model),
        finish_reason=errors.finish_reason(read.finish_reason),
        response_id=0 if failed else digest(name(read.response_id)),  # some libraries make one up
        snapshot=snapshot,
        first_token_ms=count(float(read.first_token_ms)) if read.first_token_ms else None,
        server_address=_host(read.server_address) if read.server_address else None,
        service_tier=clean_name(read.service_tier) if read.service_tier else None,
        stated_cost=read.cost,
        stated_cost_is_reliable=bool(read.cost) and read.cost_is_reliable,
        ends_stream=read.ends_stream,
        is_sub_agents=read.is_sub_agents,
    )


def bill_of(request: Request) -> Bill:
    return Bill(
        request.provider,
        request.model,
        Usage(**dict(zip(_COUNTS, request.counts, strict=False))),
        snapshot=request.snapshot,
        server_address=request.server_address,
        service_tier=request.service_tier,
        stated_cost=request.stated_cost,
        stated_cost_is_reliable=request.stated_cost_is_reliable,
    )
