"""What an OpenID Connect provider publishes: its keys, and where a browser asks it for tokens."""

import asyncio
import logging
import math
import re
import time
from contextlib import suppress
from typing import Any

import httpx2
import jwt

from ...db.errors import UnavailableError
from ...db.redaction.credentials import scrub

log = logging.getLogger("roundlog")

# Asymmetric only: with HMAC, anyone could sign using the public key as the secret.
ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
_FRESH_SECONDS = 300  # then the keys are fetched again, so that a withdrawn key stops working
_STALE_SECONDS = 3600  # how long known keys serve while the provider is away
_FETCH_GAP_SECONDS = 1
_FETCH_TIMEOUT_SECONDS = 5
_PAGE_WAIT_SECONDS = 2
_ORIGIN = re.compile(r"https?://[A-Za-z0-9.:\[\]-]+")
_NETWORK_ERRORS = (httpx2.HTTPError, httpx2.InvalidURL, OSError)
_MALFORMED_ANSWER_ERRORS = (ValueError, LookupError, TypeError, AttributeError)


async def _get_json(client: httpx2.AsyncClient, url: str) -> Any:
    response = await client.get(url)
    return response.raise_for_status().json()


def _usable_forms(key: Any) -> list[jwt.PyJWK]:
    """A key that names no algorithm has one form for each that fits its type."""
    if key.get("use", "sig") != "sig":
        return []
    forms = []
    for algorithm in ALGORITHMS:
        if key.get("alg", algorithm) == algorithm:
            with suppress(jwt.PyJWTError):
                forms.append(jwt.PyJWK(key, algorithm))
    return forms


def _signing_keys(key_set: Any) -> list[jwt.PyJWK]:
    keys = []
    for key in key_set["keys"]:
        keys += _usable_forms(key)
    if not keys:
        raise ValueError("it publishes no RSA, EC or Ed25519 signing key")
    return keys


class Provider:
    """Its keys are fetched when first needed, and again when they may have changed."""

    def __init__(self, issuer: str, jwks_url: str | None) -> None:
        self._issuer = issuer.rstrip("/")
        self._jwks_url = jwks_url
        self._token_endpoint = ""
        self._keys: list[jwt.PyJWK] = []
        self._tried_at = self._fetched_at = -math.inf
        self._fetch: asyncio.Task[bool] | None = None

    async def _discover_jwks_url(self, client: httpx2.AsyncClient) -> str:
        """Also notes the token endpoint."""
        discovered = await _get_json(client, f"{self._issuer}/.well-known/openid-configuration")
        if discovered["issuer"].rstrip("/") != self._issuer:
            raise ValueError(f"it calls itself {discovered['issuer']}; see ROUNDLOG_OIDC_ISSUER")
        self._token_endpoint = str(discovered.get("token_endpoint"))
        url: str = discovered["jwks_uri"]
        if self._issuer.startswith("https:") and not url.startswith("https:"):
            raise ValueError("its jwks_uri is not an https:// address")
        return url

    async def _download(self) -> list[jwt.PyJWK]:
        async with asyncio.timeout(_FETCH_TIMEOUT_SECONDS), httpx2.AsyncClient() as client:
            url = self._jwks_url or await self._discover_jwks_url(client)
            return _signing_keys(await _get_json(client, url))

    async def _refresh(self) -> bool:
        await asyncio.sleep(max(0, self._tried_at + _FETCH_GAP_SECONDS - time.monotonic()))
        try:
            self._keys = await self._download()
        except (*_NETWORK_ERRORS, *_MALFORMED_ANSWER_ERRORS) as error:
            log.warning(scrub(f"Cannot get the keys of the sign-in provider {self._issuer}: {error!r}"))
            return False
        else:
            self._fetched_at = time.monotonic()
            return True
        finally:
            self._tried_at = time.monotonic()

    def _refreshing(self) -> asyncio.Task[bool]:
        """All who wait share one fetch, so made-up key ids cost the provider one a second at most."""
        if self._fetch is None or self._fetch.done():
            self._fetch = asyncio.create_task(self._refresh())
        return self._fetch

    async def find_keys(self, key_id: str | None, algorithm: str) -> list[jwt.PyJWK]:
        def named() -> list[jwt.PyJWK]:
            return [key for key in self._keys if key_id in (None, key.key_id)]

        age = time.monotonic() - self._fetched_at
        if age > _STALE_SECONDS or not named():
            if not await asyncio.shield(self._refreshing()):
                raise UnavailableError("The sign-in provider's keys cannot be fetched; try again shortly.")
        elif age > _FRESH_SECONDS:
            self._refreshing()
        return [key for key in named() if key.algorithm_name == algorithm]

    async def origins(self) -> list[str]:
        """Those that a page calls to sign in. Some providers issue tokens on another host than their own."""
        if not self._keys:
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.shield(self._refreshing()), _PAGE_WAIT_SECONDS)
        matches = [_ORIGIN.match(url) for url in (self._issuer, self._token_endpoint)]
        return sorted({match[0] for match in matches if match})
