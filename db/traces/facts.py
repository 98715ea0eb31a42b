"""What is kept of a span: a few named fields, already scrubbed and masked.

These structs are staged as arrays. A new field goes at the end, with a default; any other change needs a
new version in `staging.store`.
"""

from collections.abc import Callable, Iterator
from decimal import Decimal
from enum import IntEnum
from operator import attrgetter
from zlib import crc32

import msgspec
from msgspec.structs import replace

from ..enums import FailureKind, FinishReason, Purpose, Rating, Status

SECOND = 10**6  # times are microseconds
SLACK = 1000  # JavaScript rounds a span's start down to the millisecond

Marks = dict[str, str]  # what a span says of its round, by the names below
CONVERSATION = "conversation"
VISITOR = "visitor"
WIDGET = "widget"
JOB = "job"
ROUND = "round"
POLICY = "policy"
LABEL = "label."  # and the label's name


class Kind(IntEnum):
    PLAIN = 0  # it only links other spans
    UNSEEN = 1  # only its log records have come
    MODEL = 2
    TOOL = 3
    HTTP = 4  # a request that this service sent
    HANDOFF = 5
    GUARDRAIL = 6
    # The runs: spans that are given a message, and around the work on it.
    AGENT = 7
    CHAIN = 8  # a workflow or a function that records its input
    TURN = 9  # one exchange of a longer session
    POST = 10  # a request that this service received

    FILLER = 11  # a template or a retriever


RUNS = frozenset({Kind.AGENT, Kind.CHAIN, Kind.TURN, Kind.POST})


class Removed(IntEnum):
    """What erasure, retention or deletion has taken for good, a bit each."""

    TEXTS = 1
    ROUND_TEXTS = 2
    RECORD = 4
    ROUND = 8


def digest(value: str | None) -> int:
    """Tells values of one trace apart without keeping them. Zero stands for none."""
    if value is None:
        return 0
    return crc32(value.encode()) or 1


class Staged(msgspec.Struct, array_like=True, gc=False):
    pass


