import asyncio
import csv
import io
import json

import httpx2
import pytest

from roundlog.db.enums import Role
from roundlog.db.postgres.connection import connected
from roundlog.db.queries.reader import Reader
from roundlog.db.write.accounts import Caller
from roundlog.gql.export.records import export_records
from tests.samples import SAMPLE, all_nodes, at, attempt, call, feedback, tool_run, traffic, violation
from tests.traces.traces import Trace, send

LISTS = ["feedbacks", "aiActions", "rounds", "toolRuns", "agentJobs", "violations", "approvals"]
AWKWARD = ['a,b "c"\nd\r\ne', "=HYPERLINK(1)", "+1", "-2", "@x", "\t=1", " =1", "＝1", "Größe 😀", "0"]


def lines(response):
    assert response.status_code == 200
    return [json.loads(line) for line in response.content.splitlines()]


def cells(response):
    assert response.content.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"), newline="")))


@pytest.fixture(scope="module")
def busy(new_account):
    account = new_account()
    account.send(*SAMPLE, *traffic(1, rounds=300))
    return account


@pytest.mark.slow
@pytest.mark.parametrize("name", LISTS)
def test_an_export_holds_the_list_in_both_formats_and_from_the_command(busy, name):
    expected = [node["id"] for node in all_nodes(busy, name, "id")]
    response = busy.get(f"/v1/export/{name}.jsonl")
    assert [row["id"] for row in lines(response)] == expected
    assert [row["id"] for row in cells(busy.get(f"/v1/export/{name}.csv"))] == expected
    if name == "aiActions":
        assert busy.cli("export", name).stdout == response.text


def test_the_filter_applies(busy):
    filter = {"models": ["gpt-4o"], "period": {"from": at()}}
    rows = cells(busy.get("/v1/export/rounds.csv", params={"filter": json.dumps(filter)}))
    assert [(row["id"], row["usage.estimatedCostUsd"]) for row in rows] == [("round:r-1001", "0.008")]


@pytest.mark.parametrize(
    ("path", "role", "status"),
    [
        ("rounds.csv?filter={", "admin", 400),
        ('rounds.csv?filter={"modles":[]}', "admin", 400),
        ('rounds.csv?filter={"visitorId":"v-5"}', "member", 403),
        ("rounds.csv", "ingest", 403),
        ("tokens.csv", "admin", 404),
        ("rounds.xlsx", "admin", 404),
    ],
)
def test_a_bad_request_gets_a_status_and_no_file(busy, path, role, status):
    response = busy.get(f"/v1/export/{path}", role)
    assert (response.status_code, "content-disposition" in response.headers) == (status, False)


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_a_member_gets_no_admin_field(busy, format):
    def everything(role):
        return "".join(busy.get(f"/v1/export/{name}.{format}", role).text for name in LISTS)

    member, admin = everything("member"), everything("admin")
    for hidden in ("v-5", "Erika", "lang=de", "Service unavailable", "No answer within", "visitorMessage"):
        assert (hidden in admin, hidden in member) == (True, False), hidden


def test_values_survive_and_no_cell_becomes_a_formula(account):
    account.send(*(feedback(str(n), comment=text, createdAt=at(-n)) for n, text in enumerate(AWKWARD)))
    account.send(call("c", attempt(costUsd=0)), tool_run("t", response={"body": {"id": 107505301260286111}}))
    assert [row["comment"] for row in lines(account.get("/v1/export/feedbacks.jsonl"))] == AWKWARD
    guarded = [f"'{text}" if 1 <= index <= 7 else text for index, text in enumerate(AWKWARD)]
    assert [row["comment"] for row in cells(account.get("/v1/export/feedbacks.csv"))] == guarded
    assert cells(account.get("/v1/export/aiActions.csv"))[0]["usage.estimatedCostUsd"] == "0"
    assert "107505301260286111" in lines(account.get("/v1/export/toolRuns.jsonl"))[0]["response"]["body"]


def test_an_empty_list_has_its_heading(account):
    assert account.get("/v1/export/violations.csv").text.endswith(
        "id,occurredAt,message,reasons,reply,policyVersion\r\n"
    )


@pytest.mark.slow
def test_large_rows_pass_and_an_export_that_breaks_off_says_so(account, server):
    for batch in range(3):
        account.send(*(violation(f"{batch}-{number}", reply="x" * 1_000_000) for number in range(20)))
    assert len(lines(account.get("/v1/export/violations.jsonl"))) == 60
    headers, received = (
        {"Authorization": f"Bearer {account.tokens['admin']}", "Accept-Encoding": "identity"},
        [],
    )
    with server.http.stream("GET", "/v1/export/violations.jsonl", headers=headers) as response:
        server.sql("ALTER TABLE violation RENAME TO violation_away")
        try:
            with pytest.raises(httpx2.RemoteProtocolError):
                received.extend(response.iter_lines())
        finally:
            server.sql("ALTER TABLE violation_away RENAME TO violation")
    assert "incomplete" in json.loads(received[-1])["error"]


