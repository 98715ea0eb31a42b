"""Keeps what search reads in step with the texts: folded copies, and signatures."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from functools import cache
from urllib.parse import unquote

from ..models import Call, Recorded, Round
from ..models.signatures import GROUP_COLUMNS, Signature
from ..models.tables import table_of
from ..search import fold, folded_copy, quarter_of, signature
from .changes import ChangeSet

SIGNATURES = table_of(Signature)

Entry = tuple[str, datetime, str]  # a group, a quarter hour, and a text that must be found there
Fold = Callable[[str], str]


def _texts(row: Recorded) -> list[str]:
    return [text for column in row.table.searched if (text := getattr(row, column))]


def _search_text(row: Recorded, folded: Fold) -> str | None:
    """Short texts always have a folded copy, which has an index. An address is also found without escapes."""
    texts = _texts(row)
    if row.kind in GROUP_COLUMNS:
        return folded_copy(texts, [folded(text) for text in texts])
    address = getattr(row, "endpoint", "")
    if address in texts:
        readable = unquote(address).replace("\0", "\ufffd")
        if readable != address:
            texts.append(readable)
    return fold(*texts)


def _entries(rounds: Mapping[str, Round | None], calls: Iterable[Call | None]) -> set[Entry]:
    entries = set()
    quarters = {}
    for round in filter(None, rounds.values()):
        quarter = quarters[round.id] = quarter_of(round.started_at)
        for text in _texts(round):
            entries.add((round.id, quarter, text))
    for call in calls:
        if call is None or call.internal:
            continue
        quarter = quarter_of(call.started_at)
        round_quarter = quarters.get(call.group_id, quarter)
        for text in _texts(call):
            entries.add((call.group_id, quarter, text))
            entries.add((call.group_id, round_quarter, text))
    return entries


def _moved_rounds(changes: ChangeSet) -> set[str]:
    """Those that start in another quarter hour than before."""
    moved = set()
    for before, after in changes.rounds.pairs():
        if before and after and quarter_of(before.started_at) != quarter_of(after.started_at):
            moved.add(after.id)
    return moved


async def _sign(changes: ChangeSet, folded: Fold) -> None:
    """New texts get a signature of their own. A group that loses a text, or moves, is signed anew."""
    rounds, calls = changes.rounds, changes.calls
    rounds_after = rounds.stored | rounds.wanted
    before = _entries(rounds.stored, calls.stored.values())
    after = _entries(rounds_after, (calls.stored | calls.wanted).values())
    new = after - before

    stale = {group_id for group_id, _, _ in before - after} | _moved_rounds(changes)
    if stale:
        await rounds.fetch(stale)
        new |= _entries({id: rounds.get(id) for id in stale}, await calls.linked("group_id", stale))
        await SIGNATURES.delete(changes.db, changes.account_id, stale, by="group_id")

    texts: defaultdict[tuple[datetime, str], list[str]] = defaultdict(list)
    for group_id, quarter, text in new:
        texts[quarter, group_id].append(folded(text))
    rows = []
    for quarter, group_id in sorted(texts):
        size, bits = signature(texts[quarter, group_id])
        rows.append(
            SIGNATURES.row(
                account_id=changes.account_id, group_id=group_id, quarter=quarter, size=size, bits=bits
            )
        )
    await SIGNATURES.insert(changes.db, rows)


async def update(changes: ChangeSet) -> None:
    """Runs before the rows are saved."""

    @cache  # a round and its calls repeat the visitor's message
    def folded(text: str) -> str:
        return fold(text) or ""

    for table in changes.by_kind.values():
        if table.table.searched:
            for row in table.rows():
                row.search_text = _search_text(row, folded)
    await _sign(changes, folded)
