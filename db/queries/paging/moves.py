"""Keeps a round in its place for whoever is paging, although its start moves.

A cursor names the last move that its first page saw. Later pages put a round that has moved since where it
stood then. `db/write/positions.py` notes the moves.
"""

from ...models import Recorded, Round
from ..filters import Where
from .request import PageRequest, Stretch

LAST_MOVE = "(SELECT coalesce(max(number), 0) FROM round_move WHERE account_id = $1)"


def can_move[Row: Recorded](request: PageRequest[Row]) -> bool:
    return request.listing.table.model is Round and request.is_by_time


def _since(where: Where, last_move: int) -> str:
    return f"FROM round_move WHERE account_id = $1 AND number > {where.bind(last_move)}"


def has_not_moved(where: Where, last_move: int) -> str:
    return f"id NOT IN (SELECT round_id {_since(where, last_move)})"


def moved_rounds[Row: Recorded](
    request: PageRequest[Row], where: Where, stretch: Stretch, last_move: int, scope: str
) -> str:
    """A FROM clause for the matching rounds that stood in the stretch, at `old_start`, and have moved."""
    first_moves = f"""
        SELECT DISTINCT ON (round_id) round_id, old_start {_since(where, last_move)}
        ORDER BY round_id, number"""
    bounds = " AND ".join(["true", *request.bounds(where, stretch, "old_start, round_id")])
    conditions = " AND ".join([scope, request.listing.only, *where.conditions])
    order_by = request.order_by("old_start", "round_id")
    return f"""
        FROM (SELECT * FROM ({first_moves}) AS first_move WHERE {bounds} {order_by} OFFSET 0) AS move,
        LATERAL (SELECT * FROM round WHERE account_id = $1 AND id = move.round_id OFFSET 0) AS round
        WHERE {conditions} {order_by}"""
