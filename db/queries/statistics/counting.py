"""A list's number of rows, from the rollups."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..paging import Listing
from ..reader import Reader
from .cover import Cover, read_covered
from .definitions import CALL_STATS, FEEDBACK_STATS, JOB_STATS, ROUND_STATS, TOOL_STATS, VIOLATION_STATS
from .periods import edges_of
from .selection import Selection
from .statement import Statement

_STATISTICS = (ROUND_STATS, CALL_STATS, TOOL_STATS, FEEDBACK_STATS, JOB_STATS, VIOLATION_STATS)
_BY_LISTING = {statistic.listing: statistic for statistic in _STATISTICS}


async def count_from_rollups(reader: Reader, listing: Listing[Any], filter: Mapping[str, Any]) -> int | None:
    """None if the rollups do not know the list, or one of the filter's fields."""
    statistic = _BY_LISTING.get(listing)
    if statistic is None:
        return None
    selection = Selection(statistic, {**filter, "period": None}, None, is_admin=False)
    if selection.rollup_columns() is None:
        return None

    async def read(covers: Sequence[Cover]) -> int:
        statement = Statement(selection.arguments)
        parts = statement.parts(selection, covers[0], [selection.source.row_count])
        sql = f"SELECT coalesce(sum({selection.source.row_count}), 0) FROM ({parts}) AS parts"
        [[count]] = await reader.fetch(sql, *statement.arguments, filtered=statement.is_filtered)
        return int(count)

    return await read_covered(reader, [selection], edges_of(filter.get("period")), read)
