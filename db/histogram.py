"""Duration histograms that PostgreSQL can add and subtract as plain numbers.

Bin n counts the durations near 1.05**(n - 1) ms, and bin 0 those of 0 ms. A histogram is one NUMERIC in
which each bin has twelve decimal digits, so `sum()` merges histograms. A percentile is within 4%,
rounding to whole milliseconds included.
"""

from decimal import Decimal
from math import ceil

_GROWTH = 1.05
_DIGITS = 12

BIN_SQL = (
    f"(CASE WHEN duration_ms = 0 THEN 0 ELSE round(ln(duration_ms::float8) / ln({_GROWTH}::float8)) + 1 END)"
)
ONE_SQL = f"coalesce(('1e' || {_DIGITS} * {BIN_SQL}::int)::numeric, 0)"


def percentile(histogram: Decimal | int, percent: int) -> int | None:
    """The duration of nearest rank, or None if nothing was counted."""
    digits = f"{Decimal(histogram):f}"
    counts = [int(digits[max(end - _DIGITS, 0) : end]) for end in range(len(digits), 0, -_DIGITS)]
    rank = ceil(sum(counts) * percent / 100)
    for number, count in enumerate(counts):
        rank -= count
        if count and rank <= 0:
            return round(_GROWTH ** (number - 1)) if number else 0
    return None
