"""`/v1/sign-in`: how a browser gets a token, from the company's provider or for the code in a link."""

import secrets
import time
from typing import NamedTuple

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from ...db.errors import InputError
from .admission import read_at_most
from .responses import json_response

CODE_SECONDS = 15 * 60
_MAX_BODY_BYTES = 1024


class _Grant(NamedTuple):
    token: str
    expires_at: float


class SignInCodes:
    """A link stays in the browser's history, so it carries a code that works once, and never a token.

    The codes are in one process's memory: a server with several processes cannot use them.
    """

    def __init__(self) -> None:
        self._grants: dict[str, _Grant] = {}

    def issue(self, token: str) -> str:
        code = secrets.token_urlsafe(24)
        self._grants[code] = _Grant(token, time.time() + CODE_SECONDS)
        return code

    def redeem(self, code: str) -> str | None:
        grant = self._grants.pop(code, None)
        if grant is None or time.time() > grant.expires_at:
            return None
        return grant.token


class _CodeRequest(msgspec.Struct):
    code: str


async def describe_provider(request: Request) -> Response:
    """What a page needs for the authorization code flow with PKCE. None of it is secret."""
    settings = request.state.settings
    if not settings.oidc_client_id:
        return json_response({"provider": None})
    provider = {
        "issuer": settings.oidc_issuer,
        "clientId": settings.oidc_client_id,
        "scope": settings.oidc_scope,
        "audience": settings.oidc_audience,
    }
    return json_response({"provider": provider})


async def redeem_code(request: Request) -> Response:
    body = await read_at_most(request, _MAX_BODY_BYTES)
    try:
        code = msgspec.json.decode(body, type=_CodeRequest).code
    except msgspec.DecodeError, UnicodeError, RecursionError:
        raise InputError('The body must be {"code": "..."}.') from None
    token = request.state.sign_in_codes.redeem(code)
    if token is None:
        raise HTTPException(401, "This link has been used or has expired. Sign in with a token.")
    return json_response({"token": token})
