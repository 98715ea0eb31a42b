"""Log records and span events: a request's content, a visitor's rating, and native records."""

from collections.abc import Callable
from typing import Any

import msgspec

from ..enums import Rating
from .arrivals import BAD_IDS, SPAN_ID_BYTES, Arrivals
from .bills import clean_name
from .dialects import genai
from .dialects.content import chats
from .dialects.content.messages import read_message
from .facts import Fact, Kind, LogTimes, Prompt, Text, Thumb, digest, digest_of
from .values import Attributes, count, mapping, parsed
from .wire.signals import Log, Span

Prose = Callable[[Any], Text | None]  # cleans a text

RECORD = "roundlog.record"
_EVALUATION = "gen_ai.evaluation.result"
_CONTENT = frozenset({genai.DETAILS, genai.CHOICE, *genai.ROLES})
_RATINGS = {"thumbs_up": Rating.UP, "thumbs_down": Rating.DOWN}
_BAD_RATING = "`user_feedback` needs thumbs_up or thumbs_down as its `gen_ai.evaluation.score.label`"


def _clean_names(names: list[str] | tuple[str, ...]) -> tuple[str, ...]:
    return tuple(filter(None, map(clean_name, dict.fromkeys(names))))


def add_content(fact: Fact, prompt: chats.Prompt | None, reply: chats.Reply | None, prose: Prose) -> None:
    if prompt:
        fact.input = prose(prompt.message)
        names = prompt.tool_names and _clean_names(prompt.tool_names)
        fact.prompt = Prompt(
            prompt.result_count,
            names,
            prompt.earlier_answer,
            prompt.earlier_message,
            variables=prompt.variables,
            has_only_visitor_as_user=prompt.has_only_visitor_as_user,
        )
    if reply:
        fact.output = prose(reply.text)
        if reply.tool_names is not None:
            fact.asked = _clean_names(reply.tool_names)


def _is_feedback(event: str, fields: Attributes) -> bool:
    return event == _EVALUATION and fields.get("gen_ai.evaluation.name") == "user_feedback"


def _thumb(fields: Attributes, time: int, prose: Prose) -> Thumb | None:
    label = str(fields.get("gen_ai.evaluation.score.label")).strip().lower()
    if label not in _RATINGS:
        return None
    return Thumb(time, _RATINGS[label], prose(fields.get("gen_ai.evaluation.explanation")))


def add_span_events(fact: Fact, span: Span, prose: Prose) -> None:
    for event, fields in span.events:
        if _is_feedback(event, fields):
            fact.thumb = _thumb(fields, fact.end, prose) or fact.thumb


def _prompt_of_one_message(log: Log, fields: Attributes, read: chats.Prompt) -> Prompt | None:
    """A single message does not show whether it is history: only its time among the others does."""
    time = (log.time_ns or 1) + count(fields.get("CHAT_MESSAGE_INDEX"))
    if read.message is not None:
        return Prompt(log_times=LogTimes(message=time))
    if read.result_count:
        return Prompt(log_times=LogTimes(result=time))
    said = read_message(fields, genai.ROLES[log.event_name])
    if said.is_answer:
        return Prompt(earlier_answer=digest(said.text), log_times=LogTimes(earlier_answer=time))
    return None


def _add_logged_content(fact: Fact, log: Log, prose: Prose) -> None:
    fields = log.attributes | mapping(parsed(log.body))
    prompt, reply = genai.content({}, [(log.event_name, fields)])
    add_content(fact, prompt, reply, prose)
    if prompt and log.event_name in genai.ROLES:
        fact.prompt = _prompt_of_one_message(log, fields, prompt)


def add_log(log: Log, arrivals: Arrivals, prose: Prose) -> None:
    """Adds what the log record says of its span, as the fact of a span that is not seen yet."""
    is_feedback = log.event_name == _EVALUATION and _is_feedback(log.event_name, log.attributes)
    if not is_feedback and log.event_name not in _CONTENT:
        return
    arrivals.start_reading(log.origin)
    arrival = arrivals.of(log.trace_id)
    span_id = int.from_bytes(log.span_id)
    if not (arrival and span_id and len(log.span_id) == SPAN_ID_BYTES):
        arrivals.reject(f"a GenAI event must name its span: {BAD_IDS}")
        return
    time = log.time_ns // 1000
    fact = Fact(span_id ^ arrival.mask, start=time, end=time, kind=Kind.UNSEEN)
    if is_feedback:
        fact.thumb = _thumb(log.attributes, time, prose)
        if not (fact.thumb and time):
            arrivals.reject(_BAD_RATING if time else "a rating needs a time")
            return
    else:
        _add_logged_content(fact, log, prose)
    if fact.thumb or fact.prompt or fact.output or fact.asked:
        arrival.facts.append(fact)


def record_json(log: Log) -> bytes:
    """The native record in a log record's body, which is a map or its JSON."""
    if isinstance(log.body, str):
        return log.body.encode()
    if isinstance(log.body, bytes):
        return log.body
    return msgspec.json.encode(log.body)


def _merge_messages(fact: Fact, logged: Fact, new: Prompt, times: LogTimes) -> None:
    """Of each role, the message that was logged last counts."""
    prompt = fact.prompt or Prompt()
    known = prompt.log_times or LogTimes()
    is_other_message = digest_of(logged.input) != digest_of(fact.input)
    if times.message and times.message >= known.message and is_other_message:
        fact.input = logged.input
    earlier_answer = prompt.earlier_answer
    if times.earlier_answer > known.earlier_answer:
        earlier_answer = new.earlier_answer
    latest = LogTimes(
        max(known.message, times.message),
        max(known.earlier_answer, times.earlier_answer),
        max(known.result, times.result),
    )
    has_results = bool(latest.result) and latest.result >= latest.message
    fact.prompt = Prompt(int(has_results), earlier_answer=earlier_answer, log_times=latest)


def _merge_content(fact: Fact, logged: Fact) -> None:
    has_whole_prompt = fact.prompt and not fact.prompt.log_times
    if logged.prompt and not has_whole_prompt:
        if logged.prompt.log_times:
            _merge_messages(fact, logged, logged.prompt, logged.prompt.log_times)
        else:
            fact.prompt, fact.input = logged.prompt, logged.input
    fact.output = fact.output or logged.output
    if logged.asked is not None and not fact.asked:
        fact.asked = logged.asked


def merge(fact: Fact, logged: Fact) -> bool:
    """Adds to a fact what log records showed of its span, and says whether that was news."""
    before = msgspec.structs.replace(fact)
    if logged.thumb and (not fact.thumb or logged.thumb.time > fact.thumb.time):
        fact.thumb = logged.thumb
    if fact.kind in (Kind.UNSEEN, Kind.MODEL):
        _merge_content(fact, logged)
    return fact != before
