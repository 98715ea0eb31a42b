"""One chat message, in any of the formats that providers and frameworks use."""

from typing import Any, NamedTuple

import msgspec

from ...values import Attributes, first, mapping, mappings, name, parsed

USER = "user"
ASSISTANT = "assistant"
TOOL = "tool"
HIDDEN = ("__REDACTED__", "[REDACTED]", "<elided>", "redacted-by-litellm")

_ROLES = {
    **dict.fromkeys(("user", "human", "humanmessage"), USER),
    **dict.fromkeys(("assistant", "ai", "aimessage", "aimessagechunk", "model", "chatbot"), ASSISTANT),
    **dict.fromkeys(("tool", "function", "toolmessage", "tool-response"), TOOL),
    **dict.fromkeys(("system", "systemmessage", "developer"), "system"),
}
_TEXT_PARTS = (None, "text", "input_text", "output_text", "refusal")
_CALL_PARTS = ("tool_call", "tool-call", "tool_use", "function_call")
_RESULT_PARTS = ("tool_call_response", "tool-result", "tool_result", "function_call_output")
# Bedrock, Gemini and Haystack name a part by its one key.
_CALL_KEYS = ("toolUse", "function_call", "functionCall", "tool_call")
_RESULT_KEYS = ("toolResult", "function_response", "functionResponse", "tool_call_result")
_PART_KEYS = frozenset(
    {"type", "text", "image", "document", "video", "reasoningContent", *_CALL_KEYS, *_RESULT_KEYS}
)
_ID_KEYS = ("tool_call_id", "call_id", "toolCallId", "toolUseId", "tool_use_id", "id")


class ToolUse(NamedTuple):
    """A call of a tool, or its result."""

    id: str | None
    name: str | None
    arguments: Any = None


class Message(msgspec.Struct, gc=False):
    role: str
    text: str = ""
    calls: list[ToolUse] = []
    results: list[ToolUse] = []

    @property
    def is_answer(self) -> bool:
        return self.role == ASSISTANT and bool(self.text) and not self.calls


def _tool_use(part: Attributes) -> ToolUse:
    part = mapping(part.get("origin")) or part
    function = mapping(part.get("function")) or part
    return ToolUse(
        name(first(part, _ID_KEYS)),
        name(first(function, ("name", "toolName", "tool_name"))),
        first(function, ("arguments", "args", "input")),
    )


def is_plain(content: Any) -> bool:
    """Whether a message's content is its text as it stands."""
    return isinstance(content, str) and not content.startswith("[{") and content not in HIDDEN


def _parts(content: Any) -> list[Any]:
    if isinstance(content, str) and content.startswith("[{"):
        parts = parsed(content)
        if parts and all(not _PART_KEYS.isdisjoint(mapping(part)) for part in parts):
            return list(parts)
    if isinstance(content, dict) and isinstance(content.get("parts"), list):
        return list(content["parts"])
    return content if isinstance(content, list) else [content]


def _read_part(part: Attributes, message: Message) -> Any:
    """Adds a tool's call or result to the message, or returns the part's text. Thinking has none."""
    kind = part.get("type") or part.get("block_type")
    if kind in _CALL_PARTS:
        message.calls.append(_tool_use(part))
    elif kind in _RESULT_PARTS:
        message.results.append(_tool_use(part))
    elif call := first(part, _CALL_KEYS):
        message.calls.append(_tool_use(mapping(call)))
    elif result := first(part, _RESULT_KEYS):
        message.results.append(_tool_use(mapping(result)))
    elif kind in _TEXT_PARTS and not part.get("thought"):
        return first(part, ("text", "content", "refusal"))
    return None


def _unwrapped(fields: Attributes) -> Attributes:
    """LangChain serialises a message as its class and its fields."""
    inner = fields.get("kwargs") or fields.get("data")
    if "role" in fields or not isinstance(inner, dict):
        return fields
    path = fields.get("id")
    kind = path[-1] if isinstance(path, list) and path else fields.get("type")
    return inner | {"type": kind}


def _repeats_call(text: str, calls: list[ToolUse]) -> bool:
    """Some instrumentors write a tool call a second time, as the JSON of a text part."""
    return text.startswith(("{", "[{")) and any(call.id and call.id in text for call in calls)


def read_message(fields: Attributes, default_role: str = "") -> Message:
    fields = _unwrapped(fields)
    kind = fields.get("type")
    role = str(fields.get("role") or default_role).lower()
    message = Message(_ROLES.get(role or str(kind).lower(), role))
    content = first(fields, ("parts", "content", "blocks", "refusal"))
    if kind in _CALL_PARTS or kind in _RESULT_PARTS:  # the Responses API's items stand alone
        content = [fields]
    elif kind == "reasoning":
        return Message("reasoning")

    texts = []
    for part in _parts(content):
        text = _read_part(part, message) if isinstance(part, dict) else part
        if text and isinstance(text, str) and text not in HIDDEN:
            texts.append(text)
    if calls := first(fields, ("tool_calls", "toolCalls")):
        message.calls += map(_tool_use, mappings(parsed(calls)))

    if message.role == TOOL or fields.get("tool_call_id"):
        is_definition = mapping(content).get("type") == "function"  # Langfuse lists the tools as messages
        if not message.results and not is_definition:
            message.results = [_tool_use(fields)]
        return message
    if message.calls:
        texts = [text for text in texts if not _repeats_call(text, message.calls)]
    message.text = "\n".join(texts)
    return message


def message_list(value: Any) -> list[Attributes]:
    """The items of a list that can be messages. LangChain nests the list, and takes (role, text) pairs."""
    if not isinstance(value, list):
        return []
    found: list[Attributes] = []
    for item in value:
        match item:
            case dict():
                found.append(item)
            case [str(role), content]:
                found.append({"role": role, "content": content})
            case list():
                found += mappings(item)
    return found
