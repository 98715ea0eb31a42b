"""Exact arithmetic on dollars."""

from decimal import Context, Decimal

EXACT = Context(prec=80)  # Python's default of 28 digits would round sums that PostgreSQL keeps exact


def plain(amount: Decimal) -> str:
    """Plain notation without trailing zeros: `0.00000015`."""
    return f"{amount.normalize(EXACT):f}"
