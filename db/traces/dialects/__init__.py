"""One module for each family of senders. It turns a span into a `Reading`, and owns its sender's habits."""

import re
from collections.abc import Callable

from ..wire.signals import Span
from . import (
    genai,
    haystack,
    langfuse,
    langsmith,
    litellm,
    livekit,
    logfire,
    mastra,
    mlflow,
    openinference,
    openlit,
    openllmetry,
    pipecat,
    pydantic_ai,
    semantic_kernel,
    spring_ai,
    strands,
    vercel,
)
from .reading import Reading

Dialect = Callable[[Span], Reading]

# How the names of a sender's attributes begin. The first row that fits one of a span's attributes wins.
_BY_KEY: list[tuple[tuple[str, ...], Dialect]] = [
    (("openinference.span.kind",), openinference.read),
    (("langsmith.span.kind",), langsmith.read),
    (("mlflow.spanType",), mlflow.read),
    (("mastra.span.type",), mastra.read),
    (("ai.operationId",), vercel.read),
    (("traceloop.span.kind",), openllmetry.read),
    (("spring.ai.kind",), spring_ai.read),
    (("haystack.",), haystack.read),
    (("lk.",), livekit.read),
    ((litellm.USAGE,), litellm.read),
    (("pydantic_ai.", "final_result", "model_request_parameters"), pydantic_ai.read),
    (("gen_ai.event.start_time",), strands.read),
    (("turn.number",), pipecat.read),
]
_LANGFUSE = ("langfuse.observation.", "langfuse.trace.input")
_GENAI = ("gen_ai.", "llm.request.type", "mcp.method.name")
_LIKE_AI = re.compile(
    r"(?:^|[._])(?:llm|genai|openai|anthropic|prompt|completion|(?:input|output|total)_?tokens)(?:$|[._])",
    re.IGNORECASE,
)


def has_no_real_parent(span: Span) -> bool:
    """Whether the parent that a span names is one that nobody will ever send."""
    return "langsmith.span.kind" not in span.attribute_names and langsmith.has_placeholder_parent(span)


def _not_understood(span: Span) -> Reading:
    return Reading(understood=False)


def _genai_family(scope: str, names: frozenset[str]) -> Dialect:
    if scope.startswith("semantic_kernel"):
        return semantic_kernel.read
    if scope.startswith("strands"):
        return strands.read
    if scope == "pydantic-ai":
        return pydantic_ai.read
    if scope.startswith("pipecat") or "input" in names or "output" in names:
        return pipecat.read
    return genai.read


def dialect_of(scope: str, names: frozenset[str]) -> Dialect | None:
    """For a span with these attributes. None if it has nothing to do with AI, as most have not."""

    def has(starts: tuple[str, ...]) -> bool:
        return any(name.startswith(starts) for name in names)

    if scope == "haystack" and not names:  # without content tracing, only its name tells
        return haystack.read
    if scope in openlit.SCOPES:
        return openlit.read
    for starts, dialect in _BY_KEY:
        if has(starts):
            return dialect
    if "request_data" in names and "logfire.span_type" in names:
        return logfire.read
    is_typed_by_langfuse = "langfuse.observation.type" in names
    if is_typed_by_langfuse or (has(_LANGFUSE) and "gen_ai.operation.name" not in names):
        return langfuse.read
    if has(_GENAI):
        return _genai_family(scope, names)
    if "input.value" in names:
        return openinference.read
    if any(_LIKE_AI.search(name) for name in names):
        return _not_understood
    return None
