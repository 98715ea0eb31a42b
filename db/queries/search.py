"""The conditions of a search. Which texts it covers, and for whom, follows from their columns' rules."""

from datetime import UTC, datetime
from typing import Any

from ..models.rules import Readers
from ..models.shared_texts import read_as
from ..models.signatures import GROUP_COLUMNS
from ..models.tables import CALLS, ROUNDS, Table
from ..search import BETWEEN, like_pattern, quarter_of, replacements, search_grams
from .filters import Where

_MAX_GRAMS = 24  # more would rule out no further rows


def has_long_texts(table: Table[Any]) -> bool:
    return table.model.kind in GROUP_COLUMNS


def _folded(where: Where, table: Table[Any], text: str) -> str:
    """The row's searched texts, folded as far as this search can tell; see `folded_copy`."""
    copy = f'"{table.name}".search_text'
    if not has_long_texts(table):
        return copy
    columns = ", ".join(read_as(table.name, column) for column in table.searched)
    lowered = f"""lower(concat_ws('{BETWEEN}', {columns}) COLLATE "C")"""
    replaced = lowered
    for old, new in replacements(text).items():
        replaced = f"replace({replaced}, {where.bind(old)}, {where.bind(new)})"
    return f"CASE WHEN {copy} IS NULL THEN {lowered} WHEN {copy} = '' THEN {replaced} ELSE {copy} END"


def _holds(where: Where, table: Table[Any], text: str, is_admin: bool) -> str:
    """That the row holds the text. Its texts are searched as one, so the strictest rule counts for all."""
    readers = {table.readers(column) for column in table.searched}
    if Readers.NOBODY in readers or (Readers.ADMINS in readers and not is_admin):
        return "false"
    condition = f"{_folded(where, table, text)} LIKE {where.bind(like_pattern(text))}"
    if Readers.MEMBERS_ONCE_PLACED in readers and not is_admin:
        held_until = f'"{table.name}".held_until'
        return f"({held_until} IS NULL OR {held_until} <= {where.bind(datetime.now(UTC))}) AND {condition}"
    return condition


def _a_call_holds(where: Where, link: str, text: str, is_admin: bool) -> str:
    """`OFFSET 0` keeps PostgreSQL from searching all of the account's calls beforehand."""
    return f"""EXISTS (
        SELECT FROM call WHERE call.account_id = $1 AND {link} AND NOT call.internal
        AND {_holds(where, CALLS, text, is_admin)} OFFSET 0)"""


def search(where: Where, text: str, *, is_admin: bool) -> None:
    """Keeps the rows that hold the text. A round also holds the texts of its calls."""
    if not text:
        return
    condition = _holds(where, where.table, text, is_admin)
    if where.table is ROUNDS:
        link = "call.group_id = round.id AND call.round_id = round.id"
        condition = f"({condition} OR {_a_call_holds(where, link, text, is_admin)})"
    where.add(condition)


def search_rated_call(where: Where, text: str, *, is_admin: bool) -> None:
    """Keeps the ratings whose call holds the text."""
    if text:
        where.add(_a_call_holds(where, "call.id = feedback.rated_call_id", text, is_admin))


def candidates(where: Where, text: str, earliest: datetime | None, latest: datetime | None) -> str | None:
    """What to select from in the table's place: its rows of that time whose signature may hold the text.

    None if the text is too short to rule any out.
    """
    grams = search_grams(text.replace("\0", "\ufffd"))[:_MAX_GRAMS]
    if not grams:
        return None
    conditions = [f"get_bit(bits, {where.bind(gram)}::bigint % size) = 1" for gram in grams]
    if earliest:
        conditions.append(f"quarter >= {where.bind(quarter_of(earliest))}")
    if latest:
        conditions.append(f"quarter <= {where.bind(latest)}")
    table = f'"{where.table.name}"'
    group = GROUP_COLUMNS[where.table.model.kind]
    return f"""
        (SELECT DISTINCT group_id AS candidate_id FROM signature
            WHERE account_id = $1 AND account_id > 0 AND {" AND ".join(conditions)}) AS candidate,
        LATERAL (SELECT * FROM {table} WHERE account_id = $1 AND {group} = candidate_id OFFSET 0) AS {table}
        """
