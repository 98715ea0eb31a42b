"""What a span says about its failure, and about why a model stopped."""

import re
from typing import Any

import msgspec

from ....enums import FinishReason
from ...values import name, text
from ...wire.signals import Span

_STATUS_IN_TEXT = re.compile(
    r"(?:\b(?:status(?:[ _]?code)?|error code|http(?:/[\d.]+)?|(?:client|server) error)\W{1,4}"
    r"|^(?:[\w.]+: )?)([45]\d\d)\b",
    re.IGNORECASE,
)
_CANCELLED = re.compile(r"CancelledError|AbortError|GeneratorExit")
# Frameworks raise these to wait for a person, or to hand over to another agent.
_PAUSE = re.compile(r"(?:Graph|Node)Interrupt|ApprovalRequired|CallDeferred|InterruptException")
_HANDOVER = re.compile(r"ParentCommand|StopAgentRun|StopResponse")
_FILTERED = re.compile(r"content[ _-]?(?:filter|policy)|ResponsibleAIPolicy", re.IGNORECASE)
_TRIPWIRE = re.compile(r"(?:\w+: )?Guardrail (?:tripwire triggered|\S+ triggered tripwire)")
_REFUSAL = re.compile(r"tripwire|\bblocked\b|violat|validation failed", re.IGNORECASE)
_GUARDRAIL_NAME = re.compile(r"""['"]guardrail['"]: ['"]([^'"]{1,256})['"]""")

_FINISH_WORDS = {
    FinishReason.STOP: "stop end_turn stop_sequence completed complete eos eos_token",
    FinishReason.TOOL_USE: "tool_calls tool_call tool_use function_call",
    FinishReason.LENGTH: "length max_tokens max_output_tokens model_length model_context_window_exceeded",
    FinishReason.CONTENT_FILTER: """content_filter content_filtered refusal safety recitation blocklist spii
        prohibited_content image_safety guardrail_intervened""",
    FinishReason.ERROR: "error failed malformed_function_call",
}
_FINISH_REASONS = {word: reason for reason, words in _FINISH_WORDS.items() for word in words.split()}


class Error(msgspec.Struct, gc=False):
    type: str = ""
    message: str = ""

    @classmethod
    def of(cls, span: Span) -> Error:
        """Stack traces are left out: they quote source code, and with it prompts."""
        thrown = next((fields for event, fields in reversed(span.events) if event == "exception"), {})
        kind = name(thrown.get("exception.type") or span.attributes.get("error.type"))
        message = (
            thrown.get("exception.message") or span.status_message or span.attributes.get("error.message")
        )
        first_lines = (text(message) or "").partition("Traceback (most recent call last)")[0]
        return cls(kind or "", first_lines.strip())

    @property
    def summary(self) -> str:
        return f"{self.type} {self.message[:500]}"

    def _is_named(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.search(self.type) or pattern.search(self.message, 0, 60))

    @property
    def is_cancellation(self) -> bool:
        return self._is_named(_CANCELLED)

    @property
    def is_pause(self) -> bool:
        return self._is_named(_PAUSE)

    @property
    def is_failure(self) -> bool:
        return not (self.is_pause or self._is_named(_HANDOVER))

    @property
    def is_content_filter(self) -> bool:
        return bool(_FILTERED.search(self.summary))

    @property
    def http_status(self) -> int | None:
        found = _STATUS_IN_TEXT.search(self.message, 0, 500) or _STATUS_IN_TEXT.search(self.type)
        return int(found[1]) if found else None

    def tripped(self, guardrail: str | None) -> list[str] | None:
        """The names of the guardrails that stopped the run. `guardrail` is the span's name, if it is one.

        The OpenAI Agents SDK says so on a span above the guardrail. A guardrail that broke stopped nothing.
        """
        own_name = [guardrail] if guardrail else []
        if _TRIPWIRE.match(self.message) or self.type.endswith("GuardrailTripwireTriggered"):
            return _GUARDRAIL_NAME.findall(self.message) or own_name
        if guardrail is not None and _REFUSAL.search(self.summary):
            return own_name
        return None


def has_exception(span: Span) -> bool:
    return "exception" in dict(span.events)


def finish_word(stated: Any) -> str:
    """The last of a list, or of the text of one; `FinishReason.STOP` and `tool-calls` are spellings too."""
    if isinstance(stated, list):
        stated = stated[-1] if stated else None
    if not isinstance(stated, str):
        return ""
    last = stated.rpartition(",")[2].strip("[]()\"' ")
    return last.rpartition(".")[2].lower().replace("-", "_")


def finish_reason(stated: Any) -> FinishReason | None:
    word = stated and finish_word(stated)
    return _FINISH_REASONS.get(word, FinishReason.OTHER) if word else None
