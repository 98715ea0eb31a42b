"""The words that frameworks put around a message or an answer, where they are always the same."""

import re
from typing import Any, NamedTuple

from ...values import mapping, parsed, text


class _Wrapping(NamedTuple):
    start: str  # of the whole text
    before: str  # the words on either side of the message
    after: str


_WRAPPINGS = (
    # CrewAI
    _Wrapping("\nCurrent Task: ", "\nCurrent Task: ", "\n\nThis is the expected criteria"),
    # smolagents
    _Wrapping("New task:\n", "New task:\n", "\nYou have been provided with these additional arguments"),
    # LlamaIndex
    _Wrapping("Context information is below.", "\nQuery: ", "\nAnswer: "),
    _Wrapping("Context information from multiple sources is below.", "\nQuery: ", "\nAnswer: "),
)
_STARTS = tuple(wrapping.start for wrapping in _WRAPPINGS)
_OBSERVATION = ("Observation:", "<tool_response>", "<tool_result>")
_RELAYED = "For context:"  # how Google ADK tells an agent what the others did
_PROCEED = "Now proceed and carry out this plan."  # smolagents' words, in the user's role
_PREPARATIONS = (
    # smolagents plans
    "You are a world expert at analyzing a situation",
    # LlamaIndex rewrites the question
    "Given the following conversation between a user and an AI assistant and a follow up",
    "Given a conversation (between Human and Assistant) and a follow up message",
)

_THINKING = re.compile(r"\s*<(think|thinking|reasoning)>.*?(?:</\1>\s*|\Z)", re.DOTALL)
_REACT_ANSWER = re.compile(r"^(?:Final )?Answer: *", re.MULTILINE)
_REACT_ACTION = re.compile(r"^Action: *([\w.-]{1,256})", re.MULTILINE)
_CODE = re.compile(r"^(?:<code>|```py)", re.MULTILINE)
_OUTPUT_TOOLS = ("final_result", "final_answer")  # of pydantic-ai and smolagents


def is_observation(user_text: str) -> bool:
    """Whether it is a tool's result, fed back in the user's role."""
    return user_text.startswith(_OBSERVATION)


def is_relayed(user_text: str) -> bool:
    return user_text == _PROCEED or (user_text.startswith(_RELAYED) and "] " in user_text)


def is_preparation(prompt: str) -> bool:
    """Whether a framework asks this for itself, before the work on the answer."""
    return prompt.lstrip().startswith(_PREPARATIONS)


def bare_message(user_text: str) -> str:
    """Without a framework's words around it. Empty if the text was cut before the message."""
    if not user_text.startswith(_STARTS):
        return user_text
    wrapping = next(wrapping for wrapping in _WRAPPINGS if user_text.startswith(wrapping.start))
    _, found, rest = user_text.rpartition(wrapping.before)
    message, _, _ = rest.partition(wrapping.after)
    return message if found else ""


def without_thinking(reply: str) -> tuple[str, list[str] | None]:
    """What a reply says to the visitor, and the tools that it asks for in words."""
    if thinking := _THINKING.match(reply):
        reply = reply[thinking.end() :]
    if not reply.startswith(("Thought:", "Action:")):
        return reply, None
    if action := _REACT_ACTION.search(reply):
        return "", [action[1]]
    if answer := _REACT_ANSWER.search(reply):
        return reply[answer.end() :], None
    if _CODE.search(reply) and "final_answer(" not in reply:
        return "", []
    return "", None


def is_output_tool(tool_name: str | None) -> bool:
    """Whether calling it is how an agent gives its result."""
    return bool(tool_name and tool_name.startswith(_OUTPUT_TOOLS))


def typed_result(arguments: Any) -> str:
    fields = mapping(parsed(arguments))
    if fields.keys() == {"answer"}:
        arguments = fields["answer"]
    return text(arguments) or ""
