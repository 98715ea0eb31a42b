"""What a dialect makes of a span. It is still raw, and never reaches the disk."""

from datetime import datetime
from decimal import Decimal
from typing import Any

import msgspec

from ..facts import Filler, Kind
from ..values import first, mapping, mappings, number, parsed, unquoted
from ..wire.signals import Span
from .content import fillers, runs, tools, usage
from .content.chats import Prompt, Reply, choices_of
from .content.errors import Error


class ModelRequest(msgspec.Struct, gc=False):
    provider: Any = None
    requested_model: Any = None
    response_model: Any = None
    response_id: Any = None
    finish_reason: Any = None
    counts: usage.Counts = {}
    prompt: Prompt | None = None
    reply: Reply | None = None
    first_token_ms: Decimal | float | None = None
    server_address: Any = None
    service_tier: Any = None
    cost: Decimal | None = None
    cost_is_reliable: bool = False  # its sender is known to price well
    ends_stream: bool = False  # the span only adds the reply and the usage to an earlier one
    is_sub_agents: bool = False  # as the span itself shows

    def add_counts(self, counts: usage.Counts) -> None:
        """Adds those that are not known yet."""
        self.counts = counts | self.counts

    def add_response(self, value: Any) -> None:
        """Fills the gaps from a provider's or LangChain's whole response, or its JSON."""
        response = mapping(parsed(value))
        if not response:
            return
        details = mapping(response.get("llm_output")) or response
        used = mapping(first(details, ("usage", "token_usage", "usage_metadata", "usageMetadata")))
        self.add_counts(usage.in_object(used))
        self.response_id = self.response_id or first(details, ("id", "response_id", "responseId"))
        self.response_model = self.response_model or first(details, ("model", "model_name", "modelVersion"))
        self.service_tier = details.get("service_tier") or used.get("service_tier") or self.service_tier
        self.finish_reason = self.finish_reason or _finish_reason_in(response)
        if used.get("speed") == "fast":
            self.service_tier = "fast"
        if cost := number(used.get("cost")):  # OpenRouter states what it charges
            self.cost, self.cost_is_reliable = cost, True
        items = [item.get("type") for item in mappings(response.get("output"))]
        for field, item in (("web_searches", "web_search_call"), ("file_searches", "file_search_call")):
            if item in items:
                self.counts[field] = items.count(item)

    def set_first_token_time(self, stated: Any, span: Span) -> None:
        try:
            seconds = datetime.fromisoformat(unquoted(stated)).timestamp()
        except TypeError, ValueError, OverflowError:
            return
        self.first_token_ms = seconds * 1000 - span.start_ns / 1e6


def _finish_reason_in(response: dict[str, Any]) -> Any:
    choices = choices_of(response)
    if choices:
        details = mapping(choices[0].get("generation_info")) or choices[0]
        return first(details, ("finish_reason", "finishReason"))
    unfinished = mapping(response.get("incomplete_details"))
    return first(response, ("stop_reason", "stopReason")) or unfinished.get("reason")


class ToolCall(msgspec.Struct, gc=False):
    name: Any
    id: Any = None
    arguments: Any = None
    result: Any = None


class Reading(msgspec.Struct, gc=False):
    kind: Kind = Kind.PLAIN
    agent: Any = None
    internal: bool = False
    error: Error | None = None  # one that the span's status does not show
    understood: bool = True

    request: ModelRequest | None = None
    tool: ToolCall | None = None

    message: str | None = None  # what a run or a guardrail was given
    answer: str | None = None
    anonymous: bool = False  # a run whose name says nothing about what it is for
    filler: Filler | None = None


def model_reading(request: ModelRequest, *, is_embedding: bool = False) -> Reading:
    return Reading(Kind.MODEL, request=request, internal=is_embedding)


def tool_reading(name: Any, call_id: Any, arguments: Any, result: Any) -> Reading:
    result, failed = tools.bare_result(result)
    reading = Reading(Kind.TOOL, tool=ToolCall(name, call_id, tools.bare_arguments(arguments), result))
    reported = tools.mcp_error(result)
    if failed or reported is not None:
        reading.error = Error(message=reported or "")
    return reading


def agent_reading(name: Any, given: Any = None, returned: Any = None) -> Reading:
    return Reading(Kind.AGENT, agent=name, message=runs.message_in(given), answer=runs.answer_in(returned))


def template_reading(given: Any) -> Reading:
    """`given` is the template's variables, or the value of its only one."""
    if not given:
        return Reading()
    variables = mapping(parsed(given)) or {"input": given}
    filler = Filler(variables=fillers.possible_messages(variables))
    return Reading(Kind.FILLER, message=runs.message_in(variables), filler=filler)


def retriever_reading(given: Any, found: Any) -> Reading:
    query = runs.message_in(given)
    if not query:
        return Reading()
    filler = Filler(filled_length=len(query) + fillers.document_length(found))
    return Reading(Kind.FILLER, message=query, filler=filler)


def is_template(step_name: Any) -> bool:
    """LangChain's steps are named after their classes."""
    return str(step_name).endswith("PromptTemplate")


def chain_reading(span: Span, given: Any, returned: Any = None) -> Reading:
    """What an inner step returns counts only if it was given a message: it may well be a tool's result."""
    if is_template(span.name):
        return template_reading(given)
    message = runs.message_in(given)
    answer = runs.answer_in(returned) if message or not span.parent_id else None
    if not (given or answer):
        return Reading()
    return Reading(Kind.CHAIN, message=message, answer=answer)


def guardrail_reading(given: Any = None) -> Reading:
    return Reading(Kind.GUARDRAIL, internal=True, message=runs.message_in(given))