class Value(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """A part of a fact, which its copies share."""


class Text(Value, frozen=True):
    """Only the digest is staged once a row holds the value, or once no row can come to need it."""

    digest: int
    value: str | None = None

    @classmethod
    def of(cls, value: str | None) -> Text | None:
        return None if value is None else cls(digest(value), value)


def value_of(text: Text | None) -> str | None:
    return text.value if text else None


def digest_of(text: Text | None) -> int:
    return text.digest if text else 0


class Failure(Value, frozen=True):
    kind: FailureKind = FailureKind.OTHER
    cancelled: bool = False
    error: Text | None = None


class Request(Value, frozen=True):
    """A request to a model."""

    source: int  # see wire.Origin
    provider: str | None = None
    model: str | None = None
    counts: tuple[int, ...] = ()  # see `bills`
    finish_reason: FinishReason | None = None
    response_id: int = 0  # a digest
    snapshot: str | None = None
    first_token_ms: int | None = None
    server_address: str | None = None
    service_tier: str | None = None
    stated_cost: Decimal | None = None
    stated_cost_is_reliable: bool = False
    ends_stream: bool = False  # it only adds the reply and the usage to an earlier span
    is_sub_agents: bool = False  # as the span itself shows
    is_copy: bool = False  # another trace recorded the same request
    copied_by: tuple[int, ...] = ()  # the sources whose copy of this request is in another trace

    @property
    def kinds_counted(self) -> int:
        return len(self.counts) - self.counts.count(0)

    @property
    def input_and_output(self) -> tuple[int, int]:
        input_tokens, output_tokens, *_ = (*self.counts, 0, 0)
        return input_tokens, output_tokens


class LogTimes(Value, frozen=True):
    """Of the log records, one a message, that a prompt was put together from."""

    message: int = 0
    earlier_answer: int = 0
    result: int = 0


class Prompt(Value, frozen=True):
    """What a recorded prompt shows beside its last user message."""

    result_count: int = 0  # the tool results since that message
    tool_names: tuple[str, ...] = ()  # of those results
    earlier_answer: int = 0  # digests of the exchange before that message
    earlier_message: int = 0
    log_times: LogTimes | None = None
    variables: tuple[int, ...] = ()  # digests of those of its template that may be the visitor's message
    has_only_visitor_as_user: bool = False  # its framework feeds nothing back in the user's role


class Filler(Value, frozen=True):
    """How to tell a user message that a template or a retriever has filled in from the visitor's own."""

    variables: tuple[int, ...] | None = None  # of a template: digests of those that may be the message
    filled_length: int = 0  # of a retriever: that of its query and one document together


class Tool(Value, frozen=True):
    name: str
    call_id: int = 0  # a digest
    raw_result: int = 0  # a digest of the result, if masking has changed it
    toolkit: str | None = None
    arguments_cut: bool = False
    result_cut: bool = False
    result_withheld: bool = False
    paused: bool = False  # to wait for an approval


class Http(Value, frozen=True):
    method: str | None = None
    url: Text | None = None
    resent: bool = False

    @property
    def address(self) -> tuple[str | None, int]:
        return self.method, digest_of(self.url)


class Stated(Value, frozen=True):
    """What the application has said with `roundlog.*` attributes."""

    message: Text | None = None
    answer: Text | None = None
    violation_reply: Text | None = None
    purpose: Purpose | None = None


class Trip(Value, frozen=True):
    """A guardrail has blocked the message."""

    reasons: tuple[str, ...] = ()
    violation_id: str | None = None  # random; empty once the trace has settled


class Thumb(Value, frozen=True):
    """A visitor's rating of the span's round."""

    time: int
    rating: Rating
    comment: Text | None = None


class Fact(Staged):
    """One span. Its ids are masked; see `ids`. Most spans have only the first few fields."""

    id: int
    parent: int = 0
    start: int = 0
    end: int = 0
    kind: Kind = Kind.PLAIN

    # Which round it is in. The digests of two marks keep rounds apart when the marks are erased.
    marks: Marks | None = None
    visitor: int = 0
    round: int = 0
    name: int = 0  # a digest of a run's name, by which its repeats are known

    # What it did.
    input: Text | None = None  # a run's message, a prompt's last user message, or a tool's arguments
    output: Text | None = None  # a run's answer, a model's reply, or a tool's result
    tool: Tool | None = None
    request: Request | None = None  # also on a run that states its usage
    prompt: Prompt | None = None
    asked: tuple[str, ...] | None = None  # the tools that the model asked for; empty if they are not named
    agent: str | None = None

    # What has become of it.
    has_row: bool = False  # a call or a tool run has this span's id
    sender: int = 0  # see `sources`
    problems: int = 0  # those that `sources` has counted, a bit each
    removed: int = 0  # see Removed

    # What is rare.
    internal: bool = False
    failure: Failure | None = None
    http_status: int | None = None
    http: Http | None = None
    stated: Stated | None = None
    trip: Trip | None = None
    thumb: Thumb | None = None
    filler: Filler | None = None  # its `input` is its query, or the variable that is named like a message

    @property
    def status(self) -> Status:
        if not self.failure:
            return Status.SUCCEEDED
        return Status.CANCELLED if self.failure.cancelled else Status.FAILED

    @property
    def error_text(self) -> str | None:
        return value_of(self.failure.error) if self.failure else None

    @property
    def stated_message(self) -> Text | None:
        return self.stated.message if self.stated else None

    @property
    def purpose(self) -> Purpose | None:
        return self.stated.purpose if self.stated else None

    @property
    def violation_id(self) -> str | None:
        return self.trip.violation_id if self.trip else None

    def _parts_with_texts(self) -> Iterator[tuple[str, Value, str]]:
        for field, names in _TEXTS_OF_PARTS.items():
            if not getattr(self, field):
                continue
            for name in names:
                yield field, getattr(self, field), name

    def texts(self) -> list[Text]:
        texts = [self.input, self.output]
        if self.failure or self.http or self.stated or self.thumb:
            texts += [getattr(part, name) for _, part, name in self._parts_with_texts()]
        return [text for text in texts if text]

    def replace_texts(self, new: Callable[[Fact, str, Text], Text]) -> None:
        """`new` is given the fact, the name of a text's field, and the text."""
        if self.input:
            self.input = new(self, "input", self.input)
        if self.output:
            self.output = new(self, "output", self.output)
        if not (self.failure or self.http or self.stated or self.thumb):
            return
        for field, part, name in self._parts_with_texts():
            text = getattr(part, name)
            if text:
                setattr(self, field, replace(part, **{name: new(self, name, text)}))


_TEXTS_OF_PARTS = {
    "failure": ("error",),
    "http": ("url",),
    "stated": ("message", "answer", "violation_reply"),
    "thumb": ("comment",),
}
in_order = attrgetter("start", "id")


def differ(one: object, other: object) -> bool:
    """Only what both spans show can tell them apart."""
    return bool(one and other and one != other)
