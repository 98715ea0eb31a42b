"""Database URLs as hosts print them."""

import asyncio
import socket
import subprocess

import pytest

from roundlog.db.errors import InputError
from roundlog.db.postgres.connection import Pool, client, connected
from roundlog.db.postgres.urls import parse_url
from roundlog.db.settings import Settings
from tests.harness import run_cli
from tests.postgres.pooler import PGBOUNCER, pgbouncer


def setting(url, name):
    async def run():
        async with connected(url), client(Pool.KEYS).acquire_connection() as db:
            return await db.fetchval("SELECT current_setting($1)", name)

    return asyncio.run(run())


@pytest.mark.parametrize(
    ("more", "name", "value"),
    [
        ("connect_timeout=10&keepalives=1&keepalives_idle=30", "application_name", "roundlog"),
        ("pgbouncer=true&connection_limit=1&supa=base-pooler.x", "application_name", "roundlog"),
        ("channel_binding=prefer&gssencmode=disable&application_name=mine", "application_name", "mine"),
        ("options=-c%20search_path%3Da,b%20--work-mem%3D9MB", "search_path", "a,b"),
        ("options=-csearch_path%3Da%20--maintenance-work-mem%3D9MB", "maintenance_work_mem", "9MB"),
        ("options=-c%20app.note%3Dit's%5C%20so", "app.note", "it's so"),
        ("search_path=a", "search_path", "a"),
        ("schema=a", "search_path", "a"),
        ("timezone=Asia/Tokyo", "timezone", "UTC"),
    ],
)
def test_parameters_take_effect(cluster, more, name, value):
    assert setting(f"{cluster}&{more}", name) == value


def test_keywords_are_as_good_as_a_url(cluster):
    folder = cluster.partition("host=")[2].partition("&")[0]
    url = Settings(database_url=f"host={folder} dbname=postgres user=roundlog application_name='a b'")
    assert setting(url.database_url, "application_name") == "a b"


def test_what_routes_a_connection_is_sent_at_its_start():
    address = parse_url(
        "postgresql://u@h/d?options=endpoint%3Dep-cool-1%20-c%20work_mem%3D9MB&connect_timeout=0"
    )
    assert address.arguments["dsn"].endswith("options=endpoint%3Dep-cool-1")
    assert (address.settings, address.arguments["timeout"]) == ({"work_mem": "9MB"}, None)


@pytest.mark.parametrize(
    "parameter", ["gssencmode=require", "connect_timeout=soon", "sslrootcert=missing.pem", "hostaddr=::1"]
)
def test_a_parameter_that_cannot_be_honoured_is_named(parameter):
    with pytest.raises(InputError, match=parameter.partition("=")[0]) as refusal:
        parse_url(f"postgresql://user:secret@host/name?{parameter}")
    assert "secret" not in str(refusal.value)


@pytest.mark.slow
@pytest.mark.skipif(not PGBOUNCER, reason="needs pgbouncer")
def test_the_server_is_verified_where_the_url_asks_for_that(folder, new_database):
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    key.chmod(0o644)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    tls = {"client_tls_sslmode": "require", "client_tls_key_file": key, "client_tls_cert_file": certificate}
    direct = new_database()
    url = direct.partition("?")[0].replace("@", f"@127.0.0.1:{port}")

    async def idle_seconds():
        async with connected(f"{url}?keepalives_idle=31"), client(Pool.ADMIN).acquire_connection() as db:
            connection = db._transport.get_extra_info("socket")
            return connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE)

    with pgbouncer(folder, direct, port, listen_addr="127.0.0.1", **tls):
        assert asyncio.run(idle_seconds()) == 31
        for query in ("sslmode=require&channel_binding=require", "sslrootcert=system"):
            variables = {"ROUNDLOG_DATABASE_URL": f"{url}?{query}"}
            assert "certificate cannot be verified" in run_cli("account", "list", **variables).stderr
            done = run_cli("account", "list", SSL_CERT_FILE=certificate, **variables)
            assert done.returncode == 0, done.stderr
