"""A place in a list, and the text that stands for it."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any, NamedTuple

import msgspec

from ...times import EARLIEST, LATEST

_Time = Annotated[datetime, msgspec.Meta(tz=True)]
_Duration = Annotated[int, msgspec.Meta(ge=-1, le=2**53)]
_Amount = Annotated[str, msgspec.Meta(pattern=r"^(-1|[0-9]{1,40}(\.[0-9]{1,100})?)\Z")]


class Position(NamedTuple):
    value: Any  # of the list's order
    id: str  # empty for the place before all rows with that value


class Cursor(NamedTuple):
    position: Position
    last_move: int | None  # the list keeps the order that it had after this move; see `moves`


class _Encoded(msgspec.Struct, array_like=True, omit_defaults=True):
    list_name: str
    value: Any
    id: Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*\Z")]
    last_move: Annotated[int, msgspec.Meta(ge=0, le=2**62)] | None = None


def encode(list_name: str, cursor: Cursor) -> str:
    value, id = cursor.position
    if isinstance(value, Decimal):
        value = f"{value:f}"
    return urlsafe_b64encode(msgspec.json.encode(_Encoded(list_name, value, id, cursor.last_move))).decode()


def decode(list_name: str, value_type: type, text: str) -> Cursor | None:
    """None unless the text is a cursor of that list."""
    try:
        encoded = msgspec.json.decode(urlsafe_b64decode(text), type=_Encoded)
        value = _checked(encoded.value, value_type)
    except ValueError, RecursionError:
        return None
    if encoded.list_name != list_name:
        return None
    return Cursor(Position(value, encoded.id), encoded.last_move)


def _checked(value: Any, value_type: type) -> datetime | int | Decimal:
    if value_type is int:
        return int(msgspec.convert(value, _Duration))
    if value_type is Decimal:
        return Decimal(msgspec.convert(value, _Amount))
    time: datetime = msgspec.convert(value, _Time)
    if not EARLIEST <= time < LATEST:
        raise ValueError("No record has this time.")
    return time
