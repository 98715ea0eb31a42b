"""Which combinations of dimensions and labels are worth a rollup."""

from collections.abc import Mapping, Sequence
from itertools import combinations, product
from operator import itemgetter
from typing import NamedTuple

from ...models.rollups import INDEXED_KEYS

HOUR = 60
QUARTER = 15  # fits every time zone
_GAIN = 2  # a rollup is this many times smaller, at least, than the one that would be read in its place
_FEW = 24  # rows; no smaller rollup would be read much faster
_WORTH_AN_INDEX = 100  # rows


class Allowance(NamedTuple):
    """The most rows that a span's rollups may have, for each row of its own."""

    each: float
    together: float


OF_A_DAY = Allowance(each=1 / 3, together=3 / 4)
# An hour has nearly a day's combinations in far fewer rows, and is kept only briefly.
OF_AN_HOUR = Allowance(each=2 / 3, together=2)


class Layout(NamedTuple):
    columns: frozenset[str]
    minutes: int = 0  # the length of its steps; 0 if it sums its span as a whole
    timed: bool = True  # whether it has histograms, which take the most time to build

    def covers(self, other: Layout) -> bool:
        return self.minutes == other.minutes and self.timed >= other.timed and self.columns >= other.columns


def candidates(details: Sequence[str], facets: Sequence[str], *, stepped: bool) -> list[Layout]:
    """Labels are among the facets. Steps serve hourly charts, odd bounds, and zones with no days yet."""
    pairs = list(combinations(facets, 2))
    groups: list[Sequence[str]] = [(), details, *pairs]
    groups += [[column] for column in (*details, *facets)]
    groups += [[*details, facet] for facet in facets]
    layouts = [Layout(frozenset(columns)) for columns in groups]
    untimed: list[Sequence[str]] = [facets, [*details, *facets], *product(details, facets)]
    untimed += [[*details, *pair] for pair in pairs]
    layouts += [Layout(frozenset(columns), timed=False) for columns in untimed]
    if stepped:
        layouts += [Layout(frozenset(details), minutes) for minutes in (HOUR, QUARTER)]
        layouts += [Layout(frozenset([facet]), HOUR) for facet in facets]
    return layouts


def _with_constants(sizes: Mapping[Layout, int]) -> dict[Layout, int]:
    """A column with one value adds no row, so every layout can have it."""
    constants = {column for layout, size in sizes.items() if size == 1 for column in layout.columns}
    return {layout._replace(columns=layout.columns | constants): size for layout, size in sizes.items()}


def _gainful(sizes: Mapping[Layout, int]) -> list[Layout]:
    """Leaves out each layout for which one with more columns would do nearly as well."""
    kept: list[Layout] = []
    for layout in sorted(sizes, key=lambda layout: (len(layout.columns), layout.timed), reverse=True):
        instead = [sizes[other] for other in kept if other.covers(layout)]
        if not instead or min(instead) > max(sizes[layout] * _GAIN, _FEW):
            kept.append(layout)
    return kept


def worthwhile(sizes: Mapping[Layout, int], rows: int, *, is_hour: bool) -> dict[Layout, int]:
    """Given the rows that each would have, and the span's own. The largest go until the others fit."""
    allowance = OF_AN_HOUR if is_hour else OF_A_DAY
    sizes = _with_constants(sizes)
    smallest_first = sorted(sizes.items(), key=itemgetter(1))
    left = {layout: size for layout, size in smallest_first if size <= rows * allowance.each}
    while sum(sizes[layout] for layout in _gainful(left)) > rows * allowance.together:
        left.popitem()
    return {layout: sizes[layout] for layout in _gainful(left)}


def to_index(layout: Layout, size: int, value_counts: Mapping[str, int]) -> list[str]:
    """Of the columns in `value_counts`, those by which a filter finds the fewest of the rollup's rows."""
    if layout.minutes or size < _WORTH_AN_INDEX:
        return []
    varying = [column for column, count in value_counts.items() if count > 1 and column in layout.columns]
    varying.sort(key=value_counts.__getitem__, reverse=True)
    return varying[: len(INDEXED_KEYS)]
