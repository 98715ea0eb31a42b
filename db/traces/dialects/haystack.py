"""Haystack's own tracer. Texts and usage are there only with content tracing on."""

from typing import Any

from ..values import first, mapping, mappings, parsed
from ..wire.signals import Span
from .content import chats, runs
from .content.errors import Error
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


def _read_request(given: Any, returned: Any) -> ModelRequest:
    request = ModelRequest(prompt=chats.prompt_in(given))
    output = mapping(parsed(returned))
    match output.get("replies"):
        case [str(text), *_]:
            request.reply = chats.plain_reply(text)
            details = mappings(output.get("meta"))
        case replies:
            request.reply = chats.reply_in(replies)
            details = [mapping(reply.get("meta")) for reply in mappings(replies)]
    for meta in details[:1] or [mapping(output.get("meta"))]:
        request.add_response(meta)
        request.finish_reason = meta.get("finish_reason")
    return request


def _read_tool(span: Span) -> Reading:
    attributes = span.attributes
    result = first(attributes, ("haystack.agent.step.tool.output", "haystack.agent.step.tool.result"))
    reading = tool_reading(
        attributes.get("haystack.tool.name"),
        attributes.get("haystack.tool.call.id"),
        attributes.get("haystack.agent.step.tool.input"),
        result,
    )
    if error := attributes.get("haystack.tool.error"):
        if error is True:  # the text is in the result
            error = mapping(parsed(result)).get("error")
        reading.error = Error(message=error if isinstance(error, str) else "")
    return reading


def _read_pipeline(span: Span) -> Reading:
    """Its input is by component, or the same for all."""
    given = mapping(parsed(span.attributes.get("haystack.pipeline.input_data")))
    for candidate in (given, *given.values()):
        if isinstance(candidate, dict) and runs.message_in(candidate):
            return chain_reading(span, candidate)
    return chain_reading(span, given)


def _read_component(span: Span) -> Reading:
    component = str(span.attributes.get("haystack.component.type"))
    given = span.attributes.get("haystack.component.input")
    returned = span.attributes.get("haystack.component.output")
    if component.endswith(("Generator", "Embedder")):
        return model_reading(_read_request(given, returned), is_embedding=component.endswith("Embedder"))
    if component.endswith("PromptBuilder"):
        return template_reading(given)
    if component.endswith("Retriever"):
        return retriever_reading(given, returned)
    return Reading()


def read(span: Span) -> Reading:
    attributes = span.attributes
    match span.name:
        case "haystack.agent.step.llm":
            given = attributes.get("haystack.agent.step.llm.input")
            return model_reading(_read_request(given, attributes.get("haystack.agent.step.llm.output")))
        case "haystack.agent.step.tool":
            return _read_tool(span)
        case "haystack.agent.run":
            given = attributes.get("haystack.agent.input")
            return agent_reading(None, given, attributes.get("haystack.agent.output"))
        case "haystack.pipeline.run" | "haystack.async_pipeline.run":
            return _read_pipeline(span)
    return _read_component(span)
