import asyncio
import base64
import hmac
import json
import time

import jwt
import pytest
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from roundlog.db.enums import Role
from roundlog.db.errors import UnavailableError
from roundlog.gql.server import oidc as oidc_module
from roundlog.gql.server.oidc import Claims, Oidc
from tests.issuer import AUDIENCE, Issuer, Key


@pytest.fixture
def issuer():
    with Issuer() as issuer:
        yield issuer


def checker(issuer, /, **changes):
    settings = {
        "issuer": issuer.url,
        "audience": AUDIENCE,
        "account_claim": "account",
        "role_claim": "role",
        "admin_role": "admin",
        "member_role": "member",
    }
    return Oidc(**settings | changes)


def verify(oidc, token):
    return asyncio.run(oidc.verify(token))


def encoded(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def forged(issuer, header, secret=None, **claims):
    message = ".".join(encoded(json.dumps(part).encode()) for part in (header, issuer.claims(**claims)))
    return f"{message}.{encoded(hmac.digest(secret, message.encode(), 'sha256')) if secret else ''}"


def bad_tokens(issuer, **claims):
    key, stranger, impostor = issuer.keys[0], Key("ES256"), Key()
    impostor.id = key.id
    public = key.private.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    return {
        "expired": issuer.token(exp=int(time.time()) - 1, **claims),
        "no expiry": issuer.token(exp=None, **claims),
        "not yet valid": issuer.token(nbf=int(time.time()) + 3600, **claims),
        "wrong audience": issuer.token(aud="another-app", **claims),
        "no audience": issuer.token(aud=None, **claims),
        "wrong issuer": issuer.token(iss=f"{issuer.url}/other", **claims),
        "no issuer": issuer.token(iss=None, **claims),
        "alg none": forged(issuer, {"alg": "none", "kid": key.id}, **claims),
        "public key as an HMAC secret": forged(issuer, {"alg": "HS256", "kid": key.id}, public, **claims),
        "not the key's algorithm": jwt.encode(issuer.claims(**claims), key.private, "PS256", {"kid": key.id}),
        "no signature": forged(issuer, {"alg": "RS256", "kid": key.id}, **claims),
        "odd header": forged(issuer, {"alg": ["RS256"], "kid": {}}, **claims),
        "unknown key": issuer.token(stranger, **claims),
        "another key under a known id": issuer.token(impostor, **claims),
        "no JWT": "a.b.c",
    }


def test_bad_tokens_are_refused(issuer):
    oidc = checker(issuer)
    assert [name for name, token in bad_tokens(issuer).items() if verify(oidc, token)] == []


@pytest.mark.parametrize("algorithm", ["RS256", "PS384", "ES256", "EdDSA"])
def test_a_key_that_names_no_algorithm_serves(issuer, algorithm):
    issuer.keys = [Key(algorithm)]
    del issuer.keys[0].jwk["alg"]
    token = issuer.token(account="shop", role="admin", email="a@example.com", aud=["other", AUDIENCE])
    assert verify(checker(issuer), token) == Claims("shop", "a@example.com", Role.ADMIN)


def test_encryption_keys_and_short_keys_sign_nobody_in(issuer):
    encrypting, short = Key(), Key(bits=1024)
    encrypting.jwk["use"] = "enc"
    issuer.keys += [encrypting, short]
    with pytest.warns(jwt.InsecureKeyLengthWarning):
        weak = issuer.token(short)
    oidc = checker(issuer)
    assert verify(oidc, issuer.token(encrypting)) is None
    assert verify(oidc, weak) is None


@pytest.mark.parametrize(
    ("claim", "claims", "role"),
    [
        ("role", {"role": "member"}, Role.MEMBER),
        ("role", {"role": ["member", "other", "admin"]}, Role.ADMIN),
        ("role", {"role": {"member": {"1": "example.com"}}}, Role.MEMBER),
        ("role", {"role": "administrator"}, None),
        ("role", {"role": "not admin"}, None),
        ("role", {"role": "ingest"}, None),
        ("role", {"role": [["admin"], 1]}, None),
        ("role", {}, None),
        ("realm_access.roles", {"realm_access": {"roles": ["admin"]}}, Role.ADMIN),
        ("realm_access.roles", {"realm_access": "admin"}, None),
        ("https://example.com/role", {"https://example.com/role": "admin"}, Role.ADMIN),
        ("https://example.com/app.role", {"https://example.com/app": {"role": "member"}}, Role.MEMBER),
    ],
)
def test_roles(issuer, claim, claims, role):
    assert verify(checker(issuer, role_claim=claim), issuer.token(**claims)) == Claims(None, "user-1", role)


@pytest.mark.parametrize(("sent", "read"), [(42, "42"), (["a"], "a"), (["a", "b"], None), ("a\0", None)])
def test_accounts(issuer, sent, read):
    assert verify(checker(issuer), issuer.token(account=sent)).account == read


def test_many_unknown_keys_share_one_fetch(issuer):
    oidc = checker(issuer)
    tokens = [issuer.token(Key("ES256")) for _ in range(30)]

    async def verify_all():
        return await asyncio.gather(*map(oidc.verify, tokens))

    assert asyncio.run(verify_all()) == [None] * 30
    assert verify(oidc, issuer.token())
    assert issuer.requests.count("/keys") == 1


def test_a_withdrawn_key_stops_working(issuer, monkeypatch):
    monkeypatch.setattr(oidc_module, "_FRESH_SECONDS", 0)
    oidc, token = checker(issuer), issuer.token()

    async def until_refused():
        assert await oidc.verify(token)
        issuer.keys = [Key("ES256")]
        async with asyncio.timeout(30):
            while await oidc.verify(token):
                await asyncio.sleep(0.05)

    asyncio.run(until_refused())


def test_known_keys_outlast_an_outage(issuer):
    oidc = checker(issuer)
    assert verify(oidc, issuer.token())
    issuer.stop()
    assert verify(oidc, issuer.token())
    with pytest.raises(UnavailableError):
        verify(oidc, issuer.token(Key("ES256")))


@pytest.mark.parametrize("discovery", [[], {}, {"issuer": "https://other.example"}, {"issuer": 1}])
def test_a_wrong_discovery_document_is_an_outage(issuer, discovery):
    issuer.discovery = discovery
    with pytest.raises(UnavailableError):
        verify(checker(issuer), issuer.token())


def test_a_set_key_address_needs_no_discovery(issuer):
    assert verify(checker(issuer, issuer=f"{issuer.url}/", jwks_url=f"{issuer.url}/keys"), issuer.token())
    assert issuer.requests == ["/keys"]


def start(start_server, issuer):
    return start_server(ROUNDLOG_OIDC_ISSUER=issuer.url, ROUNDLOG_OIDC_AUDIENCE=AUDIENCE)


def ask(server, token, path="/graphql"):
    query = {"query": "{ viewer { account name role } }"}
    return server.http.post(path, json=query, headers={"Authorization": f"Bearer {token}"})


def test_signing_in_to_a_server(issuer, start_server, account):
    server = start(start_server, issuer)
    member = {"account": account.name, "role": "member"}
    token = issuer.token(**member)
    viewer = {"account": account.name, "name": "user-1", "role": "MEMBER"}
    assert ask(server, token).json() == {"data": {"viewer": viewer}}
    assert ask(server, account.tokens["admin"]).status_code == 200

    statuses = {name: ask(server, bad).status_code for name, bad in bad_tokens(issuer, **member).items()}
    assert statuses == dict.fromkeys(statuses, 401)
    assert ask(server, issuer.token(account=account.name, role="owner")).status_code == 403
    assert ask(server, issuer.token(account="no-such-account", role="admin")).status_code == 403
    assert ask(server, issuer.token(account=account.name, role="admin"), "/v1/records").status_code == 403

    issuer.keys.append(Key("ES256"))
    assert ask(server, issuer.token(**member)).status_code == 200
    assert token not in server.log()


def test_an_issuer_that_is_away_gives_503(issuer, start_server, account):
    issuer.down = True
    server = start(start_server, issuer)
    token = issuer.token(account=account.name, role="admin")
    refused = ask(server, token)
    assert refused.status_code == 503
    assert "Retry-After" in refused.headers
    assert f"sign-in provider {issuer.url}" in server.log()
    assert ask(server, account.tokens["admin"]).status_code == 200

    issuer.down = False
    assert ask(server, token).status_code == 200
    issuer.stop()
    assert ask(server, issuer.token(Key("ES256"))).status_code == 503
