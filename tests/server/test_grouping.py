"""Small requests that wait together share a commit, and nothing else."""

import json
import select
from contextlib import ExitStack, contextmanager

import pytest

from tests.harness import eventually
from tests.samples import ids, violation
from tests.server.otlp import chats
from tests.server.stalling import WAITING_REQUESTS, answer, batch, begin_post, stalled_violations, waiting

PROTOBUF = "application/x-protobuf"


@contextmanager
def busy_workers(stack, account):
    """What the account sends in the block waits, and is then taken at once."""
    server = account.server
    with stalled_violations(server.database_url):
        for count in (1, 2):
            begin_post(stack, account, batch(violation(f"busy-{count}")))
            eventually(lambda count=count: waiting(server) == count)
        yield
        account.post("/v1/mask", json={"body": "x"})  # by its answer, the server has read what came before


def transactions(account, table):
    [[id]] = account.server.sql("SELECT id FROM account WHERE name = $1", account.name)
    rows = account.server.sql(f"SELECT xmin::text FROM {table} WHERE account_id = $1", id)
    return len({transaction for [transaction] in rows})


def test_spans_that_wait_share_a_commit_and_each_gets_its_own_answer(account):
    half_bad = chats(2)
    half_bad.resource_spans[0].scope_spans[0].spans[0].trace_id = b"short"
    bodies = [chats(1).SerializeToString() for _ in range(20)] + [b"\xff\xff", half_bad.SerializeToString()]
    with ExitStack() as stack:
        with busy_workers(stack, account):
            sent = [
                begin_post(stack, account, body, path="/v1/traces", media_type=PROTOBUF) for body in bodies
            ]
            assert select.select(sent, [], [], 0.1)[0] == []
        *good, unreadable, partly = map(answer, sent)

    assert good == [(200, b"")] * 20
    assert unreadable[0] == 400
    assert (partly[0], b"1 rejected" in partly[1]) == (200, True)
    assert len(ids(account, "rounds")) == 21
    assert transactions(account, "round") == 1


def test_records_in_one_commit_count_as_if_they_came_in_turn(account):
    bodies = [batch(violation("v")), batch(violation("v")), batch(violation("v", message="other")), b"{"]
    with ExitStack() as stack:
        with busy_workers(stack, account):
            sent = []
            for body in bodies:
                sent.append(begin_post(stack, account, body))
                account.post("/v1/mask", json={"body": "x"})  # keeps their order
        answers = [answer(connection) for connection in sent]

    assert [status for status, _ in answers] == [200, 200, 422, 400]
    assert [json.loads(body)["duplicates"] for _, body in answers[:2]] == [0, 1]


@pytest.fixture
def database_refuses_one_id(server):
    server.sql("ALTER TABLE violation ADD CONSTRAINT refuse_one CHECK (id <> 'refused') NOT VALID")
    yield
    server.sql("ALTER TABLE violation DROP CONSTRAINT refuse_one")


@pytest.mark.slow
def test_a_request_that_spoils_the_commit_fails_alone(account, database_refuses_one_id):
    with ExitStack() as stack:
        with busy_workers(stack, account):
            sent = [begin_post(stack, account, batch(violation(id))) for id in ("a", "refused", "b")]
        answers = [answer(connection) for connection in sent]

    [[is_citus]] = account.server.sql("SELECT EXISTS (SELECT FROM pg_extension WHERE extname = 'citus')")
    # Citus does not say why a COPY failed on a node, so there the request may be sent again.
    failure, sqlstate = (503, "XX000") if is_citus else (500, "23514")
    assert [status for status, _ in answers] == [200, failure, 200]
    assert json.loads(answers[0][1])["accepted"] == 1
    assert sorted(ids(account, "violations")) == ["a", "b", "busy-1", "busy-2"]
    assert f'"sqlstate":"{sqlstate}"' in account.server.log()


def test_an_account_with_all_its_workers_busy_stalls_no_other(new_account):
    busy, other = new_account(), new_account()
    with ExitStack() as stack, busy_workers(stack, busy):
        begin_post(stack, busy, batch(violation("third")))
        response = other.post(
            "/v1/traces", content=chats(1).SerializeToString(), headers={"Content-Type": PROTOBUF}
        )
        assert response.status_code == 200
        assert len(ids(other, "rounds")) == 1


def test_a_lost_connection_gives_503_and_is_logged_with_its_cause(account, server):
    with ExitStack() as stack, stalled_violations(server.database_url):
        connection = begin_post(stack, account, batch(violation("v")))
        eventually(lambda: waiting(server))
        known = len(server.log())
        server.sql(f"SELECT pg_terminate_backend(pid) FROM {WAITING_REQUESTS}")
        assert answer(connection)[0] == 503
    entries = [json.loads(line) for line in server.log()[known:].splitlines()]
    [fault] = [entry for entry in entries if entry["message"] == "The database failed"]
    assert fault["type"] and "sqlstate" in fault
    assert ids(account, "violations") == []
