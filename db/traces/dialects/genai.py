"""OpenTelemetry's GenAI conventions, old and new, with content in attributes, span events or logs."""

import re
from typing import Any

from ..facts import Kind
from ..values import Attributes, first, mapping, mappings, number, parsed, unflattened
from ..wire.signals import Event, Span
from .content import chats, errors, fillers, usage
from .content.chats import Prompt, Reply
from .content.messages import Message, read_message
from .reading import (
    ModelRequest,
    Reading,
    agent_reading,
    guardrail_reading,
    model_reading,
    retriever_reading,
    tool_reading,
)

DETAILS = "gen_ai.client.inference.operation.details"
CHOICE = "gen_ai.choice"
ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_WHOLE_CONTENT = (DETAILS, "gen_ai.content.prompt", "gen_ai.content.completion")
_VARIABLE = "gen_ai.prompt.variable."

_GENERATING = ("chat", "text_completion", "generate_content", "completion", "acompletion", "responses")
_EMBEDDING = ("embeddings", "embedding", "aembedding")
_RUNNING = ("invoke_agent", "invoke_workflow")
_HELPING = (
    "create_agent",
    "agent_step",
    "execute_task",
    "execute_event_loop_cycle",
    "rerank",
    "chain",
    "framework",
    "stt",
    "tts",
)
_COUNTING = re.compile(r"count.?tokens|input_tokens\.count", re.IGNORECASE)
_COST = ("gen_ai.usage.cost", "gen_ai.usage.total_cost", "gen_ai.cost.total_cost")
_SERVICE_TIER = (
    "openai.response.service_tier",
    "gen_ai.openai.response.service_tier",
    "gen_ai.response.service_tier",
    "anthropic.usage.service_tier",
    "openai.request.service_tier",
    "gen_ai.openai.request.service_tier",
    "gen_ai.request.service_tier",
)
_FINISH_REASON = (
    "gen_ai.response.finish_reasons",
    "gen_ai.response.finish_reason",
    "gen_ai.completion.0.finish_reason",
    "anthropic.stop_reason",
    "anthropic.message.stop_reason",
    "llm.response.finish_reason",
)


def _flat_message(fields: Attributes) -> Message:
    calls = unflattened(fields).get("tool_calls.") or [{"name": fields.get("function_call.name")}]
    return read_message(fields | {"tool_calls": [call for call in calls if call.get("name")]})


def _choice(body: Attributes) -> Message:
    message = body.get("message", body)
    return read_message(message if isinstance(message, dict) else {"content": message})


def _prompt(attributes: Attributes, events: list[Event]) -> Prompt | None:
    """From one attribute, else from an event for each message, else from flattened attributes."""
    prompt = chats.prompt_in(first(attributes, ("gen_ai.input.messages", "gen_ai.prompt")))
    if prompt:
        return prompt
    sent = (read_message(fields, ROLES[event]) for event, fields in reversed(events) if event in ROLES)
    prompt = chats.prompt_of(sent)
    if prompt:
        return prompt
    flattened = unflattened(attributes).get("gen_ai.prompt.", [])
    return chats.prompt_of(map(_flat_message, reversed(flattened)))


def _reply(attributes: Attributes, events: list[Event]) -> Reply | None:
    reply = chats.reply_in(first(attributes, ("gen_ai.output.messages", "gen_ai.completion")))
    if reply:
        return reply
    choices = [fields for event, fields in events if event == CHOICE]
    reply = chats.reply_of(map(_choice, choices))
    if reply:
        reply.finish_reason = choices[0].get("finish_reason")
        return reply
    flattened = unflattened(attributes).get("gen_ai.completion.", [])
    return chats.reply_of(map(_flat_message, flattened))


def _variables(attributes: Attributes) -> Attributes:
    """Those of the prompt's template."""
    variables = {}
    for key in attributes:
        if key.startswith(_VARIABLE):
            variables[key.removeprefix(_VARIABLE)] = attributes[key]
    return variables


def content(attributes: Attributes, events: list[Event]) -> tuple[Prompt | None, Reply | None]:
    """An event's fields are its attributes, or a log record's body."""
    for event, fields in events:
        if event in _WHOLE_CONTENT:
            attributes = fields | attributes
    prompt = _prompt(attributes, events)
    variables = _variables(attributes)
    if prompt and variables:
        fillers.unfill(prompt, variables)
    return prompt, _reply(attributes, events)


def events_of(span: Span) -> list[Event]:
    """Early libraries put an event's body, or all events, into one JSON attribute."""
    events = []
    for event, fields in span.events:
        events.append((event, mapping(parsed(fields.get("gen_ai.event.content"))) or fields))
    for fields in mappings(parsed(span.attributes.get("events"))):
        events.append((str(fields.get("event.name")), fields))
    return events


