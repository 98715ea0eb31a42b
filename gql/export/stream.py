"""Pages through a list in constant memory."""

from collections.abc import AsyncIterator
from typing import Any, NamedTuple

import msgspec

from ...db.enums import Role
from ...db.errors import InputError, RoundlogError, TooLargeError
from ...db.records.parsing import storable
from ...db.write.accounts import Caller
from ..limits import MAX_PAGE
from ..schema import schema
from .formats import FORMATS, Rows
from .query import count_query, page_query
from .running import Runner, Variables


class Chunk(NamedTuple):
    data: bytes
    rows: int


def _parse_filter(text: str | None) -> dict[str, Any] | None:
    if not text:
        return None
    try:
        parsed: dict[str, Any] | None = msgspec.json.decode(
            storable(text.encode()), type=dict[str, Any] | None
        )
    except (ValueError, RecursionError) as error:
        raise InputError(f"The filter must be a JSON object: {error}.") from None
    return parsed


class Export:
    def __init__(self, caller: Caller, name: str, filter: str | None, request_id: str = "") -> None:
        self._name = name
        self._filter = _parse_filter(filter)
        self._runner = Runner(schema, caller, MAX_PAGE, request_id)
        self._query, self._columns = page_query(name, caller.role is Role.ADMIN)

    async def estimate(self) -> int | None:
        """The number of rows now, unless counting them takes too long."""
        try:
            page = await self._runner.ask(count_query(self._name), {"filter": self._filter, "first": 0})
        except TooLargeError:
            return None
        return int(page["totalCount"])

    async def _pages(self) -> AsyncIterator[Rows]:
        cursor = None

        def next_rows(count: int) -> Variables:
            return {"filter": self._filter, "first": count, "after": cursor}

        while True:
            page = await self._runner.page(self._query, next_rows)
            yield page["nodes"]
            if not page["pageInfo"]["hasNextPage"]:
                return
            cursor = page["pageInfo"]["endCursor"]

    async def chunks(self, format: str) -> AsyncIterator[Chunk]:
        """After the first chunk, a failure adds a last line that says so and is then raised."""
        writer = FORMATS[format](self._columns)
        pages = self._pages()
        rows = await anext(pages)
        yield Chunk(writer.head() + writer.rows(rows), len(rows))
        try:
            async for rows in pages:
                yield Chunk(writer.rows(rows), len(rows))
        except RoundlogError:
            yield Chunk(writer.broken_off(), 0)
            raise
