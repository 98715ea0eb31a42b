"""`roundlog account` and `roundlog token`."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from ...db.enums import Role
from ...db.errors import InputError
from .connecting import with_database
from .durations import parse_duration
from .inputs import AccountName
from .terminal import print_table, progress, say, to_the_minute
lazy from ...db.models import Account, Token
lazy from ...db.write import accounts, deletion
lazy from ...db.write.accounts import get_account

account_app = typer.Typer(help="Accounts. Nothing crosses from one to another.", no_args_is_help=True)
token_app = typer.Typer(help="Tokens for people, apps and the assistant's runtime.", no_args_is_help=True)

_AnyAccount = Annotated[str | None, typer.Option("--account", help="Only this account's tokens.")]


@account_app.command("create")
@with_database
async def create_account(
    name: Annotated[str, typer.Argument(help="A name that no other account has.")],
) -> None:
    """Create an account."""
    account = await accounts.create_account(name)
    say(f"Created the account {account.name}.")


@account_app.command("list")
@with_database
async def list_accounts() -> None:
    """List the accounts."""
    accounts = await Account.all().order_by("id")
    rows = [(account.id, account.name, to_the_minute(account.created_at)) for account in accounts]
    print_table(["ID", "NAME", "CREATED (UTC)"], rows)


@account_app.command("delete")
@with_database
async def delete_account(
    name: Annotated[str, typer.Argument(help="The account's name.")],
    yes: Annotated[bool, typer.Option("--yes", help="Confirm it. It cannot be undone.")] = False,
) -> None:
    """Delete an account with all its records, tokens, rules and prices."""
    account = await accounts.get_account(name)
    if not yes:
        raise InputError(f"This deletes {account.name} and all that it holds, for good; add --yes to do it.")
    with progress("Deleting", deletion.ACCOUNT_STEPS) as advance:
        await deletion.delete_account(account, advance)
    say(f"Deleted the account {account.name}.")


@token_app.command("create")
@with_database
async def create_token(
    account: AccountName,
    role: Annotated[
        Role, typer.Option(case_sensitive=False, help="An ingest token writes, and reads nothing.")
    ],
    name: Annotated[str, typer.Option(help="Who or what holds it; triage history shows this.")],
    expires: Annotated[
        str | None, typer.Option(help="After how long, such as 90d. By default never.")
    ] = None,
) -> None:
    """Create a token and print it. Only its hash is stored."""
    lifetime = None if expires is None else parse_duration("--expires", expires)
    found = await accounts.get_account(account)
    print(await accounts.create_token(found, role, name, lifetime))


async def _chosen_account(name: str | None) -> Account | None:
    if name is None:
        return None
    return await get_account(name)


def _state(token: Token) -> str:
    if token.revoked_at:
        return "revoked"
    if token.expires_at is None:
        return "active"
    if token.expires_at <= datetime.now(UTC):
        return "expired"
    return f"active until {to_the_minute(token.expires_at)}"


def _token_line(token: Token) -> list[object]:
    created = to_the_minute(token.created_at)
    return [token.id, token.account.name, token.role.lower(), token.name, created, _state(token)]


@token_app.command("list")
@with_database
async def list_tokens(account: _AnyAccount = None) -> None:
    """List the tokens, without their secrets."""
    tokens = await accounts.list_tokens(await _chosen_account(account))
    print_table(["ID", "ACCOUNT", "ROLE", "NAME", "CREATED (UTC)", "STATE"], map(_token_line, tokens))


@token_app.command("revoke")
@with_database
async def revoke_token(
    which: Annotated[str, typer.Argument(help="Its ID from `token list`, its name, or the token itself.")],
    account: _AnyAccount = None,
) -> None:
    """Revoke a token. A running server refuses it within 2 seconds."""
    token = await accounts.revoke_token(which.strip(), await _chosen_account(account))
    say(f"Revoked the token {token.name} of the account {token.account.name}.")
