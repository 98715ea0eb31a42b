"""The links between records, and the one statement that follows several of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

from ..models import tables
from ..models.shared_texts import read_as
from ..models.tables import Table
from .reader import MAX_ROWS, Reader


@dataclass(frozen=True, eq=False)
class Link:
    """Leads from a key to the rows that hold it in the column `by`."""

    table: Table[Any]
    by: str = "id"
    order: tuple[str, ...] = ()
    only: str = "true"  # which of the table's rows the API shows
    usual_count: int = 1  # what the cost estimate takes for the rows of one key

    @property
    def is_to_many(self) -> bool:
        return self.by != "id"


ROUND = Link(tables.ROUNDS)
CALL = Link(tables.CALLS, only="NOT internal")
TOOL_RUN = Link(tables.TOOL_RUNS)
FEEDBACK = Link(tables.FEEDBACKS, only="NOT withdrawn")
JOB = Link(tables.JOBS)
JOB_STEP = Link(tables.JOB_STEPS)
JOB_APPROVAL = Link(tables.JOB_APPROVALS)
JOB_EVENT = Link(tables.JOB_EVENTS)
VIOLATION = Link(tables.VIOLATIONS)

_RUN_ORDER = ("started_at", "retry_count", "id")
_RATING_ORDER = ("created_at", "id")

ROUND_CALLS = Link(tables.CALLS, "group_id", ("started_at", "id"), "round_id IS NOT NULL", usual_count=10)
ROUND_TOOL_RUNS = Link(tables.TOOL_RUNS, "round_id", _RUN_ORDER, usual_count=10)
ROUND_FEEDBACKS = Link(tables.FEEDBACKS, "rated_round_id", _RATING_ORDER, FEEDBACK.only, usual_count=2)
CALL_ATTEMPTS = Link(tables.ATTEMPTS, "call_id", ("number",), usual_count=3)
CALL_FEEDBACKS = Link(tables.FEEDBACKS, "rated_call_id", _RATING_ORDER, FEEDBACK.only, usual_count=2)
INVOCATION_TOOL_RUNS = Link(tables.TOOL_RUNS, "invocation_id", _RUN_ORDER, usual_count=3)
TRIAGE_HISTORY = Link(tables.TRIAGE_CHANGES, "feedback_id", ("version",), usual_count=3)


class Part(NamedTuple):
    """One link of a statement. The first starts from the given keys, any other from an earlier part's ids."""

    link: Link
    columns: frozenset[str]
    parent: int | None = None


class _Statement(NamedTuple):
    sql: str
    texts: frozenset[str]
    pickers: Sequence[Callable[[Any], tuple[Any, ...]]]  # for each part: from a record to its row's values


def _probes(part: Part, columns: Sequence[str]) -> str:
    """One index probe for each key. With `= ANY`, PostgreSQL may scan an account that it takes for small."""
    link = part.link
    keys = "unnest($2::text[]) AS wanted(id)" if part.parent is None else f"part{part.parent} AS wanted"
    selection = ", ".join(f'{read_as(link.table.name, column)} AS "{column}"' for column in columns)
    condition = f'account_id = $1 AND "{link.by}" = wanted.id AND {link.only}'
    probe = f'SELECT {selection} FROM "{link.table.name}" WHERE {condition} OFFSET 0'
    return f"SELECT hit.* FROM {keys}, LATERAL ({probe}) AS hit"


@lru_cache(maxsize=1024)
def _statement(parts: tuple[Part, ...]) -> _Statement:
    """A record is its part's number, a null, and the columns of all parts, of which it fills its own."""
    definitions = []
    places: dict[tuple[int, str], int] = {}  # of each part's columns in a record
    for number, part in enumerate(parts):
        columns = sorted({*part.columns, part.link.by, *part.link.order})
        definitions.append(f"part{number} AS ({_probes(part, columns)})")
        for column in columns:
            places[number, column] = len(places) + 2

    selects, pickers, texts = [], [], set()
    for number, part in enumerate(parts):
        values = [f"{number} AS part", "NULL::int AS absent"]
        for (owner, column), place in places.items():
            table = parts[owner].link.table
            sql_type = table.model._meta.fields_map[column].get_for_dialect("postgres", "SQL_TYPE")
            value = f'"{column}"' if owner == number else f"NULL::{sql_type}"
            values.append(f"{value} AS c{place}")
            if column in table.texts:
                texts.add(f"c{place}")
        selects.append(f"SELECT {', '.join(values)} FROM part{number}")
        pickers.append(itemgetter(*[places.get((number, column), 1) for column in part.link.table.columns]))

    sql = f"WITH {', '.join(definitions)} {' UNION ALL '.join(selects)} LIMIT {MAX_ROWS + 1}"
    return _Statement(sql, frozenset(texts), pickers)


def _by_key(link: Link, keys: Sequence[str], rows: list[Any]) -> Mapping[str, Any]:
    key_of = attrgetter(link.by)
    if not link.is_to_many:
        return dict.fromkeys(keys) | {key_of(row): row for row in rows}
    groups: dict[str, list[Any]] = {key: [] for key in keys}
    for row in sorted(rows, key=attrgetter(*link.order)):
        groups[key_of(row)].append(row)
    return groups


async def read_links(reader: Reader, parts: tuple[Part, ...], keys: Sequence[str]) -> list[Mapping[str, Any]]:
    """For each part, what each of its keys leads to: a list of rows, or else one row or None."""
    statement = _statement(parts)
    rows: list[list[Any]] = [[] for _ in parts]
    row_types = [part.link.table.row for part in parts]
    for record in await reader.metered(statement.sql, statement.texts, keys):
        number = record[0]
        rows[number].append(row_types[number](*statement.pickers[number](record)))

    found = []
    for part, its_rows in zip(parts, rows, strict=True):
        its_keys = keys if part.parent is None else [row.id for row in rows[part.parent]]
        found.append(_by_key(part.link, its_keys, its_rows))
    return found