@pytest.mark.slow
def test_the_command_writes_a_file_only_when_it_is_complete(busy, folder):
    file = folder / "down.csv"
    assert busy.cli("export", "feedbacks", "-o", file, "--filter", '{"rating": "SIDEWAYS"}').returncode == 1
    assert list(folder.iterdir()) == []
    assert busy.cli("export", "feedbacks", "-o", file, "--filter", '{"rating": "DOWN"}').returncode == 0
    assert {row["rating"] for row in csv.DictReader(io.StringIO(file.read_text("utf-8-sig")))} == {"DOWN"}


def export_given(account, database_url, keys):
    [[account_id]] = account.server.sql("SELECT id FROM account WHERE name = $1", account.name)

    async def export():
        async with connected(database_url):
            caller = Caller(account_id, account.name, "operator", Role.ADMIN)
            return b"".join([data async for data in export_records(caller, keys)])

    return [json.loads(line) for line in asyncio.run(export()).splitlines()]


@pytest.mark.slow
def test_given_records_are_exported_as_an_admin_sees_them(busy, database_url):
    calls = lines(busy.get("/v1/export/aiActions.jsonl"))[:20]
    keys = [("call", row["id"].removeprefix("call:")) for row in calls]
    keys += [("round", "r-1001"), ("round", "unknown"), ("jobEvent", "j-1:1")]
    rows = {row["id"]: row for row in export_given(busy, database_url, keys)}
    assert rows.pop("round:r-1001")["visitorId"] == "v-5"
    assert rows.pop("jobEvent:j-1:1")["job"] == {"id": "job:j-1"}
    assert rows == {row["id"]: {"type": "call", "internal": False, **row} for row in calls}


@pytest.mark.slow
def test_an_access_request_has_what_the_api_leaves_out(account):
    account.send(
        call("answer", roundId="r"),
        call("check", internal=True),
        feedback("of-check", callId="check", visitorId="v"),
        feedback("stands", roundId="r", visitorId="v"),
        feedback("gone", roundId="r", visitorId="v", withdrawn=True),
    )
    done = account.cli("export", "--visitor", "v")
    rows = {row["id"]: row for row in map(json.loads, done.stdout.splitlines())}
    assert sorted(rows) == [
        "call:answer",
        "call:check",
        "feedback:gone",
        "feedback:of-check",
        "feedback:stands",
        "round:r",
    ]
    assert (rows["call:answer"]["internal"], rows["call:check"]["internal"]) == (False, True)
    assert len(rows["call:check"]["attempts"]) == 1
    assert (rows["feedback:stands"]["withdrawn"], rows["feedback:gone"]["withdrawn"]) == (False, True)
    assert (rows["feedback:gone"]["visitorId"], rows["feedback:gone"]["roundId"]) == ("v", "r")


@pytest.mark.slow
def test_an_access_request_has_the_internal_calls_of_the_visitors_traces(account):
    trace = Trace()
    root = trace.span(0, 99, {"user.id": "v"})
    trace.chat(1, 9, "Is this safe?", "Yes", more={"roundlog.internal": True}, parent=root)
    trace.chat(10, 19, "Where is my order?", "On its way", parent=root)
    send(account, *trace.spans)
    rows = map(json.loads, account.cli("export", "--visitor", "v").stdout.splitlines())
    outputs = {row["internal"]: row["output"] for row in rows if row["type"] == "call"}
    assert outputs == {True: None, False: "On its way"}


@pytest.mark.slow
def test_given_records_are_read_a_thousand_at_a_time(account, database_url, monkeypatch):
    ids = [f"{number:04}" for number in range(1200)]
    for part in (ids[:600], ids[600:]):
        account.send(*[call(id, roundId=id) for id in part])
    statements = []
    fetch = Reader.fetch

    def counted_fetch(reader, sql, *args, **options):
        statements.append(sql)
        return fetch(reader, sql, *args, **options)

    monkeypatch.setattr(Reader, "fetch", counted_fetch)
    keys = [(kind, id) for kind in ("call", "round") for id in ids]
    rows = export_given(account, database_url, keys)
    assert [row["id"] for row in rows] == [f"{kind}:{id}" for kind, id in keys]
    assert len(statements) == 6  # two pages each of calls with their attempts, their rounds' ids, and rounds


@pytest.mark.slow
def test_given_records_that_are_large_are_read_in_smaller_pages(account, database_url):
    body = "word " * 150_000
    ids = [f"{number:02}" for number in range(12)]
    for id in ids:
        account.send(tool_run(id, response={"status": 200, "body": id + body}))
    rows = export_given(account, database_url, [("toolRun", id) for id in ids])
    assert [row["response"]["body"] for row in rows] == [id + body for id in ids]
