"""LangSmith's OpenTelemetry mode. A run's input and output are in `gen_ai.prompt` and `.completion`."""

from typing import Any

from ..values import mapping, parsed
from ..wire.signals import Span
from . import genai
from .content import usage
from .reading import (
    ModelRequest,
    Reading,
    agent_reading,
    chain_reading,
    model_reading,
    retriever_reading,
    template_reading,
    tool_reading,
)

_METADATA = "langsmith.metadata."
_UUID_VERSION = 7
_LONGEST_RUN_MS = 24 * 60 * 60 * 1000


def has_placeholder_parent(span: Span) -> bool:
    """Inside `@traceable`, other libraries' spans get a trace and a parent that LangSmith never sends.

    Their ids are those of its runs: UUIDs of version 7, which begin with the time in milliseconds.
    """
    if not span.parent_id or span.parent_id[6] >> 4 != _UUID_VERSION:
        return False
    trace_ms, parent_ms = int.from_bytes(span.trace_id[:6]), int.from_bytes(span.parent_id[:6])
    start_ms = span.start_ns // 10**6
    return abs(start_ms - trace_ms) < _LONGEST_RUN_MS and abs(start_ms - parent_ms) < _LONGEST_RUN_MS


def _read_request(span: Span, returned: Any) -> ModelRequest:
    attributes = span.attributes
    request = genai.read_request(span)
    request.provider = attributes.get(f"{_METADATA}ls_provider") or request.provider  # the other is a guess
    request.counts |= usage.in_object(attributes.get(f"{_METADATA}usage_metadata"))
    request.add_response(returned)
    return request


def _result(returned: Any) -> Any:
    """A result that is no dictionary is put under `output`."""
    fields = mapping(parsed(returned))
    return fields["output"] if fields.keys() == {"output"} else returned


def read(span: Span) -> Reading:
    attributes = span.attributes
    given, returned = attributes.get("gen_ai.prompt"), attributes.get("gen_ai.completion")
    kind = str(attributes.get("langsmith.span.kind")).lower()
    if kind in ("llm", "embedding"):
        return model_reading(_read_request(span, returned), is_embedding=kind == "embedding")
    if kind == "tool":
        name = attributes.get("gen_ai.tool.name") or span.name
        return tool_reading(name, attributes.get("gen_ai.tool.call.id"), given, _result(returned))
    if kind == "prompt":
        return template_reading(given)
    if kind == "retriever":
        return retriever_reading(given, returned)
    if kind != "chain" or f"{_METADATA}langgraph_node" in attributes:
        return Reading()
    if f"{_METADATA}ls_integration" in attributes:
        return agent_reading(attributes.get(f"{_METADATA}lc_agent_name"), given, returned)
    return chain_reading(span, given, returned)
