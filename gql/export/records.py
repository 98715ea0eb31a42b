"""Given records as JSON Lines, for a person's request for their data.

They are read through a schema of their own, which no server serves. It has the API's types, and also what the
API leaves out: internal calls, withdrawn ratings, and who gave a rating.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Iterable
from itertools import groupby
from operator import itemgetter
from typing import Any

import msgspec
from strawberry.tools import create_type

from ...db import models
from ...db.models.tables import BY_KIND
from ...db.queries.links import Link
from ...db.write.accounts import Caller
from ..context import Info
from ..fields import field
from ..schema import Schema
from ..stored import stored_type
from ..types.ai_actions import AiAction
from ..types.common import node_type
from ..types.feedback import Feedback
from .query import records_query
from .running import Runner, Variables

_LARGEST_PAGE = 1000


@stored_type(models.Call, "A model call or an internal stage.")
class StoredCall(AiAction):
    internal: bool = field("Whether it is an internal stage, such as a safety check.")


@stored_type(models.Feedback, "A rating, whether or not it still stands.")
class StoredFeedback(Feedback):
    visitor_id: str | None = field("The sender's id of the visitor who gave it.")
    call_id: str | None = field("The sender's id of the rated call, also if that is not recorded.")
    round_id: str | None = field("The sender's id of the rated round, also if that is not recorded.")
    withdrawn: bool = field("Whether the visitor took it back.")


_FULLER_TYPES = {models.Call.kind: StoredCall, models.Feedback.kind: StoredFeedback}


def _records_field(kind: str) -> Any:
    type: Any = _FULLER_TYPES.get(kind) or node_type(kind)
    any_row = Link(BY_KIND[kind])

    def resolve(info: Info, ids: list[str]) -> Awaitable[list[Any]]:
        loads: list[Any] = [info.context.loaders.follow(any_row, id) for id in ids]
        return asyncio.gather(*loads)

    description = "For each of the sender's ids, its record or null."
    declared = field(description, follows=any_row, resolver=resolve, graphql_type=list[type | None])
    declared.python_name = kind
    return declared


_schema = Schema(query=create_type("Query", [_records_field(kind) for kind in BY_KIND]))


async def _export_kind(caller: Caller, kind: str, ids: list[str]) -> AsyncIterator[bytes]:
    runner = Runner(_schema, caller, _LARGEST_PAGE)
    query = records_query(_schema.graphql_schema, kind)
    done = 0

    def next_ids(count: int) -> Variables:
        return {"ids": ids[done : done + count]}

    while done < len(ids):
        page = await runner.page(query, next_ids)
        done += len(page)
        yield msgspec.json.Encoder().encode_lines([{"type": kind, **record} for record in page if record])


async def export_records(caller: Caller, records: Iterable[tuple[str, str]]) -> AsyncIterator[bytes]:
    """`records` are (kind, id). One that does not exist is left out."""
    for kind, keys in groupby(sorted(set(records)), key=itemgetter(0)):
        async for lines in _export_kind(caller, kind, [id for _, id in keys]):
            yield lines
