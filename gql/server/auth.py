"""Who is asking: one of Roundlog's own tokens, or a JWT from the company's OpenID Connect provider."""

import asyncio
import logging
import re
import time

from starlette.exceptions import HTTPException
from starlette.requests import Request

from ...db.enums import Role
from ...db.errors import ForbiddenError
from ...db.postgres.connection import CONNECT_SECONDS, outages
from ...db.settings import Settings
from ...db.write.accounts import TOKEN_PREFIX, Caller, find_account, find_caller
from .refusals import NoAccessError, RefusedError
lazy from .oidc import Oidc  # its libraries take time and memory

READERS = (Role.ADMIN, Role.MEMBER)
WRITERS = (Role.INGEST,)
_FRESH_SECONDS = 1.0
# OTEL_EXPORTER_OTLP_HEADERS writes a space as %20, which not every sender decodes.
_BEARER = re.compile(r"bearer(?: |%20)+(.+)", re.IGNORECASE)

log = logging.getLogger("roundlog")


def unauthenticated() -> HTTPException:
    message = "Send a valid token as `Authorization: Bearer <token>`."
    return HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


def bearer_token(authorization: str) -> str:
    """The token in the value of an Authorization header."""
    match = _BEARER.fullmatch(authorization.strip())
    if not match:
        raise unauthenticated()
    return match[1]


def require_role(caller: Caller, roles: tuple[Role, ...]) -> None:
    if caller.role not in roles:
        wanted = " or ".join(role.lower() for role in roles)
        raise ForbiddenError(f"This route takes a token of the role {wanted}, not {caller.role.lower()}.")


async def _own_caller(token: str) -> Caller:
    with outages():
        async with asyncio.timeout(CONNECT_SECONDS):
            caller = await find_caller(token)
    if not caller:
        raise unauthenticated()
    return caller


async def _provider_caller(oidc: Oidc, token: str) -> Caller:
    identity = await oidc.verify(token)
    with outages():
        async with asyncio.timeout(CONNECT_SECONDS):
            account = await find_account(identity.account)
    if not account:
        raise oidc.unknown_account()
    return Caller(account.id, account.name, identity.name, identity.role)


class Authenticator:
    """Remembers a caller for a second at most, so a revoked token stops working that soon."""

    def __init__(self, settings: Settings) -> None:
        self._lookups: dict[str, asyncio.Task[Caller]] = {}
        self._since = 0.0
        self._oidc = None
        if settings.oidc_issuer:
            self._oidc = Oidc(settings)

    async def provider_origins(self) -> list[str]:
        """The origins that a page must be allowed to call, to sign in with the provider."""
        if not self._oidc:
            return []
        return await self._oidc.provider.origins()

    async def _identify(self, token: str) -> Caller:
        if token.startswith(TOKEN_PREFIX):
            return await _own_caller(token)
        if not self._oidc:
            raise unauthenticated()
        try:
            return await _provider_caller(self._oidc, token)
        except RefusedError as refusal:
            log.warning("Refused a sign-in: %s.", refusal, extra={"fields": {"claim": refusal.claim}})
            if isinstance(refusal, NoAccessError):
                raise ForbiddenError(f"The sign-in is valid, but {refusal}.") from None
            raise unauthenticated() from None

    async def caller(self, token: str) -> Caller:
        """Requests that bring one token at the same time share one lookup."""
        now = time.monotonic()
        if now - self._since > _FRESH_SECONDS:
            self._lookups = {}
            self._since = now
        lookups = self._lookups
        if token not in lookups:
            lookups[token] = asyncio.create_task(self._identify(token))
        try:
            return await asyncio.shield(lookups[token])
        except Exception:
            lookups.pop(token, None)
            raise


async def authorize(request: Request, roles: tuple[Role, ...]) -> Caller:
    token = bearer_token(request.headers.get("authorization", ""))
    caller: Caller = await request.state.authenticator.caller(token)
    request.state.account_id = caller.account_id
    require_role(caller, roles)
    return caller
