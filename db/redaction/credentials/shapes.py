"""Credentials that are known by their look."""

import base64
import re
from collections.abc import Iterator

import re2

from ..rewriting.edits import REDACTED, Hit
from ..rewriting.views import View

# In RE2's syntax. Each shape takes the rest of its word, so no stretch is searched twice.
KEYS = (
    r"(?:sk-[\w*-]{8}[\w*-]*"  # OpenAI, Anthropic and those who follow them
    r"|eyJ[\w-]{6,}\.[\w-]*\.[\w-]*(?:\.[\w-]+\.[\w-]+)?"  # JWT, JWE
    r"|(?:[sr]k_(?:live|test)_|whsec_)\w{8}"  # Stripe
    r"|(?:gh[pousr]_|github_pat_|glpat-|npm_|pypi-AgE|hf_|gsk_|r8_|xai-|pplx-|nvapi-|dop_v1_)[\w-]{20}"
    r"|(?:shp(?:at|ca|pa|ss)_|sq0(?:atp|csp)-|lin_api_|ntn_|lsv2_|GOCSPX-|ya29\.|xkeysib-)[\w-]{20}"
    r"|xox[abeprs]-[\w-]{10}|xapp-\d-[\w-]{10}"  # Slack
    r"|(?:AKIA|ASIA)[0-9A-Z]{16}\b|AIza[\w-]{30}"  # AWS, Google
    r"|SG\.[\w-]{16,}\.[\w-]{16}"  # SendGrid
    r"|rl_[0-9a-f]{48}"  # Roundlog
    r")[\w-]*"
)
SCHEMES = r"(?i:bearer|basic)[ +]+[\w.~+/=|:-]{4,}"
PRIVATE_KEY = r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----"
WEBHOOK = r"hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/|api\.telegram\.org/bot"

_keys = re2.compile(rf"\b{KEYS}".encode())
_schemes = re2.compile(rf"\b{SCHEMES}".encode())
_SCHEME = re.compile(r"(\w+)[ +]+")
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,9}-----(?>[\w\s+/=:,]++|-(?!-))*+"
    r"(?:-----END [A-Z ]{0,40}-----)?"
)
_WEBHOOK = re.compile(rf"(?:{WEBHOOK})([\w:-]++(?>/[\w-]{{8,}}+)*+)")
# Before the @ of a URL. The second form is a password with a slash or the like, which is no port.
_USER = re.compile(
    r"""://((?>[^\s/?#"'<>\\\0:,@]*+(?::[^\s/?#"<>\\\0@]*+)?@)++
    |[\w.%-]{0,64}+:(?![0-9]{1,5}+[/?#,])[^\s"<>\\\0@]{1,128}+@)""",
    re.VERBOSE,
)
# What follows "Bearer" in a sentence or a challenge.
_WORDS = re.compile(
    r"(?i)tokens?|auth(?:entication|ori[sz]ation)?|scheme|header|credentials?|prefix|format|type|value|access"
    r"|missing|required|expected|invalid|expired|undefined|null|none|must|with|from|only|shares?|bonds?"
    r"|(?:realm|scope|error\w*|authorization_uri|resource\w*)=.*"
)
_MIXED = re.compile(r"[0-9][A-Za-z]|[A-Za-z][0-9]|[a-z][A-Z]")
_SHORTEST_TOKEN = 12
_LONGEST_SLUG = 40


def basic_password(token: str) -> str | None:
    """The password inside the token of HTTP's Basic scheme, if it is one."""
    try:
        pair = base64.b64decode(token + "=" * (-len(token) % 4), validate=True).decode()
    except ValueError:
        return None
    user, colon, password = pair.partition(":")
    if not colon or not pair.isprintable():
        return None
    return password or user  # some APIs take their key as the user


def _is_token(scheme: str, token: str, *, unmistakable_only: bool) -> bool:
    if scheme.lower() == "basic":
        return basic_password(token) is not None
    if unmistakable_only:
        return len(token) >= _SHORTEST_TOKEN and bool(_MIXED.search(token))
    return not _WORDS.fullmatch(token)


def _could_be_words(key: str) -> bool:
    return key.startswith("sk-") and len(key) <= _LONGEST_SLUG and not _MIXED.search(key)


def find_shapes(view: View, *, unmistakable_only: bool) -> Iterator[Hit]:
    """With `unmistakable_only`, leaves out what could be ordinary words, such as `sk-learn-tutorial`."""
    if view.is_json:
        return  # the next view has its strings
    text = view.text
    for key in _keys.finditer(view.ascii):
        start, end = key.span()
        if not (unmistakable_only and _could_be_words(text[start:end])):
            yield Hit(start, end)
    for match in _schemes.finditer(view.ascii):
        if scheme := _SCHEME.match(text, match.start()):
            token = text[scheme.end() : match.end()].rstrip(".:")
            if _is_token(scheme[1], token, unmistakable_only=unmistakable_only):
                yield Hit(scheme.end(), scheme.end() + len(token))
    if "-----BEGIN" in text:
        for private_key in _PRIVATE_KEY.finditer(text):
            yield Hit(*private_key.span())
    if "hooks" in text or "telegram" in text:
        for webhook in _WEBHOOK.finditer(text):
            yield Hit(*webhook.span(1))
    if "@" in text:
        for user in _USER.finditer(text):
            if user[1] != REDACTED + "@":
                yield Hit(user.start(1), user.end() - 1)
