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
from roundlog.db.settings import Settings
from roundlog.gql.server import provider
from roundlog.gql.server.oidc import Identity, Oidc
from roundlog.gql.server.refusals import RefusedError
from tests.issuer import AUDIENCE, Issuer, Key

ADMIN = {"account": "shop", "role": "admin"}
SIGNED_IN = Identity("shop", "user-1", Role.ADMIN)


@pytest.fixture
def issuer():
    with Issuer() as issuer:
        yield issuer


def checker(issuer, /, **changes):
    values = {"issuer": issuer.url, "audience": AUDIENCE} | changes
    return Oidc(Settings(**{f"oidc_{name}": value for name, value in values.items()}))


async def outcome(oidc, token):
    """The holder's identity, or the claim at fault."""
    try:
        return await oidc.verify(token)
    except RefusedError as refusal:
        return refusal.claim


def verify(oidc, token):
    return asyncio.run(outcome(oidc, token))


def encoded(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def forged(issuer, header, secret=None, **claims):
    message = ".".join(encoded(json.dumps(part).encode()) for part in (header, issuer.claims(**claims)))
    return f"{message}.{encoded(hmac.digest(secret, message.encode(), 'sha256')) if secret else ''}"


def bad_tokens(issuer, **claims):
    key, stranger, impostor = issuer.keys[0], Key("ES256"), Key()
    impostor.id = key.id
    public = key.private.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    return [
        ("exp", issuer.token(exp=int(time.time()) - 1, **claims)),
        ("exp", issuer.token(exp=None, **claims)),
        ("exp", issuer.token(exp=float("nan"), **claims)),
        ("nbf", issuer.token(nbf=int(time.time()) + 3600, **claims)),
        ("iat", issuer.token(iat=int(time.time()) + 3600, **claims)),
        ("aud", issuer.token(aud="another-app", **claims)),
        ("aud", issuer.token(aud=None, client_id=AUDIENCE, **claims)),
        ("iss", issuer.token(iss=f"{issuer.url}/other", **claims)),
        ("iss", issuer.token(iss=None, **claims)),
        ("alg", forged(issuer, {"alg": "none", "kid": key.id}, **claims)),
        ("alg", forged(issuer, {"alg": "HS256", "kid": key.id}, public, **claims)),
        (
            "kid",
            jwt.encode(issuer.claims(**claims), jwt.Key.load(key.private, "PS256"), headers={"kid": key.id}),
        ),
        ("kid", forged(issuer, {"alg": "RS256", "kid": key.id}, **claims)),
        ("kid", issuer.token(stranger, **claims)),
        ("kid", issuer.token(impostor, **claims)),
        (None, forged(issuer, {"alg": ["RS256"], "kid": {}}, **claims)),
        (None, "a.b.c"),
    ]


@pytest.mark.slow
def test_each_bad_token_is_refused_for_its_claim(issuer):
    oidc = checker(issuer)
    for claim, token in bad_tokens(issuer, **ADMIN):
        assert verify(oidc, token) == claim


@pytest.mark.parametrize("algorithm", ["RS256", "PS384", "ES256", "EdDSA"])
def test_a_key_that_names_no_algorithm_serves(issuer, algorithm):
    issuer.keys = [Key(algorithm)]
    del issuer.keys[0].jwk["alg"]
    token = issuer.token(account="shop", role="admin", email="a@example.com", aud=["other", AUDIENCE])
    assert verify(checker(issuer), token) == Identity("shop", "a@example.com", Role.ADMIN)


def test_encryption_keys_and_short_keys_sign_nobody_in(issuer):
    encrypting, short = Key(), Key(bits=1024)
    encrypting.jwk["use"] = "enc"
    issuer.keys += [encrypting, short]
    with pytest.warns(jwt.InsecureKeyLengthWarning):
        weak = issuer.token(short)
    oidc = checker(issuer)
    assert verify(oidc, issuer.token(encrypting)) == "kid"
    assert verify(oidc, weak) == "kid"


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
        ("groups", {"groups": ["/sales", "/admin"]}, Role.ADMIN),
        ("groups", {"groups": ["/sales/admin", "/admin/interns"]}, None),
        ("organization.*.groups", {"organization": {"shop": {"groups": ["/member"]}}}, Role.MEMBER),
        ("organization.*.groups", {"organization": {"a": {"groups": ["/admin"]}, "b": {}}}, None),
        ("realm_access.roles", {"realm_access": {"roles": ["admin"]}}, Role.ADMIN),
        ("realm_access.roles", {"realm_access": "admin"}, None),
        ("https://example.com/role", {"https://example.com/role": "admin"}, Role.ADMIN),
        ("https://example.com/app.role", {"https://example.com/app": {"role": "member"}}, Role.MEMBER),
    ],
)
def test_roles(issuer, claim, claims, role):
    expected = Identity("shop", "user-1", role) if role else claim
    assert verify(checker(issuer, role_claim=claim), issuer.token(account="shop", **claims)) == expected


@pytest.mark.parametrize(
    ("setting", "held"),
    [
        ("/support/leads, owners", "/support/leads"),
        ("/support/leads, owners", "owners"),
        ("support/leads", "/support/leads"),
        ("CN=leads,OU=support", "CN=leads,OU=support"),
    ],
)
def test_a_role_can_be_given_to_several_groups(issuer, setting, held):
    token = issuer.token(account="shop", role=["/other", held])
    assert verify(checker(issuer, admin_role=setting), token) == SIGNED_IN


