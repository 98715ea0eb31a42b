"""Spares a search the stretches of a view that it has read, just the same, in the view outside."""

from collections.abc import Iterator

from .edits import Finder, Hit
from .views import EDGE, View

_REACH = 64  # how far a match may reach past the edge of its string, as to the label of a phone number
_CHARACTERS_PER_ESCAPE = 4000  # with more escapes than one in so many, the whole text is quicker to search


def _string_start(text: str, position: int) -> int:
    return max(text.rfind(EDGE, 0, max(position, 0)), 0)


def _string_end(text: str, position: int) -> int:
    edge = text.find(EDGE, position)
    return len(text) if edge < 0 else edge + 1


def _stretches(text: str, changes: list[int]) -> Iterator[tuple[int, int]]:
    """Each string with a change, and its neighbours. Stretches may overlap."""
    covered_to = 0
    for change in changes:
        if change < covered_to:
            continue
        covered_to = _string_end(text, change)
        start = _string_start(text, _string_start(text, change) - _REACH)
        yield start, _string_end(text, covered_to + _REACH)


def near_changes(find: Finder, view: View) -> Iterator[Hit]:
    """For a search to which a quote and an edge are the same, and that has read the view outside."""
    changes = view.changes(most=len(view.text) // _CHARACTERS_PER_ESCAPE)
    if changes is None:
        yield from find(view)
        return
    stretches = list(_stretches(view.text, changes))
    if sum(end - start for start, end in stretches) > len(view.text):
        stretches = [(0, len(view.text))]
    for start, end in stretches:
        for hit in find(View(view.text[start:end], view)):
            yield Hit(start + hit.start, start + hit.end, hit.quote)
