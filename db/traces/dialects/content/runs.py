"""The message and the answer in what a run was given and what it returned.

These can be any values of a program, so only shapes that leave no doubt are read.
"""

import re
from typing import Any

from ...values import first, mapping, parsed, unquoted
from . import chats, templates
from .messages import ASSISTANT, HIDDEN, message_list, read_message

_MESSAGE_KEYS = (
    "message",
    "user_message",
    "userMessage",
    "user_input",
    "userInput",
    "user_query",
    "user_msg",
    "question",
    "query",
    "query_str",
    "task",
    "input",
    "inputs",
    "input_args",
    "messages",
    "prompt",
)
_ANSWER_KEYS = (
    "answer",
    "final_answer",
    "final_output",
    "reply",
    "response",
    "output",
    "outputs",
    "messages",
    "last_message",
    "raw",
    "result",
    "text",
    "generation",
)
# A printed object or structure, as in `StopEvent(result=…`, `<generator object …` or `{'a': 1}`.
_PRINTED = re.compile(
    r"""[A-Za-z_][\w.]*\(\s*(?:\w+=|\))|<[\w.]+[ (>].{0,200}>\Z|\[*[{(]\s*["']|\[["'<\w]+[("',]"""
)
_NOTHING = ("", "None", "null", "undefined", "{}", "[]", *HIDDEN)
_ID = re.compile(r"\S*\d\S*")


def _structure(value: Any) -> Any:
    """JSON as its structure, prose as it is, and anything else that a program printed as None."""
    value = unquoted(value)
    if not isinstance(value, str):
        return value
    if value in _NOTHING:
        return None
    if value.startswith(("{", "[")):
        structure = parsed(value)
        if structure is not None:
            return structure
    return None if _PRINTED.match(value) else value


def _message_in_arguments(positional: Any, named: Any) -> str | None:
    if message := message_in(named):
        return message
    candidates = [message_in(argument) for argument in positional or ()]
    texts = [text for text in candidates if text and not _ID.fullmatch(text)]
    return texts[0] if len(texts) == 1 else None


def message_in(value: Any) -> str | None:
    value = _structure(value)
    if isinstance(value, str):
        if templates.is_observation(value):
            return None
        return templates.bare_message(value) or None
    if isinstance(value, list):
        prompt = chats.prompt_in(value)
        message = prompt.message if prompt else None
        if message and message.startswith("{") and parsed(message) is not None:
            return message_in(message)  # a chain's input, written as a user's message
        return message or None
    fields = mapping(value)
    if "role" in fields:
        return message_in([fields])
    if isinstance(fields.get("args"), list):
        return _message_in_arguments(fields["args"], fields.get("kwargs"))
    for key in _MESSAGE_KEYS:
        if key in fields and (message := message_in(fields[key])):
            return message
    return None


def _answer_in_messages(items: list[Any]) -> str | None:
    """Only the last message can be the answer: the others are history and steps."""
    messages = message_list(items)
    if not messages:
        return None
    last = read_message(messages[-1])
    if last.role != ASSISTANT:
        return None
    reply = chats.reply_of([last])
    if not reply or reply.tool_names is not None:
        return None
    return reply.text or None


def answer_in(value: Any) -> str | None:
    value = _structure(value)
    if isinstance(value, str):
        return templates.without_thinking(value)[0] or None
    if isinstance(value, list):
        return _answer_in_messages(value)
    fields = mapping(value)
    if "role" in fields or "lc" in fields or fields.get("type") == "ai":
        return _answer_in_messages([fields])
    if typed := fields.get("structured_response"):
        return templates.typed_result(typed)
    inner = first(fields, _ANSWER_KEYS)
    return answer_in(inner) if inner else None
