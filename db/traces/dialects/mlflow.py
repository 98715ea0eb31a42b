"""MLflow Tracing, which writes each of its attributes as JSON."""

from typing import Any

from ..values import first, mapping, number, parsed, unquoted
from ..wire.signals import Span
from .content import chats, usage
from .reading import (
    ModelRequest,
    Reading,
    agent_reading,
    chain_reading,
    guardrail_reading,
    model_reading,
    retriever_reading,
    tool_reading,
)


def _read_request(span: Span, given: Any, returned: Any) -> ModelRequest:
    attributes = span.attributes
    request = ModelRequest(
        provider=unquoted(first(attributes, ("mlflow.llm.provider", "mlflow.message.format"))),
        requested_model=mapping(parsed(given)).get("model"),
        response_model=unquoted(attributes.get("mlflow.llm.model")),
        prompt=chats.prompt_in(given),
        reply=chats.reply_or_text(unquoted(returned)),
        cost=number(mapping(parsed(attributes.get("mlflow.llm.cost"))).get("total_cost")),
    )
    request.add_response(returned)  # the provider's own counts are the finer ones
    request.add_counts(usage.in_object(attributes.get("mlflow.chat.tokenUsage")))
    return request


def read(span: Span) -> Reading:
    attributes = span.attributes
    given, returned = attributes.get("mlflow.spanInputs"), attributes.get("mlflow.spanOutputs")
    kind = unquoted(attributes.get("mlflow.spanType"))
    match kind:
        case "CHAT_MODEL" | "LLM" | "EMBEDDING":
            return model_reading(_read_request(span, given, returned), is_embedding=kind == "EMBEDDING")
        case "TOOL":
            return tool_reading(span.name, None, given, returned)
        case "AGENT":
            return agent_reading(span.name, given, returned)
        case "CHAIN" | "WORKFLOW" | "UNKNOWN":
            return chain_reading(span, given, returned)
        case "RETRIEVER":
            return retriever_reading(given, returned)
        case "GUARDRAIL":
            return guardrail_reading(given)
        case "EVALUATOR":
            return Reading(internal=True)
    return Reading()
