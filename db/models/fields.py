"""Column kinds. The helpers return Any so that a model's annotations say what its rows hold."""

from decimal import Decimal
from typing import Any

from tortoise import fields
from tortoise.contrib.postgres.fields import ArrayField


class KeyField(fields.Field[str]):
    """An id, a name or an enum value: short, and compared byte by byte."""

    field_type = str
    SQL_TYPE = 'TEXT COLLATE "C"'


class NumericField(fields.Field[Decimal]):
    """A decimal that is never rounded."""

    field_type = Decimal
    SQL_TYPE = "NUMERIC"


def key(**options: Any) -> Any:
    return KeyField(**options)


def keys() -> Any:
    return ArrayField("text")


def text() -> Any:
    """Free text of any size, which reads fetch only when it is asked for."""
    return fields.TextField(null=True)


def time(**options: Any) -> Any:
    return fields.DatetimeField(**options)


def integer(**options: Any) -> Any:
    return fields.IntField(**options)


def long(**options: Any) -> Any:
    return fields.BigIntField(**options)


def numeric(**options: Any) -> Any:
    return NumericField(**options)


def flag() -> Any:
    return fields.BooleanField(default=False)
