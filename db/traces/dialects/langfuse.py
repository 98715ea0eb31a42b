"""Langfuse's SDKs, and spans that are written for Langfuse."""

from typing import Any

from ..values import Attributes, first, mapping, number, parsed, unquoted
from ..wire.signals import Span
from . import genai
from .content import chats, usage
from .content.errors import Error
from .reading import (
    ModelRequest,
    Reading,
    agent_reading,
    chain_reading,
    guardrail_reading,
    is_template,
    model_reading,
    retriever_reading,
    template_reading,
    tool_reading,
)

_PREFIX = "langfuse.observation."


def _metadata(attributes: Attributes, key: str) -> Any:
    return unquoted(attributes.get(f"{_PREFIX}metadata.{key}"))


def _counts(details: Any) -> usage.Counts:
    """In Langfuse's own format, each kind of token is counted apart from `input` and `output`."""
    fields = mapping(parsed(details))
    counts = usage.in_object(fields)
    if "input" not in fields:
        return counts
    usage.add_cache_to_input(counts)
    usage.add_reasoning_to_output(counts)
    for side in ("input", "output"):
        counts[f"{side}_tokens"] = counts.get(f"{side}_tokens", 0) + counts.get(f"{side}_audio_tokens", 0)
    added_up = counts["input_tokens"] + counts["output_tokens"]
    if "total" in counts and added_up > counts["total"]:  # this sender had not counted them apart
        return usage.in_object(fields)
    return counts


def _read_request(span: Span, given: Any, returned: Any) -> ModelRequest:
    attributes = span.attributes
    request = genai.read_request(span)
    request.provider = request.provider or _metadata(attributes, "ls_provider")
    request.requested_model = request.requested_model or _metadata(attributes, "ls_model_name")
    request.response_model = attributes.get(f"{_PREFIX}model.name") or request.response_model
    request.counts = _counts(attributes.get(f"{_PREFIX}usage_details")) or request.counts
    request.prompt = request.prompt or chats.prompt_in(given)
    request.reply = request.reply or chats.reply_or_text(unquoted(returned))
    parameters = mapping(parsed(attributes.get(f"{_PREFIX}model.parameters")))
    request.service_tier = request.service_tier or parameters.get("service_tier")
    costs = mapping(parsed(attributes.get(f"{_PREFIX}cost_details")))
    request.cost = number(first(costs, ("total", "total_cost"))) or request.cost
    request.set_first_token_time(attributes.get(f"{_PREFIX}completion_start_time"), span)
    return request


def _read(span: Span) -> Reading:
    attributes = span.attributes
    given = first(attributes, (f"{_PREFIX}input", "langfuse.trace.input"))
    returned = first(attributes, (f"{_PREFIX}output", "langfuse.trace.output"))
    kind = attributes.get(f"{_PREFIX}type")
    if kind in ("generation", "embedding") or f"{_PREFIX}model.name" in attributes:
        return model_reading(_read_request(span, given, returned), is_embedding=kind == "embedding")
    if kind == "tool":
        return tool_reading(span.name, _metadata(attributes, "tool_call_id"), given, returned)
    if kind == "guardrail":
        return guardrail_reading(given)
    if kind == "evaluator":
        return Reading(internal=True)
    if kind == "retriever":
        return retriever_reading(given, returned)
    if is_template(span.name):
        return template_reading(given)
    if kind == "event" or _metadata(attributes, "langgraph_node"):
        return Reading()
    if kind == "agent":
        return agent_reading(span.name, given, returned)
    if _metadata(attributes, "ls_integration"):
        return agent_reading(_metadata(attributes, "lc_agent_name"), given, returned)
    return chain_reading(span, given, returned)


def read(span: Span) -> Reading:
    reading = _read(span)
    if span.attributes.get(f"{_PREFIX}level") == "ERROR":
        reading.error = Error(message=str(span.attributes.get(f"{_PREFIX}status_message") or ""))
    return reading
