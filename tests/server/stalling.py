"""Requests that cannot finish yet. A lock in the database stands for work that takes long."""

import asyncio
import http.client
import json
import socket
import threading
from contextlib import contextmanager

import asyncpg

JSON = "application/json"
# Without the statements that build rollups in the background, which may meet the lock at any time.
WAITING_REQUESTS = """pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()
    AND query NOT LIKE '%SELECT gap_start,%' AND query NOT LIKE '%WITH facts AS%'"""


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
    [[count]] = server.sql(f"SELECT count(*) FROM {WAITING_REQUESTS}")
    return count


def begin_post(stack, account, body, length=None, path="/v1/records", role="ingest", media_type=JSON):
    """Sends a request on a socket of its own, and does not wait for the answer."""
    host, port = account.server.url.removeprefix("http://").split(":")
    connection = stack.enter_context(socket.create_connection((host, port), timeout=60))
    head = (
        f"POST {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {account.tokens[role]}\r\n"
        f"Content-Type: {media_type}\r\nContent-Length: {length or len(body)}\r\n\r\n"
    )
    connection.sendall(head.encode() + body)
    return connection


def batch(*records):
    return json.dumps({"records": records}).encode()


def answer(connection):
    """The status and the body."""
    with http.client.HTTPResponse(connection) as response:
        response.begin()
        return response.status, response.read()
