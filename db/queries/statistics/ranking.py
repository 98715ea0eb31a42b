"""The keys that cost most or occur most often."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from ..filters import Period
from ..reader import Reader
from .cover import Cover, read_covered
from .definitions import Group, Statistic
from .periods import edges_of
from .selection import Selection
from .statement import Statement


async def top_keys(
    reader: Reader, selection: Selection, edges: Sequence[datetime], top: int
) -> list[str | None]:
    """The costliest where there is a cost, and else the most frequent. Rows with no id are no candidate."""
    measures = [selection.source.row_count]
    if "cost_usd" in selection.source.costs:
        measures.insert(0, "cost_usd")
    order = ", ".join(f"sum({name}) DESC" for name in measures)
    candidate = "key IS NOT NULL" if selection.group and selection.group.is_id else "true"

    async def read(covers: Sequence[Cover]) -> list[Any]:
        statement = Statement(selection.arguments)
        parts = statement.parts(selection, covers[0], measures)
        sql = f"SELECT key FROM ({parts}) AS parts WHERE {candidate} GROUP BY key ORDER BY {order}, key"
        return await reader.fetch(
            f"{sql} LIMIT {top:d}", *statement.arguments, filtered=statement.is_filtered
        )

    return [key for [key] in await read_covered(reader, [selection], [edges[0], edges[-1]], read)]


async def frequent_values(
    reader: Reader, counted: Sequence[tuple[Statistic, Group]], period: Period | None, first: int
) -> list[tuple[str, int]]:
    """The most frequent keys of these statistics together, with their counts."""
    selections = [Selection(statistic, {}, group, is_admin=False) for statistic, group in counted]

    async def read(covers: Sequence[Cover]) -> list[Any]:
        statement = Statement()
        parts = []
        for selection, cover in zip(selections, covers, strict=True):
            parts.append(statement.parts(selection, cover, [selection.source.row_count]))
        sql = f"""
            SELECT key, sum(count)::bigint FROM ({" UNION ALL ".join(parts)}) AS parts(slot, key, count)
            WHERE key IS NOT NULL GROUP BY key HAVING sum(count) > 0 ORDER BY 2 DESC, key LIMIT {first:d}"""
        return await reader.fetch(sql, *statement.arguments, filtered=statement.is_filtered)

    return [(key, count) for key, count in await read_covered(reader, selections, edges_of(period), read)]
