"""Times, dollars and large integers."""

from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal, InvalidOperation
from typing import TYPE_CHECKING, Any, NewType

import msgspec
import strawberry
from graphql import FloatValueNode, GraphQLError, ValueNode, value_from_ast_untyped

from ..db.money import plain
from ..db.times import EARLIEST, LATEST, Time

if TYPE_CHECKING:
    Long = int
else:
    Long = NewType("Long", int)


def _parse_time(value: Any) -> datetime:
    try:
        moment: datetime = msgspec.convert(value, Time)
    except msgspec.ValidationError:
        raise GraphQLError("A DateTime is RFC 3339 with an offset, such as 2026-11-03T09:15:00Z.") from None
    return min(max(moment, EARLIEST), LATEST).astimezone(UTC)  # no record lies outside these


def _has_usable_size(amount: Decimal) -> bool:
    """No cost comes near these bounds, and within them PostgreSQL takes any number."""
    if not amount.is_finite():
        return False
    power_of_ten = amount.adjusted()
    return -100 < power_of_ten < 30 and len(amount.as_tuple().digits) < 100


def _parse_usd(value: Any) -> Decimal:
    with suppress(InvalidOperation):
        amount = Decimal(str(value))
        if _has_usable_size(amount):
            return amount
    raise GraphQLError('A Usd is a decimal number with a point, such as "0.05".')


def _parse_usd_literal(node: ValueNode, _variables: Any = None) -> Decimal:
    if isinstance(node, FloatValueNode):
        return _parse_usd(node.value)  # its text, since a float would lose digits
    return _parse_usd(value_from_ast_untyped(node))


def _parse_long(value: Any) -> int:
    is_number = type(value) in (int, float)  # which a bool is not
    if is_number and abs(value) <= 2**53 and value == int(value):
        return int(value)
    raise GraphQLError("A Long is a whole number up to 2^53.")


SCALARS: dict[object, Any] = {
    datetime: strawberry.scalar(
        name="DateTime",
        description="An instant in RFC 3339. Output is in UTC; input may have any offset.",
        serialize=msgspec.to_builtins,
        parse_value=_parse_time,
    ),
    Decimal: strawberry.scalar(
        name="Usd",
        description='US dollars as a decimal string in plain notation, such as "0.00000015".',
        serialize=plain,
        parse_value=_parse_usd,
        parse_literal=_parse_usd_literal,
    ),
    Long: strawberry.scalar(
        name="Long", description="A JSON integer up to 2^53.", serialize=int, parse_value=_parse_long
    ),
}
