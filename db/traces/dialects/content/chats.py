"""The little that is taken from a prompt and from a reply."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from ....write.cleaning import CUT_MARK
from ...facts import digest
from ...values import Attributes, first, mapping, mappings, parsed, what_is_left
from . import templates
from .messages import ASSISTANT, USER, Message, ToolUse, message_list, read_message

_PROMPT_KEYS = ("messages", "input", "contents", "prompt")


class Prompt(msgspec.Struct, gc=False):
    message: str | None = None  # the last user message; empty if it has no text
    result_count: int = 0  # the tool results since then
    tool_names: tuple[str, ...] = ()
    earlier_answer: int = 0  # digests of the exchange before the message
    earlier_message: int = 0
    variables: tuple[int, ...] = ()  # these two are as in facts.Prompt
    has_only_visitor_as_user: bool = False


class Reply(msgspec.Struct, gc=False):
    text: str = ""
    tool_names: list[str] | None = None  # empty if it asks for tools without naming them
    finish_reason: Any = None


def _is_visitors(message: Message) -> bool:
    if message.role != USER or (message.results and not message.text):
        return False
    return not (templates.is_observation(message.text) or templates.is_relayed(message.text))


def _read_history(prompt: Prompt, newest_first: Iterator[Message]) -> None:
    for message in newest_first:
        if _is_visitors(message):
            prompt.earlier_message = digest(templates.bare_message(message.text))
            return
        if message.role == ASSISTANT and message.text and not prompt.earlier_answer:
            prompt.earlier_answer = digest(message.text)


def prompt_of(newest_first: Iterator[Message]) -> Prompt | None:
    """Reads back only as far as the exchange before the last message. None if there are no messages."""
    prompt = None
    results: list[ToolUse] = []
    names_by_id: dict[str | None, str | None] = {}
    for message in newest_first:
        prompt = prompt or Prompt()
        results += reversed(message.results)
        if _is_visitors(message):
            prompt.message = templates.bare_message(message.text)
            _read_history(prompt, newest_first)
            break
        if message.role == USER and templates.is_observation(message.text):
            results.append(ToolUse(None, None))
        for call in message.calls:
            names_by_id[call.id] = call.name
    if prompt and results:
        names = [result.name or names_by_id.get(result.id) for result in reversed(results)]
        prompt.result_count = len(results)
        prompt.tool_names = tuple(dict.fromkeys(filter(None, names)))
    return prompt


def _messages_of_request(request: Any) -> list[Any]:
    if isinstance(request, dict):
        request = first(request, _PROMPT_KEYS)
    return message_list(request)


def _cut_prompt(messages: list[Message]) -> Prompt | None:
    """The end is missing, so the last user message that is left may be history."""
    prompt = prompt_of(reversed(messages))
    if not prompt or not prompt.message:
        return None
    position = max(n for n, message in enumerate(messages) if _is_visitors(message))
    following = messages[position + 1 :]
    is_answered = any(message.is_answer for message in following)
    is_being_worked_on = any(message.calls for message in following)
    if is_answered or (prompt.earlier_message and not is_being_worked_on):
        return None
    if not following:
        prompt.message += CUT_MARK
    return prompt


def prompt_in(value: Any) -> Prompt | None:
    """From a list of messages or a provider's whole request, or the JSON of either.

    A prompt that is one plain text is not read, since it holds the instructions too.
    """
    if not value:
        return None
    request = parsed(value)
    if request is None:
        left = _messages_of_request(what_is_left(value))
        return _cut_prompt([read_message(fields) for fields in left])
    return prompt_of(map(read_message, reversed(_messages_of_request(request))))


def reply_of(choices: Iterable[Message]) -> Reply | None:
    """Of several choices, the first that has text."""
    reply = None
    for message in choices:
        reply = reply or Reply()
        if message.role not in (ASSISTANT, ""):
            continue
        text, names = templates.without_thinking(message.text)
        for call in message.calls:
            if templates.is_output_tool(call.name):
                text = templates.typed_result(call.arguments)
            elif call.name:
                names = [*(names or ()), call.name]
        reply.text = reply.text or text
        if names is not None:
            reply.tool_names = [*(reply.tool_names or ()), *names]
    return reply


def plain_reply(text: str) -> Reply | None:
    return reply_of([Message(ASSISTANT, text)])


def choices_of(response: Attributes) -> list[Attributes]:
    return message_list(first(response, ("choices", "generations", "candidates")))


def _message_of_choice(choice: Attributes) -> Attributes:
    message = mapping(first(choice, ("message", "content")))
    return message or {"content": choice.get("text")}


def _messages_of_response(response: Any) -> list[Any]:
    """The messages in what a provider or a framework returned."""
    if not isinstance(response, dict):
        return mappings(response)
    if "role" in response or "lc" in response:
        return [response]
    choices = choices_of(response)
    if choices:
        return [_message_of_choice(choice) for choice in choices]
    inner = first(response, ("output", "replies", "message", "messages"))
    return _messages_of_response(inner) if inner else []


def reply_in(value: Any) -> Reply | None:
    """From a list of messages or a provider's whole response, or the JSON of either."""
    if not value:
        return None
    response = parsed(value)
    is_cut = response is None
    if is_cut:
        response = what_is_left(value)
    messages = _messages_of_response(response)
    reply = reply_of(map(read_message, messages))
    if not reply:
        return None
    reply.finish_reason = messages[-1].get("finish_reason")
    if is_cut and reply.text:
        reply.text += CUT_MARK
    return reply


def reply_or_text(value: Any) -> Reply | None:
    """For an attribute that holds either a response or just the text that the model wrote."""
    reply = reply_in(value)
    if reply or not isinstance(value, str) or value.startswith(("{", "[{")):
        return reply
    return plain_reply(value)
