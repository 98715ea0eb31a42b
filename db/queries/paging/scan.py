"""Goes through a filtered list in stretches, so that no statement runs for long.

Most filters have an index, and their first stretch is the whole list. Where that proves slow, and for a
search of long texts, the stretches start short and grow while they are quick.
"""

import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from ...models import Recorded
from ..filters import Where, at_least
from ..reader import Reader, TooSlowError
from ..search import candidates
from .cursors import Position
from .request import WHOLE_LIST, PageRequest, Stretch

# Runs one statement for the rows of the stretch that meet the conditions, within so many seconds.
type Read[Result] = Callable[[Where, Stretch, float | None], Awaitable[Result]]

STEP_SECONDS = 1.0  # a statement that takes longer is given up
FIRST_ROWS = 200  # enough to fill a page with a common word
_MAX_GROWTH = 256
_FEW = 2000  # rows that are quicker to sort than to find in the list's order


class Scan[Row: Recorded]:
    def __init__(self, reader: Reader, request: PageRequest[Row]) -> None:
        self._reader = reader
        self._request = request
        self._search = request.long_text_search
        self._rows = FIRST_ROWS if self._search else None  # of the next stretch; None is all that are left
        self._rows_read = 0
        self._was_slow = False
        self.reached = request.start
        self.is_done = False

    async def step[Result](self, read: Read[Result]) -> Result:
        """Reads the next stretch."""
        while True:
            is_shortest = self._was_slow and self._rows == FIRST_ROWS
            try:
                return await self._try_step(read, None if is_shortest else STEP_SECONDS)
            except TooSlowError:
                if is_shortest:
                    raise
                self._was_slow = True
                self._rows = FIRST_ROWS

    def expect(self, share_left: float) -> None:
        """Keeps the next stretch short where matches are common. 1 is as many again as were read so far."""
        if self._rows is not None:
            self._rows = min(self._rows, FIRST_ROWS + int(2 * share_left * self._rows_read))

    async def _try_step[Result](self, read: Read[Result], seconds: float | None) -> Result:
        began = time.monotonic()
        request = self._request
        if self._search and not request.is_by_time and not self._was_slow and (self._rows or 0) > _FEW:
            self._rows = None  # signatures are filed by time, so any other order needs them all at once

        stretch = Stretch(self.reached, await self._find_end(seconds))
        where = request.where(request.filter)
        if self._search and self._are_signatures_quicker():
            stretch = stretch._replace(candidates=candidates(where, self._search, *request.times(stretch)))
        elif self._rows is None:
            await self._narrow_by_minimum(where)
        result = await read(where, stretch, seconds)

        self.reached = stretch.end
        self.is_done = stretch.end is None
        self._grow(time.monotonic() - began)
        return result

    def _are_signatures_quicker(self) -> bool:
        if self._rows is None:
            return True
        return self._request.is_by_time and self._rows > FIRST_ROWS

    def _grow(self, took: float) -> None:
        """Aims at a third of the time that a statement may take."""
        if self._rows is None:
            return
        self._rows_read += self._rows
        growth = min(_MAX_GROWTH, STEP_SECONDS / 3 / max(took, 1e-6))
        self._rows = max(FIRST_ROWS, int(self._rows * growth))

    async def _find_end(self, seconds: float | None) -> Position | None:
        if self._rows is None:
            return None
        if self._search and self._are_signatures_quicker() and not self._was_slow:
            return await self._find_quarter(self._rows, seconds)
        request = self._request
        where = request.where(self._counted_filter())
        source = request.within(where, Stretch(self.reached, None))
        offset = where.bind(self._rows - 1)
        sql = f"SELECT {request.order.sql}, id {source} {request.order_by()} OFFSET {offset} LIMIT 1"
        found = await self._reader.fetch(sql, *where.args, filtered=bool(where.conditions), seconds=seconds)
        return Position(*found[0]) if found else None

    async def _find_quarter(self, signatures: int, seconds: float | None) -> Position | None:
        """The start of the quarter hour that lies so many signatures on. They are fewer than the rows."""
        assert self.reached
        request = self._request
        where = request.where({})
        earliest, latest = request.times(Stretch(self.reached, None))
        conditions = ["account_id = $1", WHOLE_LIST]
        if earliest:
            conditions.append(f"quarter > {where.bind(earliest)}")
        if latest:
            conditions.append(f"quarter < {where.bind(latest)}")
        direction = "DESC" if request.is_descending else "ASC"
        sql = f"""
            SELECT quarter FROM signature WHERE {" AND ".join(conditions)}
            ORDER BY quarter {direction} OFFSET {where.bind(signatures)} LIMIT 1"""
        found = await self._reader.fetch(sql, *where.args, seconds=seconds)
        return Position(found[0]["quarter"], "") if found else None

    def _counted_filter(self) -> Mapping[str, Any]:
        """The rows that count towards a stretch's length: those that are quick to find."""
        filter = self._request.filter
        if not self._was_slow:
            return {name: value for name, value in filter.items() if name != "search"}
        if self._request.is_by_time and "period" in filter:
            return {"period": filter["period"]}
        return {}

    async def _narrow_by_minimum(self, where: Where) -> None:
        """Names the rows that reach a minimum, if they are few.

        PostgreSQL's histograms put one row in a hundred in a long tail, so it would read the list in order.
        """
        request, listing = self._request, self._request.listing
        for name, column in listing.minimums.items():
            number = listing.number(column)
            if name not in request.filter or number == request.order.sql:
                continue
            probe = request.where({})
            at_least(number)(probe, request.filter[name])
            sql = f"SELECT {request.source(probe.conditions)} ORDER BY {number} DESC OFFSET {_FEW} LIMIT 1"
            if not await self._reader.fetch(sql, *probe.args):
                source = request.source([f"{number} >= {where.bind(*probe.args)}"])
                where.add(f"id = ANY(ARRAY(SELECT id {source} ORDER BY {number} DESC))")
                return
