"""Pipecat: the GenAI conventions, with a request's texts under `input` and `output`."""

import re

from ..facts import Kind
from ..values import number
from ..wire.signals import Span
from . import genai
from .content import chats, usage
from .reading import ModelRequest, Reading

_CACHE_APART = ("anthropic", "aws")  # the providers whose cached tokens are not in the input count
_SNAPSHOT = re.compile(r"(.+)-\d{4}-\d\d-\d\d")


def _mend_numbers(request: ModelRequest) -> None:
    if str(request.provider).startswith(_CACHE_APART):
        usage.add_cache_to_input(request.counts)
    # After the first response, a service gives the model that answered as the one that it asks for.
    if snapshot := _SNAPSHOT.fullmatch(str(request.requested_model)):
        request.requested_model = snapshot[1]
        request.response_model = request.response_model or snapshot[0]


def read(span: Span) -> Reading:
    attributes = span.attributes
    if "turn.number" in attributes:
        return Reading(Kind.TURN)
    reading = genai.read(span)
    request = reading.request
    if not request:
        return reading
    given = attributes.get("input")
    if attributes.get("input_modality") and isinstance(given, str):  # a speech model's transcript
        request.prompt = chats.Prompt(given)
    request.prompt = request.prompt or chats.prompt_in(given)
    request.reply = request.reply or chats.reply_or_text(attributes.get("output"))
    if span.origin.scope.startswith("pipecat"):
        _mend_numbers(request)
        if request.prompt:
            request.prompt.has_only_visitor_as_user = True
        if span.name == "llm" and not request.reply and request.counts.get("output_tokens"):
            request.reply = chats.Reply(tool_names=[])  # it records all text, but no tool calls
    if seconds := number(attributes.get("metrics.ttfb")):
        request.first_token_ms = seconds * 1000
    return reading
