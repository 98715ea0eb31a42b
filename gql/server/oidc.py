"""Checks the access tokens of an OpenID Connect provider, and reads who holds them."""

import time
from typing import Any, NamedTuple

import jwt

from ...db.enums import Role
from ...db.settings import Settings
from .provider import ALGORITHMS, Provider
from .refusals import InvalidTokenError, NoAccessError

_CLOCK_SKEW_SECONDS = 60  # a token may be this much ahead of our clock, but never past its end
_NAME_CLAIMS = ("email", "preferred_username", "name", "username", "sub")
_MAX_NAME = 256


class Identity(NamedTuple):
    """What a valid token says of its holder."""

    account: str
    name: str
    role: Role


def _claim(claims: object, name: str) -> object:
    """A name may have dots of its own (`https://example.com/role`) or be a path (`realm_access.roles`).

    In a path, `*` stands for an object's only key (`organization.*.groups`).
    """
    if not isinstance(claims, dict):
        return None
    if name in claims:
        return claims[name]
    if name.startswith("*.") and len(claims) == 1:
        [inner] = claims.values()
        return _claim(inner, name.removeprefix("*."))
    for key, inner in claims.items():
        if name.startswith(f"{key}."):
            value = _claim(inner, name.removeprefix(f"{key}."))
            if value is not None:
                return value
    return None


def _texts(value: object) -> list[str]:
    """A claim's one value, the items of its list, or the keys of its object."""
    values = value if isinstance(value, list | dict) else [value]
    texts = [str(item) for item in values if type(item) in (str, int)]
    return [text for text in texts if text and text.isprintable()]


def _names_any(setting: str, held: list[str]) -> bool:
    """The setting is one value, or several between commas. A group's path may leave out its first slash.

    The rest of a path must match, or `/sales/admin` would make an admin.
    """
    wanted = {name.strip().removeprefix("/") for name in (setting, *setting.split(","))}
    wanted.discard("")
    return any(name.removeprefix("/") in wanted for name in held)


def _holder_name(claims: dict[str, Any]) -> str:
    for claim in _NAME_CLAIMS:
        names = _texts(claims.get(claim))
        if names:
            return names[0][:_MAX_NAME]
    return "unnamed"


def _check_times(claims: dict[str, Any]) -> None:
    now = time.time()
    expires_at = claims.get("exp")
    if not isinstance(expires_at, int | float):
        raise InvalidTokenError("exp", "is missing or no number")
    if not now < expires_at:
        raise InvalidTokenError("exp", "has passed")
    for claim in ("nbf", "iat"):
        valid_from = claims.get(claim, now)
        if not (isinstance(valid_from, int | float) and valid_from <= now + _CLOCK_SKEW_SECONDS):
            raise InvalidTokenError(claim, "is no time in the past; compare the clocks")


class Oidc:
    def __init__(self, settings: Settings) -> None:
        issuer = str(settings.oidc_issuer).rstrip("/")
        self.provider = Provider(issuer, settings.oidc_jwks_url)
        self._issuers = (issuer, f"{issuer}/")
        self._settings = settings

    async def verify(self, token: str) -> Identity:
        """Raises a RefusedError, or UnavailableError if the provider's keys cannot be had."""
        claims = await self._signed_claims(token)
        _check_times(claims)
        self._check_audience(claims)
        return Identity(self._account(claims), _holder_name(claims), self._role(claims))

    async def _signed_claims(self, token: str) -> dict[str, Any]:
        try:
            unverified = jwt.decode_complete(token, options={"verify_signature": False})
        except jwt.PyJWTError, ValueError, RecursionError:
            raise InvalidTokenError(None, "is no signed JWT") from None
        header = unverified["header"]
        claims: dict[str, Any] = unverified["payload"]
        if header.get("alg") not in ALGORITHMS:
            raise InvalidTokenError("alg", "is not an RSA, ECDSA or EdDSA signature")
        if claims.get("iss") not in self._issuers:
            raise InvalidTokenError("iss", "is not ROUNDLOG_OIDC_ISSUER")
        signatures = jwt.PyJWS(ALGORITHMS, {"verify_signature": True, "enforce_minimum_key_length": True})
        for key in await self.provider.find_keys(header.get("kid"), header["alg"]):
            try:
                signatures.decode(token, key, ALGORITHMS)
            except jwt.PyJWTError:
                continue
            return claims
        raise InvalidTokenError("kid", "names no usable key of the provider that fits the signature")

    def _check_audience(self, claims: dict[str, Any]) -> None:
        claim = self._settings.oidc_audience_claim
        if self._settings.oidc_audience not in _texts(_claim(claims, claim)):
            raise InvalidTokenError(claim, "does not hold ROUNDLOG_OIDC_AUDIENCE")

    def _account(self, claims: dict[str, Any]) -> str:
        if self._settings.oidc_account:
            return self._settings.oidc_account
        claim = self._settings.oidc_account_claim
        value = _claim(claims, claim)
        if isinstance(value, list | dict) and len(value) > 1:
            raise NoAccessError(claim, "names more than one account")
        names = _texts(value)
        if not names:
            raise NoAccessError(
                claim, "names no account; see ROUNDLOG_OIDC_ACCOUNT_CLAIM and ROUNDLOG_OIDC_ACCOUNT"
            )
        return names[0]

    def _role(self, claims: dict[str, Any]) -> Role:
        claim = self._settings.oidc_role_claim
        held = _texts(_claim(claims, claim))
        if not held:
            raise NoAccessError(claim, "is missing or empty; see ROUNDLOG_OIDC_ROLE_CLAIM")
        if _names_any(self._settings.oidc_admin_role, held):
            return Role.ADMIN
        if _names_any(self._settings.oidc_member_role, held):
            return Role.MEMBER
        raise NoAccessError(claim, "holds neither ROUNDLOG_OIDC_ADMIN_ROLE nor ROUNDLOG_OIDC_MEMBER_ROLE")

    def unknown_account(self) -> NoAccessError:
        """The refusal of a valid token whose account does not exist."""
        if self._settings.oidc_account:
            return NoAccessError(None, "is for ROUNDLOG_OIDC_ACCOUNT, and no account has that name")
        return NoAccessError(self._settings.oidc_account_claim, "names an account that does not exist")
