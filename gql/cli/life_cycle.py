"""`roundlog erase`, `delete`, `retention` and `purge`."""

from collections import Counter
from datetime import timedelta
from typing import Annotated

import typer

from ...db.errors import InputError
from .connecting import with_database
from .durations import parse_duration
from .inputs import AccountName, Conversation, Visitor, subject_of
from .terminal import progress, say, to_the_minute
lazy from ...db.models import Account
lazy from ...db.traces.staging import upkeep
lazy from ...db.write import accounts, deletion, erasure, reach, retention
lazy from ...db.write.rollups.upkeep import build_all

app = typer.Typer()
retention_app = typer.Typer(help="How long an account keeps texts.", no_args_is_help=True)
app.add_typer(retention_app, name="retention")

_RECORD = "A record's GraphQL id, such as violation:x-1."


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {kind}" for kind, count in counts.items())


@app.command()
@with_database
async def erase(
    account: AccountName,
    visitor: Visitor = None,
    conversation: Conversation = None,
    record: Annotated[str | None, typer.Option(help=_RECORD)] = None,
) -> None:
    """Remove a person's texts and ids for good. Counts and costs stay."""
    subject = subject_of(visitor=visitor, conversation=conversation, record=record)
    account_id = (await accounts.get_account(account)).id
    reached = await reach.find(account_id, subject, upkeep)
    with progress("Erasing", reached.size) as advance:
        counts = await erasure.erase(account_id, reached, upkeep, advance)
    if not counts:
        raise InputError(f"This account has no {subject.by} {subject.id!r}; nothing was erased.")
    print(f"Erased the texts of: {_listed(counts)}")


@app.command()
@with_database
async def delete(
    account: AccountName,
    record: Annotated[str, typer.Option(help=_RECORD, show_default=False)],
    yes: Annotated[bool, typer.Option("--yes", help="Without this, it only shows what would go.")] = False,
) -> None:
    """Delete a wrong record with its parts. Totals and statistics follow."""
    account_id = (await accounts.get_account(account)).id
    reached = await reach.find(account_id, reach.Subject(reach.By.RECORD, record), upkeep, deletion.SPARED)
    counts = reached.counts()
    if not counts:
        raise InputError(f"This account has no record {record!r}; nothing was deleted.")
    if not yes:
        print(f"Would delete: {_listed(counts)}")
        say("Nothing was deleted; add --yes to do it.")
        return
    with progress("Deleting", reached.size) as advance:
        await deletion.delete_records(account_id, reached, upkeep, advance)
    print(f"Deleted: {_listed(counts)}")


@retention_app.command("set")
@with_database
async def set_retention(
    account: AccountName,
    texts: Annotated[str, typer.Option(help="How long, such as 90d, 26w or 2y.", show_default=False)],
) -> None:
    """Erase the texts of records once they are this old. Counts and costs stay."""
    duration = parse_duration("--texts", texts)
    if duration % timedelta(days=1):
        raise InputError("--texts must be a whole number of days.")
    found = await accounts.get_account(account)
    await retention.set_retention(found.id, duration.days)
    say(f"Texts are kept for {_days(duration.days)}.")
    say("A server erases older ones hourly; `roundlog purge` does it now.")


def _days(count: int) -> str:
    return "1 day" if count == 1 else f"{count:,} days"


@retention_app.command("show")
@with_database
async def show_retention(account: AccountName) -> None:
    """Print how long texts are kept."""
    found = await accounts.get_account(account)
    if found.text_days is None:
        print("Texts are kept for ever.")
        return
    print(f"Texts are kept for {_days(found.text_days)}.")
    if found.texts_erased_until:
        print(f"Those before {to_the_minute(found.texts_erased_until)} UTC are erased.")


@retention_app.command("off")
@with_database
async def end_retention(account: AccountName) -> None:
    """Keep texts for ever. Those that are erased do not come back."""
    found = await accounts.get_account(account)
    await retention.set_retention(found.id, None)
    say("Texts are kept for ever.")


@app.command()
@with_database
async def purge() -> None:
    """Run retention and complete the rollups now. A server does both by itself."""
    with progress("Purging", None) as advance:
        purged = await retention.purge(upkeep, advance)
        for account in await Account.all().only("id"):
            await build_all(account.id)
    print(f"Deleted {purged.events:,} job events and {purged.staged:,} expired staged entries.")
    if purged.texts:
        print(f"Erased the texts of {purged.texts:,} old records.")
