"""Overload, slow clients and shutdown. A lock in the database stands for work that takes long."""

import asyncio
import json
import select
import socket
import threading
from contextlib import ExitStack, contextmanager

import asyncpg

from tests.harness import eventually
from tests.samples import feedback, ids, violation


@contextmanager
def stalled_violations(url):
    locked, release = threading.Event(), threading.Event()

    async def hold():
        db = await asyncpg.connect(url)
        async with db.transaction():
            await db.execute("LOCK TABLE violation")
            locked.set()
            await asyncio.to_thread(release.wait)
        await db.close()

    thread = threading.Thread(target=asyncio.run, args=[hold()])
    thread.start()
    locked.wait()
    try:
        yield
    finally:
        release.set()
        thread.join()


def waiting(server):
    return server.sql("SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'")[0][0]


def begin_post(stack, account, body, length=None):
    """Sends a request on a socket of its own, and does not wait for the answer."""
    host, port = account.server.url.removeprefix("http://").split(":")
    connection = stack.enter_context(socket.create_connection((host, port), timeout=60))
    head = f"POST /v1/records HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {account.tokens['ingest']}\r\n"
    connection.sendall(f"{head}Content-Length: {length or len(body)}\r\n\r\n".encode() + body)
    return connection


def batch(*records):
    return json.dumps({"records": records}).encode()


def test_a_flooding_account_is_told_to_wait_and_another_is_served(new_account, server):
    flooding, quiet = new_account(), new_account()
    with ExitStack() as stack:
        with stalled_violations(server.database_url):
            sockets = [begin_post(stack, flooding, batch(violation(number))) for number in range(140)]
            eventually(lambda: len(select.select(sockets, [], [], 0)[0]) == 140 - 128)
            assert flooding.post("/v1/records", content=batch()).headers["retry-after"]
            assert quiet.query("{ rounds { totalCount } }") == {"rounds": {"totalCount": 0}}
            assert quiet.post("/v1/mask", json={"body": "x"}).status_code == 200
            assert quiet.send(feedback("f"))["accepted"] == 1
        statuses = [connection.recv(4096).split()[1] for connection in sockets]
    assert set(statuses) == {b"200", b"503"}
    assert len(ids(flooding, "violations")) == statuses.count(b"200")


def test_bodies_that_wait_take_bounded_memory(account, server):
    with ExitStack() as stack:
        sockets = [begin_post(stack, account, b" " * (30 << 20), (30 << 20) + 1) for _ in range(4)]
        assert b"503" in sockets[-1].recv(4096)
    eventually(lambda: account.post("/v1/records", content=batch() + b" " * (30 << 20)).status_code == 200)


def test_slow_clients_block_nobody(account):
    with ExitStack() as stack:
        for _ in range(20):
            begin_post(stack, account, b"{", 1000)
        assert account.send(violation("v"))["accepted"] == 1


def test_sigterm_finishes_what_is_in_flight(account, server, start_server):
    stopping = start_server()
    with ExitStack() as stack:
        with stalled_violations(server.database_url):
            connection = begin_post(stack, account.on(stopping), batch(violation("v")))
            eventually(lambda: waiting(server))
            stopping.process.terminate()
            eventually(lambda: not stopping.answers())
        assert connection.recv(4096).split()[1] == b"200"
    stopping.process.wait(60)
    assert ids(account, "violations") == ["v"]
