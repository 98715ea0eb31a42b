"""The `ROUNDLOG_*` variables."""

import os
import re
import shlex
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlencode, urlsplit

import platformdirs
from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from .errors import InputError

SMALLEST_POOL_SIZE = 4  # a connection for each kind of work


def _home(as_root: str, as_user: Path) -> Path:
    # PostgreSQL refuses root, and the user that it runs as instead cannot enter root's home.
    return Path(as_root, "roundlog") if os.geteuid() == 0 else as_user / "roundlog"


def _database_url(url: str) -> str:
    if re.match(r"\w+=", url):  # libpq's other form, as in `host=db dbname=roundlog`
        pairs = [word.partition("=") for word in shlex.split(url)]
        return "postgresql://?" + urlencode([(name, value) for name, _, value in pairs])
    if not url.startswith(("postgres://", "postgresql://")):
        raise ValueError("must start with postgresql://")
    try:
        urlsplit(url)
    except ValueError:
        raise ValueError("is not a valid URL; percent-encode special characters in the password") from None
    return url


def _secure_url(url: str) -> str:
    parts = urlsplit(url)
    local = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
    if not local and (parts.scheme != "https" or not parts.hostname):
        raise ValueError("must be an https:// address (http:// only for localhost)")
    return url


def _origin(text: str) -> str:
    parts = urlsplit(text.lower())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/") or "*" in text:
        raise ValueError(f"has {text!r}, which is no origin such as https://app.example.com")
    default_port = ":443" if parts.scheme == "https" else ":80"
    return f"{parts.scheme}://{parts.netloc}".removesuffix(default_port)


def _words(value: object) -> object:
    if isinstance(value, str):
        return value.replace(",", " ").split()
    return value


DatabaseUrl = Annotated[str, AfterValidator(_database_url)]
SecureUrl = Annotated[str, AfterValidator(_secure_url)]
Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]
Origins = Annotated[list[Annotated[str, AfterValidator(_origin)]], NoDecode, BeforeValidator(_words)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="ROUNDLOG_", env_ignore_empty=True, str_strip_whitespace=True
    )

    database_url: DatabaseUrl | None = None
    replica_url: DatabaseUrl | None = None
    pool_size: Annotated[int, Field(ge=SMALLEST_POOL_SIZE, le=1000)] | None = None
    data_dir: Folder = _home("/var/lib", platformdirs.user_data_path())
    cache_dir: Folder = _home("/var/cache", platformdirs.user_cache_path())
    postgres_bin: Literal["download"] | Folder | None = Field(default=None, union_mode="left_to_right")

    ingest_processes: Annotated[int, Field(ge=1, le=64)] = 2
    cors_origins: Origins = []
    metrics_token: Annotated[str, Field(min_length=16)] | None = None
    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)] = "info"

    oidc_issuer: SecureUrl | None = None
    oidc_audience: str | None = None
    oidc_audience_claim: str = "aud"
    oidc_client_id: str | None = None
    oidc_scope: str = "openid profile email"
    oidc_account: str | None = None
    oidc_jwks_url: SecureUrl | None = None
    oidc_account_claim: str = "account"
    oidc_role_claim: str = "role"
    oidc_admin_role: str = "admin"
    oidc_member_role: str = "member"

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if bool(self.oidc_issuer) != bool(self.oidc_audience):
            raise ValueError("ROUNDLOG_OIDC_ISSUER and ROUNDLOG_OIDC_AUDIENCE must be set together")
        if (self.oidc_client_id or self.oidc_account) and not self.oidc_issuer:
            raise ValueError("ROUNDLOG_OIDC_CLIENT_ID and ROUNDLOG_OIDC_ACCOUNT need ROUNDLOG_OIDC_ISSUER")
        if self.oidc_account and "oidc_account_claim" in self.model_fields_set:
            raise ValueError("Set ROUNDLOG_OIDC_ACCOUNT or ROUNDLOG_OIDC_ACCOUNT_CLAIM, not both")
        if self.replica_url and not self.database_url:
            raise ValueError("ROUNDLOG_REPLICA_URL needs ROUNDLOG_DATABASE_URL")
        return self


def load_settings() -> Settings:
    """Its errors name the variable but never quote a URL, which may hold a password."""
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        name = f"ROUNDLOG_{first['loc'][0]} ".upper() if first["loc"] else ""
        reason = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
        raise InputError(f"{name}{reason}.") from None
