"""Lengths of time as people type them: `90d`, `12 hours`, `2 weeks`."""

import re
from datetime import timedelta

from ...db.errors import InputError

_LONGEST = timedelta(days=36_500)
_DURATION = re.compile(r"(?P<count>[0-9]{1,7}) ?(?P<unit>[a-z]+)")
_UNITS = {
    "hours": timedelta(hours=1),
    "days": timedelta(days=1),
    "weeks": timedelta(weeks=1),
    "years": timedelta(days=365),
}


def parse_duration(option: str, text: str) -> timedelta:
    """There is no `m`, which could mean minutes or months."""
    problem = InputError(
        f"{option} takes a number of hours, days, weeks or years, up to 100 years: 12h, 90d, 2w or 1y."
    )
    match = _DURATION.fullmatch(text.strip().lower())
    if not match:
        raise problem
    count = int(match["count"])
    for name, unit in _UNITS.items():
        if name.startswith(match["unit"]) and 0 < count <= _LONGEST / unit:
            return count * unit
    raise problem
