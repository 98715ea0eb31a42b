"""Arize's OpenInference conventions."""

from typing import Any

from ..facts import Kind
from ..values import Attributes, first, mapping, number, parsed, unflattened
from ..wire.signals import Span
from . import genai
from .content import chats, fillers, runs, templates, usage
from .content.chats import Prompt
from .content.messages import ASSISTANT, USER, Message, is_plain, read_message
from .reading import (
    ModelRequest,
    Reading,
    agent_reading,
    chain_reading,
    guardrail_reading,
    model_reading,
    retriever_reading,
    template_reading,
    tool_reading,
)

_START_OF_PROMPT = (
    "llm.prompt_template.template",
    "llm.prompts",
    "llm.input_messages.0.message.content",
    "llm.input_messages.0.message.contents.0.message_content.text",
)


def _message(flat: Attributes) -> Message:
    role, content = flat.get("message.role"), flat.get("message.content")
    if len(flat) == 2 and role in (USER, ASSISTANT) and is_plain(content):
        return Message(str(role), str(content))
    lists = unflattened(flat)
    parts = [
        {"type": part.get("message_content.type"), "text": part.get("message_content.text")}
        for part in lists.get("message.contents.", ())
    ]
    calls = [
        {
            "id": call.get("tool_call.id"),
            "name": call.get("tool_call.function.name"),
            "arguments": call.get("tool_call.function.arguments"),
        }
        for call in lists.get("message.tool_calls.", ())
    ]
    return read_message(
        {
            "role": role,
            "name": flat.get("message.name"),
            "tool_call_id": flat.get("message.tool_call_id"),
            "content": content or parts,
            "tool_calls": calls,
        }
    )


def _prompt(span: Span, flat_messages: list[Attributes]) -> Prompt | None:
    """The flattened messages lose items: to the limit on attributes, or where a message has two results."""
    flat = chats.prompt_of(map(_message, reversed(flat_messages)))
    if not flat:
        return chats.prompt_in(span.attributes.get("input.value"))
    may_lack_items = flat.message is None or flat.result_count or span.lost_attributes
    if not may_lack_items:
        return flat
    whole = chats.prompt_in(span.attributes.get("input.value"))
    if not whole or whole.message is None:
        return flat
    if span.lost_attributes or whole.result_count > flat.result_count:
        return whole
    return flat


def _is_json(value: Any) -> bool:
    return isinstance(value, str) and value.startswith(("{", "["))


def _read_request(span: Span) -> ModelRequest:
    attributes = span.attributes
    if "gen_ai.request.model" in attributes:  # some libraries write both conventions
        request = genai.read_request(span)
    else:
        request = ModelRequest(counts=usage.in_attributes(attributes, span.attribute_names))
    parameters = mapping(parsed(attributes.get("llm.invocation_parameters")))
    request.provider = first(attributes, ("llm.provider", "llm.system")) or request.provider
    request.requested_model = first(parameters, ("model", "model_name")) or request.requested_model
    request.response_model = first(attributes, ("llm.model_name", "embedding.model_name"))
    request.finish_reason = attributes.get("llm.finish_reason") or request.finish_reason
    request.server_address = attributes.get("server.address")
    request.service_tier = parameters.get("service_tier")
    if "llm.cost.total" in attributes:
        request.cost = number(attributes["llm.cost.total"])

    _add_content(request, span)
    return request


def _is_template_of_instructions(attributes: Attributes) -> bool:
    """Whether the span's template made the system message, and so not the user's."""
    if attributes.get("llm.input_messages.0.message.role") not in ("system", "developer"):
        return False
    instructions = str(attributes.get("llm.input_messages.0.message.content"))
    opening, _, _ = str(attributes.get("llm.prompt_template.template", "")).partition("{")
    return bool(opening) and instructions.startswith(opening)


