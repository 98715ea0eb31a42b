"""The attributes that say something about a span's round, on whichever span or resource they are."""

import re
from typing import Any

from ..facts import CONVERSATION, JOB, LABEL, POLICY, ROUND, VISITOR, WIDGET, Marks
from ..values import Attributes, cached_by_names, name, unquoted

_OWN_LABEL = "roundlog.label."
_APP_CONTEXT = (
    "traceloop.association.properties.",
    "ai.telemetry.metadata.",
    "ai.settings.context.",
    "ai.settings.runtimeContext.",
    "langsmith.metadata.",
    "langfuse.trace.metadata.",
    "mastra.metadata.",
)
# What libraries write in place of an id. Microsoft's Agent Framework names the previous response.
_NO_ID = re.compile(r"\[(?:Scrubbed|REDACTED)|__REDACTED__|<elided>|resp_|(?:None|null|undefined)\Z")


def _chosen_by_app(*keys: str) -> list[str]:
    return [prefix + key for key in keys for prefix in _APP_CONTEXT]


_SPELLINGS = {
    CONVERSATION: [
        *("pydantic_ai.root_conversation_id", "gen_ai.conversation.id", "session.id", "langfuse.session.id"),
        *("spring.ai.chat.client.conversation.id", "mlflow.trace.session", "conversation.id"),
        *_chosen_by_app("conversationId", "conversation_id", "sessionId", "session_id"),
        *_chosen_by_app("threadId", "thread_id"),
    ],
    VISITOR: [
        *("user.id", "enduser.id", "enduser.pseudo.id", "langfuse.user.id", "mlflow.trace.user"),
        *_chosen_by_app("userId", "user_id", "resourceId"),
    ],
    WIDGET: ["roundlog.widget.id"],
    JOB: ["roundlog.job.id"],
    ROUND: ["roundlog.round.id"],
    POLICY: ["roundlog.violation.policy_version"],
    f"{LABEL}release": ["service.version", "langfuse.release"],
    f"{LABEL}environment": ["deployment.environment.name", "deployment.environment", "langfuse.environment"],
}


@cached_by_names
def keys_in(names: frozenset[str]) -> list[tuple[str, str]]:
    """Each attribute that is a mark, with the mark's name. Of two spellings, the first one wins."""
    found = []
    for key in sorted(names):
        if key.startswith(_OWN_LABEL):
            found.append((key, LABEL + key.removeprefix(_OWN_LABEL)))
    for mark, keys in _SPELLINGS.items():
        found += [(key, mark) for key in keys if key in names]
    return found


def _as_text(value: Any) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and not value.is_integer():
        return str(value)
    return name(unquoted(value))


def marks_in(attributes: Attributes, keys: list[tuple[str, str]]) -> Marks:
    marks: Marks = {}
    for key, mark in keys:
        value = _as_text(attributes.get(key))
        if not value or (mark in (CONVERSATION, VISITOR) and _NO_ID.match(value)):
            continue
        marks.setdefault(mark, value)
    return marks