@pytest.mark.parametrize(("sent", "read"), [(42, "42"), (["a"], "a"), ({"a": {"id": "1"}}, "a")])
def test_the_account_claim_names_one_account(issuer, sent, read):
    assert verify(checker(issuer), issuer.token(account=sent, role="admin")).account == read


@pytest.mark.parametrize("sent", [None, [], ["a", "b"], {"a": {}, "b": {}}, "a\0"])
def test_no_account_or_several_are_refused(issuer, sent):
    assert verify(checker(issuer), issuer.token(account=sent, role="admin")) == "account"


def test_a_fixed_account_overrides_the_token(issuer):
    assert verify(checker(issuer, account="shop"), issuer.token(account="other", role="admin")) == SIGNED_IN


def test_a_cognito_token_has_its_audience_in_client_id(issuer):
    oidc = checker(issuer, account="shop", audience_claim="client_id", role_claim="cognito:groups")
    claims = {"aud": None, "username": "kim", "cognito:groups": ["member"]}
    assert verify(oidc, issuer.token(client_id=AUDIENCE, **claims)) == Identity("shop", "kim", Role.MEMBER)
    assert verify(oidc, issuer.token(client_id="another-app", **claims)) == "client_id"


def test_a_page_may_call_the_issuer_and_its_token_endpoint(issuer):
    issuer.discovery["token_endpoint"] = "https://auth.example.com/oauth2/token; script-src *"
    assert asyncio.run(checker(issuer).provider.origins()) == [issuer.url, "https://auth.example.com"]
    issuer.down = True
    assert asyncio.run(checker(issuer).provider.origins()) == [issuer.url]


def test_many_unknown_keys_share_one_fetch(issuer):
    oidc = checker(issuer)
    tokens = [issuer.token(Key("ES256")) for _ in range(30)]

    async def verify_all():
        return await asyncio.gather(*(outcome(oidc, token) for token in tokens))

    assert asyncio.run(verify_all()) == ["kid"] * 30
    assert verify(oidc, issuer.token(**ADMIN)) == SIGNED_IN
    assert issuer.requests.count("/keys") == 1


@pytest.mark.slow
def test_a_withdrawn_key_stops_working(issuer, monkeypatch):
    monkeypatch.setattr(provider, "_FRESH_SECONDS", 0)
    oidc, token = checker(issuer), issuer.token(**ADMIN)

    async def until_refused():
        assert await oidc.verify(token)
        issuer.keys = [Key("ES256")]
        async with asyncio.timeout(30):
            while await outcome(oidc, token) == SIGNED_IN:
                await asyncio.sleep(0.05)

    asyncio.run(until_refused())


@pytest.mark.slow
def test_known_keys_outlast_an_outage(issuer):
    oidc = checker(issuer)
    assert verify(oidc, issuer.token(**ADMIN)) == SIGNED_IN
    issuer.stop()
    assert verify(oidc, issuer.token(**ADMIN)) == SIGNED_IN
    with pytest.raises(UnavailableError):
        verify(oidc, issuer.token(Key("ES256")))


@pytest.mark.parametrize("discovery", [[], {}, {"issuer": "https://other.example"}, {"issuer": 1}])
def test_a_wrong_discovery_document_is_an_outage(issuer, discovery):
    issuer.discovery = discovery
    with pytest.raises(UnavailableError):
        verify(checker(issuer), issuer.token())


def test_a_set_key_address_needs_no_discovery(issuer):
    oidc = checker(issuer, issuer=f"{issuer.url}/", jwks_url=f"{issuer.url}/keys")
    assert verify(oidc, issuer.token(**ADMIN)) == SIGNED_IN
    assert issuer.requests == ["/keys"]


def start(start_server, issuer):
    return start_server(ROUNDLOG_OIDC_ISSUER=issuer.url, ROUNDLOG_OIDC_AUDIENCE=AUDIENCE)


def ask(server, token, path="/graphql"):
    query = {"query": "{ viewer { account name role } }"}
    return server.http.post(path, json=query, headers={"Authorization": f"Bearer {token}"})


@pytest.mark.slow
def test_signing_in_to_a_server(issuer, start_server, account):
    server = start(start_server, issuer)
    member = {"account": account.name, "role": "member"}
    token = issuer.token(**member)
    viewer = {"account": account.name, "name": "user-1", "role": "MEMBER"}
    assert ask(server, token).json() == {"data": {"viewer": viewer}}
    assert ask(server, account.tokens["admin"]).status_code == 200

    refused = bad_tokens(issuer, **member)
    assert {ask(server, bad).status_code for _, bad in refused} == {401}
    assert ask(server, issuer.token(account=account.name, role="owner")).status_code == 403
    assert ask(server, issuer.token(account="no-such-account", role="admin")).status_code == 403
    logged = [json.loads(line)["claim"] for line in server.log().splitlines() if "Refused a sign-in" in line]
    assert logged == [claim for claim, _ in refused] + ["role", "account"]
    assert ask(server, issuer.token(account=account.name, role="admin"), "/v1/records").status_code == 403

    issuer.keys.append(Key("ES256"))
    assert ask(server, issuer.token(**member)).status_code == 200
    assert token not in server.log()


@pytest.mark.slow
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
