"""What each instrumentation scope has sent in the last seven days, and what to set where it falls short."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

from ..enums import SourceProblemKind
from ..models.sources import COUNTS, KEPT_FOR
from .reader import Reader

MAX_SOURCES = 200

_HINTS = {
    SourceProblemKind.NOT_UNDERSTOOD: (
        "Spans look like AI but made no record: instrument the model's client too, or give its spans"
        " gen_ai.operation.name, gen_ai.request.model and gen_ai.usage.*."
    ),
    SourceProblemKind.NO_TEXT: (
        "Calls have no message and no answer: {switch}, or set roundlog.visitor_message and roundlog.answer."
    ),
    SourceProblemKind.NO_USAGE: (
        "Calls have no token counts, and so no cost: ask for usage when streaming"
        " (stream_options.include_usage), or set gen_ai.usage.input_tokens and gen_ai.usage.output_tokens."
    ),
    SourceProblemKind.UNPRICED: (
        "A model has no price: run `roundlog prices refresh`, or set one with `roundlog prices set`."
    ),
    SourceProblemKind.CUT_OFF: (
        "Spans have lost attributes or the ends of texts: raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT and"
        " OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT."
    ),
    SourceProblemKind.REJECTED: (
        "Spans or log records were refused: the response's partial success gives each reason, and"
        " /v1/records gives it for the body of a roundlog.record."
    ),
}
_ANY_SWITCH = "switch on the library's content capture"
_SWITCHES = {  # by a word in the scope's name
    "com.anthropic.sdk": "add an instrumentor that records content, since Anthropic's SDK records none",
    "openinference": "unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS",
    "haystack": "set HAYSTACK_CONTENT_TRACING_ENABLED=true",
    "semantic_kernel": (
        "set SEMANTICKERNEL_EXPERIMENTAL_GENAI_ENABLE_OTEL_DIAGNOSTICS_SENSITIVE=true and export logs"
    ),
    "agent_framework": "pass enable_sensitive_data=True to configure_otel_providers",
    "pydantic-ai": "leave include_content on in InstrumentationSettings",
    "openai_v2": "set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true and export logs",
    "genai": "set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY",
    "gcp.vertex.agent": "set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY",
}

_SOURCES = f"""
    SELECT max(service) AS service, max(scope) AS scope, max(version) AS version,
        max(last_seen_at) FILTER (WHERE scope IS NOT NULL) AS last_seen_at,
        {", ".join(f"sum({column})::bigint AS {column}" for column in COUNTS)}
    FROM source_day WHERE account_id = $1 AND day > $2
    GROUP BY sender HAVING max(scope) IS NOT NULL
    ORDER BY last_seen_at DESC, service, scope, version LIMIT {MAX_SOURCES}"""


class Problem(NamedTuple):
    kind: SourceProblemKind
    amount: int
    hint: str


class Source(NamedTuple):
    service: str | None
    scope: str
    version: str | None
    last_seen_at: datetime
    span_count: int
    problems: list[Problem]


def _source(row: Any) -> Source:
    switch = next((switch for word, switch in _SWITCHES.items() if word in row["scope"]), _ANY_SWITCH)
    problems = []
    for kind, hint in _HINTS.items():
        amount = row[kind.lower()]
        if amount > 0:
            problems.append(Problem(kind, amount, hint.format(switch=switch)))
    return Source(row["service"], row["scope"], row["version"], row["last_seen_at"], row["spans"], problems)


async def read_sources(reader: Reader) -> list[Source]:
    """The one that was seen last comes first."""
    rows = await reader.fetch(_SOURCES, (datetime.now(UTC) - KEPT_FOR).date())
    return [_source(row) for row in rows]
