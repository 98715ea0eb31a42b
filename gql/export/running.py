"""Runs an export's queries, a page at a time."""

from collections.abc import Callable
from typing import Any

from ...db.errors import TooLargeError
from ...db.write.accounts import Caller
from ..context import Context
from ..documents import read_document
from ..errors import raise_error
from ..schema import Schema, execute

_PAGE_TEXT_BYTES = 4 << 20

Variables = dict[str, Any]


class Runner:
    """Its pages shrink where the rows are large, and grow back."""

    def __init__(self, schema: Schema, caller: Caller, largest_page: int, request_id: str = "") -> None:
        self._schema = schema
        self._caller = caller
        self._largest_page = largest_page
        self._page_size = largest_page
        self._request_id = request_id

    async def ask(self, query: str, variables: Variables, text_bytes: int | None = None) -> Any:
        """The response's `list`. Its first error is raised. `text_bytes` lowers the limit on loaded text."""
        context = Context(self._caller, await read_document(self._schema.graphql_schema, query))
        if text_bytes:
            context.reader.limit_text(text_bytes)
        result = await execute(context, variables, request_id=self._request_id, schema=self._schema)
        if "errors" in result:
            raise_error(result["errors"][0])
        return result["data"]["list"]

    async def page(self, query: str, variables_for: Callable[[int], Variables]) -> Any:
        """`variables_for` gives the variables that ask for so many rows."""
        while True:
            size = self._page_size
            text_bytes = _PAGE_TEXT_BYTES if size > 1 else None
            try:
                page = await self.ask(query, variables_for(size), text_bytes)
            except TooLargeError:
                if size == 1:
                    raise
                self._page_size = max(size // 4, 1)
                continue
            self._page_size = min(size + size // 4 + 1, self._largest_page)
            return page
