"""Traceloop's OpenLLMetry. Its model spans follow the GenAI conventions; these are its other spans."""

from typing import Any

from ..facts import Kind
from ..values import mapping, parsed
from ..wire.signals import Span
from . import genai
from .reading import (
    Reading,
    agent_reading,
    chain_reading,
    guardrail_reading,
    is_template,
    retriever_reading,
    template_reading,
    tool_reading,
)

_STREAMED = '{"inputs": {"input": ""}'  # what LangChain reports when a chain starts to stream


def _given_to_stream(returned: Any) -> Any:
    """A chain that streams knows its input only at its end, and records it beside its output."""
    return mapping(mapping(parsed(returned)).get("kwargs"))


def read(span: Span) -> Reading:
    attributes = span.attributes
    entity = attributes.get("traceloop.entity.name")
    agent = attributes.get("gen_ai.agent.name")
    given = attributes.get("traceloop.entity.input", attributes.get("gen_ai.tool.call.arguments"))
    returned = attributes.get("traceloop.entity.output", attributes.get("gen_ai.tool.call.result"))
    kind = attributes.get("traceloop.span.kind")
    if is_template(entity):
        return template_reading(mapping(parsed(given)).get("inputs"))
    if kind != "task" and isinstance(given, str) and given.startswith(_STREAMED):
        given = _given_to_stream(returned) or given
    match kind:
        case "tool":
            name = attributes.get("gen_ai.tool.name") or entity or span.name
            return tool_reading(name, attributes.get("gen_ai.tool.call.id"), given, returned)
        case "agent":
            return agent_reading(agent or entity, given, returned)
        case "workflow" if attributes.get("gen_ai.operation.name") == "invoke_agent":
            return agent_reading(agent, given, returned)
        case "workflow" if given:
            return chain_reading(span, given, returned)
        case "task" if attributes.get("gen_ai.operation.name") == "vector_db_retrieve":
            return retriever_reading(given, returned)
        case "guardrail":
            return guardrail_reading(given)
        case "handoff":
            return Reading(Kind.HANDOFF)
    return genai.read(span)