def _add_content(request: ModelRequest, span: Span) -> None:
    attributes = span.attributes
    lists = unflattened(attributes)
    request.prompt = _prompt(span, lists.get("llm.input_messages.", [])) or request.prompt
    variables = mapping(parsed(attributes.get("llm.prompt_template.variables")))
    if request.prompt and variables and not _is_template_of_instructions(attributes):
        fillers.unfill(request.prompt, variables)
    request.reply = chats.reply_of(map(_message, lists.get("llm.output_messages.", ()))) or request.reply
    output = attributes.get("output.value")
    if _is_json(output):
        request.add_response(output)
        request.reply = request.reply or chats.reply_in(output)
        return
    if request.reply:
        return
    text = runs.answer_in(output)
    if text:
        request.reply = chats.Reply(text)
    elif not request.counts and isinstance(output, str):
        request.counts = usage.in_printed(output)


def _is_preparation(attributes: Attributes) -> bool:
    start = first(attributes, _START_OF_PROMPT)
    if isinstance(start, list) and start:
        start = start[0]
    return isinstance(start, str) and templates.is_preparation(start)


def _read_model(span: Span, *, is_embedding: bool) -> Reading:
    """LlamaIndex gives the kind LLM to private helpers, and to whatever reads a model's stream."""
    request = _read_request(span)
    has_model = request.requested_model or request.response_model
    is_helper = "._" in span.name or ("llama_index" in span.origin.scope and not has_model)
    if is_helper and not (request.counts or request.reply or request.prompt):
        return Reading()
    reading = model_reading(request, is_embedding=is_embedding)
    if span.origin.scope.endswith(("smolagents", "llama_index")) and _is_preparation(span.attributes):
        reading.internal = True
    return reading


def _read_tool(span: Span) -> Reading:
    attributes = span.attributes
    name = attributes.get("tool.name")
    if not name and span.name.startswith("handoff"):
        return Reading(Kind.HANDOFF)
    name = name or span.name.removesuffix(".__call__")
    if "dspy" in span.origin.scope and name in ("submit", "finish"):  # how its agent gives the answer
        return Reading()
    call_id = first(attributes, ("tool.id", "tool_call.id"))
    return tool_reading(name, call_id, attributes.get("input.value"), attributes.get("output.value"))


def _read_run(span: Span, *, is_agent: bool) -> Reading:
    attributes = span.attributes
    given, returned = attributes.get("input.value"), attributes.get("output.value")
    metadata = str(attributes.get("metadata", ""))
    if '"langgraph_node"' in metadata:  # a step inside a graph, whatever its kind
        is_named = is_agent and span.name != "agent"  # the usual name of the step that calls the model
        return Reading(agent=span.name if is_named else None)
    if is_agent:
        reading = agent_reading(_agent_name(span), given, returned)
        counts = usage.in_attributes(attributes, span.attribute_names)
        if counts and "llm.model_name" in attributes:
            provider = first(attributes, ("llm.provider", "llm.system"))
            reading.request = ModelRequest(provider, attributes["llm.model_name"], counts=counts)
        return reading
    if span.name == "LangGraph" or '"ls_integration"' in metadata:
        return agent_reading(None, given, returned)
    return chain_reading(span, given, returned)


def _agent_name(span: Span) -> str:
    """CrewAI's spans are named after the agent's role and the method that ran."""
    return span.name.removesuffix("._execute_core")


def read(span: Span) -> Reading:
    attributes = span.attributes
    kind = str(attributes.get("openinference.span.kind", "CHAIN")).upper()
    match kind:
        case "LLM" | "EMBEDDING":
            reading = _read_model(span, is_embedding=kind == "EMBEDDING")
        case "TOOL":
            reading = _read_tool(span)
        case "AGENT" | "CHAIN":
            reading = _read_run(span, is_agent=kind == "AGENT")
        case "GUARDRAIL":
            reading = guardrail_reading(attributes.get("input.value"))
        case "PROMPT":
            reading = template_reading(attributes.get("input.value"))
        case "RETRIEVER":
            best = {"content": attributes.get("retrieval.documents.0.document.content")}
            reading = retriever_reading(attributes.get("input.value"), [best])
        case "EVALUATOR":
            reading = Reading(internal=True)
        case _:
            reading = Reading()
    reading.agent = first(attributes, ("agent.name", "gen_ai.agent.name")) or reading.agent
    return reading
