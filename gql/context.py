"""What the resolvers of one request share."""

from functools import lru_cache, partial
from typing import Any

import strawberry
from strawberry.utils.str_converters import to_camel_case

from roundlog.db import tables
from roundlog.db.accounts import Caller
from roundlog.db.enums import Role
from roundlog.db.queries.reader import Reader
from roundlog.gql.documents import Document
from roundlog.gql.loaders import Loaders

# Text that a member cannot see is not even loaded, so that no limit or timing depends on it.
_MEMBER_TEXTS: dict[tables.Table[Any], set[str]] = {tables.ROUNDS: set(), tables.TOOL_RUNS: {"endpoint"}}


@lru_cache(maxsize=4096)
def _texts(asked: frozenset[str], is_admin: bool, table: tables.Table[Any]) -> frozenset[str]:
    """The text columns behind the fields that a document names."""
    allowed = table.texts if is_admin else _MEMBER_TEXTS.get(table, table.texts)

    def fields(column: str) -> list[str]:
        return column.split("_") if column.startswith(("request_", "response_")) else [to_camel_case(column)]

    return frozenset(column for column in allowed if asked.issuperset(fields(column)))


class Context:
    def __init__(self, caller: Caller, document: Document) -> None:
        self.caller = caller
        self.is_admin = caller.role is Role.ADMIN
        self.document = document
        self.reader = Reader(caller.account_id, partial(_texts, document.field_names, self.is_admin))
        self.loaders = Loaders(self.reader)

    def after_write(self) -> None:
        """From here on, reads go to the primary and see nothing that was loaded before."""
        self.reader.primary = True
        self.loaders = Loaders(self.reader)


Info = strawberry.Info[Context, None]
