"""The demo's account and its month of made-up traffic, sent through the real write path."""

from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import msgspec

from ....db import labels
from ....db.enums import Role, TriageState
from ....db.errors import RoundlogError
from ....db.models import Account, Feedback, Round, Violation
from ....db.records.policy import preparer_for
from ....db.records.store import store
from ....db.write import accounts
from ....db.write.triage import triage
from ..terminal import progress
from .scenes import Record
from .story import RELEASE, Story
from .traffic import marker, records_of

DAYS = 30
_HERE = Path(__file__).parent
_FIRST_RATING = "f-1"  # a thumbs down that the ready triage query names
_OPEN_DAYS = 2  # the team has not looked at newer ratings
_TRIAGE = [
    {
        "triage_state": TriageState.RESOLVED,
        "triage_assignee": "Mara",
        "triage_notes": "Wrote to the visitor.",
    },
    {"triage_state": TriageState.IN_REVIEW, "triage_assignee": "Jonas"},
    {
        "triage_state": TriageState.DISMISSED,
        "triage_assignee": "Mara",
        "triage_notes": "The answer was right.",
    },
    {"triage_assignee": "Priya"},
]


async def _story(account: Account, today: date) -> Story:
    """The one that an earlier start began, or a new one."""
    released = Round.filter(account_id=account.id, labels__contains=[labels.joined("release", RELEASE)])
    first = await released.order_by("started_at").only("started_at").first()
    if first is None:
        return Story.before(today)
    return Story(first.started_at.astimezone(UTC).date())


async def _send(account: Account, records: list[Record]) -> None:
    receipt = await store(await preparer_for(account.id), map(msgspec.json.encode, records))
    if receipt.rejected:
        raise RoundlogError(f"A record of the demo was rejected: {receipt.rejected[0].message}.")


async def _triage(account: Account, rating_ids: list[str]) -> None:
    """Spreads half of the ratings over the team's states and people."""
    caller = accounts.Caller(account.id, account.name, "Mara", Role.ADMIN)
    for number, changes in enumerate(_TRIAGE):
        share = rating_ids[number :: 2 * len(_TRIAGE)]
        versions = dict.fromkeys(share, 0)  # leaves alone what someone has triaged
        await triage(caller, versions, changes)


async def _missing_days(account: Account, today: date) -> list[date]:
    """Those that are not stored in full, oldest first."""
    violation_ids = {id for [id] in await Violation.filter(account_id=account.id).values_list("id")}
    days = [today - timedelta(days=ago) for ago in range(DAYS, -1, -1)]
    return [day for day in days if marker(day) not in violation_ids]


async def _fill(account: Account) -> None:
    """Adds the days that are missing, so a later start still shows the last month."""
    now = datetime.now(UTC)
    today = now.date()
    story = await _story(account, today)
    missing = await _missing_days(account, today)
    needs_first_rating = not await Feedback.filter(account_id=account.id, id=_FIRST_RATING).exists()
    to_triage = []
    with progress("Making up a month of traffic", len(missing)) as advance:
        for day in missing:
            records = records_of(story, day, now)
            disliked = [record for record in records if record.get("rating") == "DOWN"]
            if (today - day).days >= _OPEN_DAYS:
                to_triage += [rating["id"] for rating in disliked]
            elif needs_first_rating and disliked and day < today:
                disliked[0]["id"] = _FIRST_RATING
                needs_first_rating = False
            await _send(account, records)
            advance(1)
    await _triage(account, to_triage)


async def prepare_demo() -> dict[str, str]:
    """Returns new tokens by role. Those of earlier starts stay valid, so an open tab keeps working."""
    rules = {name: (_HERE / f"{name}.toml").read_text() for name in ("masking", "prices")}
    account, _ = await Account.update_or_create(name="demo-shop", defaults=rules)
    await _fill(account)
    return {role.lower(): await accounts.create_token(account, role, f"demo {role.lower()}") for role in Role}
