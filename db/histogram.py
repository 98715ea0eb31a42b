"""Duration histograms that PostgreSQL merges by joining their bytes.

Bin n counts the durations near 1.05**(n - 1) ms, and bin 0 those of 0 ms. A histogram is a run of big-endian
64-bit entries, each with a bin in its high bits and a count in its low ones. Entries come in any order, and a
bin may have several. A percentile is within 4%, rounding to whole milliseconds included.
"""

from bisect import bisect_left
from itertools import accumulate
from struct import unpack

_GROWTH = 1.05
_BINS = 800  # enough for 2**53 ms
_ENTRY_BYTES = 8
_COUNT_BITS = 40
_count_of = ((1 << _COUNT_BITS) - 1).__and__
_MILLISECONDS = [0, *(round(_GROWTH**power) for power in range(_BINS))]

BIN_SQL = (
    f"(CASE WHEN duration_ms = 0 THEN 0 ELSE round(ln(duration_ms::float8) / ln({_GROWTH}::float8)) + 1 END)"
    "::int"
)
ENTRY_SQL = f"int8send((bin::bigint << {_COUNT_BITS}) + count(*))"  # for a statement that groups by `bin`


def median_and_95th(histogram: bytes | None) -> tuple[int, int] | tuple[None, None]:
    """The durations of nearest rank, or None if nothing was counted."""
    if not histogram:
        return None, None
    entries = sorted(unpack(f">{len(histogram) // _ENTRY_BYTES}Q", histogram))
    counted = list(accumulate(map(_count_of, entries)))  # up to and with each entry
    median = entries[bisect_left(counted, counted[-1] * 50 / 100)]
    high = entries[bisect_left(counted, counted[-1] * 95 / 100)]
    return _MILLISECONDS[median >> _COUNT_BITS], _MILLISECONDS[high >> _COUNT_BITS]
