"""The Vercel AI SDK up to version 6. Version 7 follows the GenAI conventions."""

from ..facts import Kind
from ..values import first, number
from ..wire.signals import Span
from . import genai
from .content import chats, usage
from .content.messages import read_message
from .reading import ModelRequest, Reading, model_reading, tool_reading


def _read_request(span: Span) -> ModelRequest:
    attributes = span.attributes
    written = {
        "content": first(attributes, ("ai.response.text", "ai.response.object")),
        "tool_calls": attributes.get("ai.response.toolCalls"),
    }
    return ModelRequest(
        provider=str(attributes.get("ai.model.provider") or "").partition(".")[0],  # as in openai.chat
        requested_model=attributes.get("ai.model.id"),
        response_model=attributes.get("ai.response.model"),
        response_id=attributes.get("ai.response.id"),
        finish_reason=attributes.get("ai.response.finishReason"),
        counts=usage.in_attributes(attributes, span.attribute_names),
        prompt=chats.prompt_in(attributes.get("ai.prompt.messages")),
        reply=chats.reply_of([read_message(written)]),
        first_token_ms=number(attributes.get("ai.response.msToFirstChunk")),
    )


def read(span: Span) -> Reading:
    attributes = span.attributes
    if "gen_ai.operation.name" in attributes:
        return genai.read(span)
    operation = str(attributes.get("ai.operationId")).rpartition(".")[2]
    match operation:
        case "doGenerate" | "doStream" | "doEmbed":
            reading = model_reading(_read_request(span), is_embedding=operation == "doEmbed")
        case "toolCall":
            reading = tool_reading(
                attributes.get("ai.toolCall.name") or span.name,
                attributes.get("ai.toolCall.id"),
                first(attributes, ("ai.toolCall.args", "ai.toolCall.input")),
                first(attributes, ("ai.toolCall.result", "ai.toolCall.output")),
            )
        case "generateText" | "streamText" | "generateObject" | "streamObject":
            reading = Reading(Kind.AGENT)  # its input is the prompt, which its requests show too
        case _:
            reading = Reading()
    reading.agent = attributes.get("ai.telemetry.functionId")
    reading.anonymous = not reading.agent
    return reading
