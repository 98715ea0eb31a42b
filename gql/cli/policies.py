"""`roundlog masking` and `roundlog prices`."""

from collections.abc import Callable
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Annotated

import typer
lazy import httpx2

from ...db.errors import InputError, UnavailableError
from ...db.money import plain
from .connecting import with_database
from .inputs import AccountName, read_text
from .terminal import print_table, print_text, progress, say
lazy from ...db import models
lazy from ...db.models import Account
lazy from ...db.pricing import PRICE_LIST_URL, Edition, PriceList, parse_prices
lazy from ...db.queries.statistics.unpriced import unpriced_models
lazy from ...db.records.policy import preparer_for, public_prices
lazy from ...db.redaction.masking import parse_rules
lazy from ...db.write import repricing
lazy from ...db.write.accounts import get_account
lazy from ...db.write.repricing import Differences

masking_app = typer.Typer(help="Rules that mask what the customer's API answered.", no_args_is_help=True)
prices_app = typer.Typer(help="An account's own prices, and the public price list.", no_args_is_help=True)

_Toml = Annotated[Path, typer.Argument(help="A TOML file. It replaces what was set before.")]


async def _set(account: str, column: str, file: Path, parse: Callable[[str], object]) -> None:
    found = await get_account(account)
    text = read_text(file)
    try:
        parse(text)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    await Account.filter(id=found.id).update(**{column: text})
    say("Set. It applies to what is recorded from now on; stored records stay as they are.")


async def _show(account: str, column: str, when_empty: str) -> None:
    found = await get_account(account)
    text = getattr(found, column).rstrip()
    if text:
        print_text(text)
    else:
        say(when_empty)


@masking_app.command("set")
@with_database
async def set_masking(account: AccountName, file: _Toml) -> None:
    """Set an account's masking rules."""
    await _set(account, "masking", file, parse_rules)


@masking_app.command("show")
@with_database
async def show_masking(account: AccountName) -> None:
    """Print an account's masking rules."""
    await _show(account, "masking", "This account has no masking rules.")


@prices_app.command("set")
@with_database
async def set_prices(account: AccountName, file: _Toml) -> None:
    """Set an account's own prices, which go before the public list."""
    await _set(account, "prices", file, parse_prices)
    say("`roundlog prices reprice` applies it to stored attempts.")


def _describe(edition: Edition) -> str:
    if edition.is_bundled:
        return f"the one that came with Roundlog, of {edition.day}"
    return f"the one that was loaded on {edition.day}"


@prices_app.command("show")
@with_database
async def show_prices(account: AccountName) -> None:
    """Print an account's own prices, and the date of the public list."""
    await _show(account, "prices", "This account has no prices of its own.")
    public = await public_prices()
    say(f"The public list is {_describe(public.editions[0])}.")


def _print_differences(differences: Differences) -> None:
    rows = []
    for (provider, model), change in sorted(differences.items()):
        costs = plain(change.usd_before), plain(change.usd_after)
        rows.append([provider or "-", model or "-", change.attempts, *costs, change.left_unpriced])
    print_table(["PROVIDER", "MODEL", "ATTEMPTS", "USD BEFORE", "USD AFTER", "LEFT UNPRICED"], rows)


def _start_of(day: str) -> datetime:
    try:
        return datetime.combine(date.fromisoformat(day.strip()), time.min, UTC)
    except ValueError:
        raise InputError("--from must be a day, such as 2026-01-31.") from None


@prices_app.command("reprice")
@with_database
async def reprice(
    account: AccountName,
    day: Annotated[str, typer.Option("--from", metavar="DAY", help="The first UTC day, such as 2026-01-31.")],
    yes: Annotated[bool, typer.Option("--yes", help="Save the new costs.")] = False,
) -> None:
    """Price stored attempts again, each at its own day's rates. Without --yes, show what would change."""
    start = done_to = _start_of(day)
    found = await get_account(account)
    preparer = await preparer_for(found.id)
    with progress("Repricing", (datetime.now(UTC) - start).total_seconds()) as advance:

        def reached(moment: datetime) -> None:
            nonlocal done_to
            advance((moment - done_to).total_seconds())
            done_to = moment

        differences = await repricing.reprice(
            preparer.account_id, preparer.pricer, start, save=yes, reached=reached
        )
    count = sum(change.attempts for change in differences.values())
    if not count:
        say(f"No attempt from {start.date()} on has another price.")
        return
    _print_differences(differences)
    if yes:
        say(f"Repriced attempts: {count:,}.")
    else:
        say(f"Nothing was changed. Attempts that --yes would reprice: {count:,}.")


@prices_app.command("unpriced")
@with_database
async def unpriced(account: AccountName) -> None:
    """List the models whose attempts used tokens and found no price."""
    found = await get_account(account)
    rows = await unpriced_models(found.id)
    print_table(["PROVIDER", "MODEL", "ATTEMPTS", "LAST DAY (UTC)"], rows)


def _download(url: str) -> bytes:
    try:
        return httpx2.get(url, follow_redirects=True, timeout=30).raise_for_status().content
    except httpx2.HTTPError as error:
        reason = str(error).partition("\n")[0]
        raise UnavailableError(f"{url} could not be fetched ({reason}); give a saved copy as FILE.") from None


@prices_app.command("refresh")
@with_database
async def refresh(
    file: Annotated[Path | None, typer.Argument(help="A saved copy of genai-prices' data file.")] = None,
) -> None:
    """Load the newest public price list, for all accounts. Without FILE it is downloaded."""
    data = file.read_bytes() if file else _download(PRICE_LIST_URL)
    edition = Edition(data, datetime.now(UTC).date())
    count = edition.check()
    await models.PriceList.create(data=data)
    say(f"Loaded the prices of {count:,} models. Attempts that are already recorded keep their cost.")
    newest = PriceList(edition).editions[0]
    if newest is not edition:
        say(f"This copy is older than {_describe(newest)}, which goes first.")
