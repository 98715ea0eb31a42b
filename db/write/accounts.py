"""Accounts and their tokens."""

import hashlib
import secrets
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from tortoise.exceptions import IntegrityError
from tortoise.expressions import Q

from ..enums import Role
from ..errors import InputError
from ..models import Account, Token

TOKEN_PREFIX = "rl_"
_MAX_NAME = 256


class Caller(NamedTuple):
    """Who is asking."""

    account_id: int
    account: str
    name: str
    role: Role


def _checked(name: str) -> str:
    name = name.strip()
    if not (0 < len(name) <= _MAX_NAME and name.isprintable()):
        raise InputError(f"A name must have 1 to {_MAX_NAME} printable characters.")
    return name


def _sha256(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


async def create_account(name: str) -> Account:
    try:
        return await Account.create(name=_checked(name))
    except IntegrityError:
        raise InputError(f"There is already an account named {name!r}.") from None


async def find_account(name: str) -> Account | None:
    return await Account.get_or_none(name=name) if name.isprintable() else None


async def get_account(name: str) -> Account:
    if account := await find_account(name.strip()):
        return account
    raise InputError(f"There is no account named {name!r}; see `roundlog account list`.")


async def create_token(account: Account, role: Role, name: str, lifetime: timedelta | None = None) -> str:
    """Returns the token, of which only a hash is stored."""
    token = TOKEN_PREFIX + secrets.token_hex(24)
    expires_at = datetime.now(UTC) + lifetime if lifetime else None
    await Token.create(
        account=account, role=role, name=_checked(name), sha256=_sha256(token), expires_at=expires_at
    )
    return token


async def list_tokens(account: Account | None) -> list[Token]:
    tokens = Token.filter(account=account) if account else Token.all()
    return await tokens.select_related("account").order_by("id")


async def revoke_token(which: str, account: Account | None) -> Token:
    """`which` is the token itself, its number or its name."""
    matches = []
    for token in await list_tokens(account):
        is_meant = which in (str(token.id), token.name) or token.sha256 == _sha256(which)
        if is_meant and not token.revoked_at:
            matches.append(token)
    if len(matches) != 1:
        count = "More than one" if matches else "No"
        raise InputError(f"{count} active token matches; give its number from `roundlog token list`.")
    await Token.filter(id=matches[0].id).update(revoked_at=datetime.now(UTC))
    return matches[0]


async def find_caller(token: str) -> Caller | None:
    in_date = Q(expires_at=None) | Q(expires_at__gt=datetime.now(UTC))
    found = await Token.filter(in_date, sha256=_sha256(token), revoked_at=None).values_list(
        "account__id", "account__name", "name", "role"
    )
    return Caller(*found[0]) if found else None
