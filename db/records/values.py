"""The values of which native records are made, with their limits."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, Raw, Struct

from .. import labels
from ..enums import Status
from ..times import EARLIEST, LATEST

MAX_NAME = 256
MAX_TOKENS = 10**12

if TYPE_CHECKING:
    Id = str
    LabelValue = str
    Tokens = int
    HttpStatus = int
    Ordinal = int
else:

    class Id(str):
        """Marks the fields that take a number as its digits; see `parsing`."""

    LabelValue = str | int | float | bool  # `settle_labels` makes each a text

    def _whole(least: int, most: int) -> object:
        """JSON may spell 12 as 12.0. `settle_numbers` makes that an int."""
        bounds = Meta(ge=least, le=most)
        return Annotated[int, bounds] | Annotated[float, bounds, Meta(multiple_of=1)]

    Tokens = _whole(0, MAX_TOKENS)
    HttpStatus = _whole(0, 999)
    Ordinal = _whole(1, 1_000_000)

Name = Annotated[str, Meta(max_length=MAX_NAME)]
RequiredName = Annotated[str, Meta(min_length=1, max_length=MAX_NAME)]
Headers = dict[str, str | int | list[str] | None]
Labels = dict[str, LabelValue | None]
NO_BODY = Raw(b"null")


def settle_times(record: Struct, *names: str) -> None:
    """Moves the times to UTC. All must be plausible, and the second cannot be before the first."""

    def spelt(name: str) -> str:
        return record.__struct_encode_fields__[record.__struct_fields__.index(name)]

    times: list[datetime | None] = [getattr(record, name) for name in names]
    for name, time in zip(names, times, strict=True):
        if time and not EARLIEST <= time < LATEST:
            raise ValueError(f"`{spelt(name)}` must be in the years 1970 to 2999")
        if time and time.tzinfo is not UTC:
            setattr(record, name, time.astimezone(UTC))
    if len(times) < 2:
        return
    start, end = times[:2]
    if start and end and end < start:
        raise ValueError(f"`{spelt(names[1])}` is before `{spelt(names[0])}`")


def settle_numbers(record: Struct, *names: str) -> None:
    for name in names:
        number = getattr(record, name)
        if type(number) is float:
            setattr(record, name, int(number))


def check_over(status: Status) -> None:
    if status is Status.RUNNING:
        raise ValueError("`status` cannot be RUNNING: send this record once it is over")


def _label_text(value: str | float | None) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if value is None:
        return ""
    return str(value).strip()


def settle_labels(sent: Labels | None) -> Labels | None:
    """Each value as a text. A label with no value is left out."""
    settled: Labels = {}
    for name, value in (sent or {}).items():
        if not labels.is_name(name):
            raise ValueError(
                f"A name in `labels` must have 1 to {labels.MAX_NAME} letters, digits, `_`, `.` or `-`"
            )
        text = _label_text(value)
        if len(text) > labels.MAX_VALUE:
            raise ValueError(f"`labels.{name}` can have {labels.MAX_VALUE} characters at most")
        if text:
            settled[name] = text
    if len(settled) > labels.MAX_LABELS:
        raise ValueError(f"`labels` can hold {labels.MAX_LABELS} labels at most")
    return settled or None


class Part(Struct, rename="camel", forbid_unknown_fields=True, omit_defaults=True, gc=False):
    pass
