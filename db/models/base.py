"""What the tables have in common.

Tortoise has no composite keys, so the migrations widen each primary key to start with the account.
"""

from datetime import date, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

from tortoise import Model
from tortoise.fields import Field
from tortoise.models import ModelMeta

from .fields import declaration_of, flag, integer, long, numeric, record_id

if TYPE_CHECKING:
    from .tables import Table

_TEXTLESS = (bool, int, float, Decimal, date, datetime)


def _check_declared(model: str, column: str, field: Field[Any]) -> None:
    if field.field_type in _TEXTLESS or declaration_of(field):
        return
    raise TypeError(
        f"{model}.{column} can hold text but declares no rule;"
        " define it with a `sent_…` or an `own…` function of db/models/fields.py."
    )


class _Checked(ModelMeta):
    def __new__(cls, name: str, bases: tuple[type, ...], attributes: dict[str, Any]) -> Any:
        for column, field in attributes.items():
            if isinstance(field, Field):
                _check_declared(name, column, field)
        model: Any = super().__new__(cls, name, bases, attributes)
        model._meta.table_description = ""  # else each change to a docstring would need a migration
        return model


class Owned(Model, metaclass=_Checked):
    """A row of one account."""

    table: ClassVar[Table[Any]]  # on the light rows of `tables`

    account_id: int = integer()

    def _refuse(self) -> NoReturn:
        raise TypeError(
            f"Tortoise would match this {type(self).__name__}'s id in every account;"
            " write through db/write/batch.py, and read with a filter on `account_id`."
        )

    async def save(self, *args: Any, **options: Any) -> NoReturn:
        self._refuse()

    async def delete(self, *args: Any, **options: Any) -> NoReturn:
        self._refuse()

    async def refresh_from_db(self, *args: Any, **options: Any) -> NoReturn:
        self._refuse()

    class Meta:
        abstract = True


class Recorded(Owned):
    """The row of one record."""

    kind: ClassVar[str]  # the record's type, and the start of its public id
    dated_by: ClassVar[str]  # the column by which lists are ordered and retention tells the age

    id: str = record_id(primary_key=True)
    digest: int | None = long(null=True)  # of the native record; null if a trace or its calls made the row
    erased: bool = flag()

    class Meta:
        abstract = True


class Metered(Model, metaclass=_Checked):
    """The tokens and cost of an attempt, or their sums."""

    input_tokens: int = long(default=0)
    output_tokens: int = long(default=0)
    cache_read_tokens: int = long(default=0)
    cache_write_tokens: int = long(default=0)
    reasoning_tokens: int = long(default=0)
    cost_usd: Decimal | None = numeric(null=True)
    priced_attempt_count: int = long(default=0)
    unpriced_attempt_count: int = long(default=0)

    class Meta:
        abstract = True
