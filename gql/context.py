"""What the resolvers of one operation share."""

from datetime import UTC, datetime
from typing import Any

import strawberry

from ..db.enums import Role
from ..db.models.tables import Table
from ..db.queries.reader import Reader
from ..db.write.accounts import Caller
from .documents import Document
from .loaders import Loaders
from .needs import Needs


def _no_columns(table: Table[Any]) -> frozenset[str]:
    return frozenset()


class Budget:
    """What the operations of one HTTP request have used of the limits. They run one after another."""

    def __init__(self, caller: Caller) -> None:
        self.reader = Reader(caller.account_id, _no_columns)
        self.fields = 0
        self.estimate = 0
        self.objects = 0
        self.response_bytes = 0


class Context:
    loaders: Loaders  # from `begin` on

    def __init__(self, caller: Caller, document: Document, budget: Budget | None = None) -> None:
        self.caller = caller
        self.is_admin = caller.role is Role.ADMIN
        self.document = document
        self.budget = budget or Budget(caller)
        self.reader = self.budget.reader
        self.now = datetime.now(UTC)
        self.request_id = ""
        self._needs: Needs | None = None

    def begin(self, needs: Needs) -> None:
        """Is called once the operation is planned, before its first resolver."""
        self._needs = needs
        self.reader.columns = needs.columns
        self.loaders = Loaders(self.reader, needs)

    def end(self) -> None:
        """Stops what is still being loaded, as after a cancelled request."""
        if self._needs:
            self.loaders.cancel()

    def attributes_of(self, type_name: str) -> set[str]:
        """Those that the operation reads from objects of this GraphQL type."""
        assert self._needs
        return self._needs.attributes[type_name]

    def after_write(self) -> None:
        """From here on, reads go to the primary and see nothing that was loaded before."""
        assert self._needs
        self.reader.primary = True
        self.loaders = Loaders(self.reader, self._needs)


Info = strawberry.Info[Context, None]