def _first_token_ms(attributes: Attributes) -> Any:
    if attributes.get("gen_ai.request.stream") is False:
        return None
    keys = ("gen_ai.response.time_to_first_chunk", "gen_ai.server.time_to_first_token")
    seconds = number(first(attributes, keys))
    return seconds and seconds * 1000


def read_numbers(span: Span) -> ModelRequest:
    """All of a request but its content."""
    attributes = span.attributes
    request = ModelRequest(
        provider=first(attributes, ("gen_ai.provider.name", "gen_ai.system")),
        requested_model=attributes.get("gen_ai.request.model"),
        response_model=attributes.get("gen_ai.response.model"),
        response_id=attributes.get("gen_ai.response.id"),
        finish_reason=first(attributes, _FINISH_REASON),
        counts=usage.in_attributes(attributes, span.attribute_names),
        first_token_ms=_first_token_ms(attributes),
        server_address=first(attributes, ("server.address", "gen_ai.openai.api_base")),
        service_tier=first(attributes, _SERVICE_TIER),
        cost=number(first(attributes, _COST)),
    )
    if attributes.get("anthropic.usage.speed") == "fast":
        request.service_tier = "fast"
    if attributes.get("rpc.system") == "aws-api":  # botocore's instrumentor copies Bedrock's counts
        usage.add_cache_to_input(request.counts)
    if attributes.get("gen_ai.operation.name") == "interactions.create" and "total" not in request.counts:
        usage.add_reasoning_to_output(request.counts)  # Gemini's Interactions API counts thinking apart
    return request


def read_request(span: Span) -> ModelRequest:
    request = read_numbers(span)
    request.prompt, request.reply = content(span.attributes, events_of(span))
    if request.reply and not request.finish_reason:
        request.finish_reason = request.reply.finish_reason
    return request


def _read_tool(span: Span) -> Reading:
    attributes = span.attributes
    name = attributes.get("gen_ai.tool.name") or span.name.rpartition(" ")[2]
    if name == "(merged tools)":  # Google ADK adds a span that sums up parallel tool calls
        return Reading()
    arguments = attributes.get("gen_ai.tool.call.arguments", attributes.get("tool_arguments"))
    result = attributes.get("gen_ai.tool.call.result", attributes.get("tool_response"))
    return tool_reading(name, attributes.get("gen_ai.tool.call.id"), arguments, result)


def _read_agent(span: Span) -> Reading:
    attributes = span.attributes
    name = attributes.get("gen_ai.agent.name")
    given, returned = attributes.get("gen_ai.input.messages"), attributes.get("gen_ai.output.messages")
    reading = agent_reading(name, given, returned)
    request = read_numbers(span)
    if request.counts:
        reading.request = request
    reading.anonymous = not name and span.name == f"invoke_agent {request.requested_model}"
    return reading


def _read_by_evidence(span: Span) -> Reading:
    """Whatever its operation is called, a request has a model, and usage, a reply or an error."""
    if _COUNTING.search(span.name):
        return Reading()
    request = read_request(span)
    has_model = request.requested_model or request.response_model
    has_outcome = request.counts or request.reply or span.failed or errors.has_exception(span)
    if has_model and has_outcome:
        return model_reading(request)
    return Reading(understood=not (has_model or request.counts or request.prompt or request.reply))


def _read(span: Span) -> Reading:
    attributes = span.attributes
    operation = first(attributes, ("gen_ai.operation.name", "llm.request.type"))
    if operation in _GENERATING and not _COUNTING.search(span.name):
        return model_reading(read_request(span))
    if operation in _EMBEDDING:
        return model_reading(read_numbers(span), is_embedding=True)
    if operation == "execute_tool" or attributes.get("mcp.method.name") == "tools/call":
        return _read_tool(span)
    if operation in _RUNNING:
        return _read_agent(span)
    if operation == "retrieval":
        query = attributes.get("gen_ai.retrieval.query.text")
        return retriever_reading(query, attributes.get("gen_ai.retrieval.documents"))
    if operation in _HELPING:
        return Reading()
    if "guardrail" in str(operation):
        return guardrail_reading()
    if not operation and "gen_ai.tool.name" in attributes:
        return _read_tool(span)
    return _read_by_evidence(span)


def read(span: Span) -> Reading:
    reading = _read(span)
    if reading.kind is not Kind.AGENT:
        reading.agent = span.attributes.get("gen_ai.agent.name")
    return reading
