"""Every page, for each role, and with texts that try to be markup."""

import gzip
import json
import re

import pytest
from playwright.sync_api import expect

from tests.console.browsing import CONSOLE, NARROW, TRIAGE
from tests.samples import SAMPLE, at, attempt, call, event, feedback, job, round_, tool_run, violation

pytestmark = pytest.mark.slow

SAMPLE_DAY = {"from": "2026-11-02T23:00:00Z", "to": "2026-11-03T23:00:00Z"}
CLOSED = "Only admins can open this"

# A path, its parameters, what an admin reads there, and what a member does if that differs.
PAGES = [
    ("/", SAMPLE_DAY, "get_order", None),
    ("/feedback", {}, "Wann genau kommt sie?", None),
    ("/feedback", {"id": "feedback:f-1"}, "Open the round", "Only admins can change the triage"),
    ("/calls", {}, "claude-sonnet-4-5", None),
    ("/calls/view", {"id": "call:c-2"}, "Service unavailable", "Only admins can see each one"),
    ("/rounds", {}, "Wo bleibt meine Bestellung", "Only admins can read and open rounds"),
    ("/rounds/view", {"id": "round:r-1001"}, "No answer within 5 s", CLOSED),
    ("/conversations/view", {"id": "conversation:conv-77"}, "unterwegs nach Köln", CLOSED),
    ("/tool-runs", {}, "Timed out", "Only admins can open a tool run"),
    ("/tool-runs/view", {"id": "toolRun:t-2"}, '"state": "shipped"', CLOSED),
    ("/jobs", {}, "Approval of the refund", None),
    ("/jobs/view", {"id": "job:j-1"}, "approval.requested", None),
    ("/approvals", {}, "Refund 49.90 EUR", None),
    ("/violations", {}, "prompt_injection", None),
    ("/violations/view", {"id": "violation:x-1"}, "Dabei kann ich leider nicht helfen.", None),
    ("/set-up", {}, "OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1", None),
]


@pytest.mark.parametrize("role", ["admin", "member"])
def test_each_page_shows_its_data_after_one_request(visit, account, role):
    account.send(*SAMPLE)
    person = visit(account, role)

    for path, parameters, for_admin, for_member in PAGES:
        expected = for_admin if role == "admin" else for_member or for_admin
        person.requests.clear()
        page = person.open(path, **parameters)

        expect(person.main).to_contain_text(expected)
        expect(page.get_by_role("alert")).to_have_count(0)
        has_panel = path == "/feedback" and bool(parameters)  # which asks apart from the list beside it
        assert person.requests.count(f"{person.url}/graphql") <= 1 + has_panel, path
        if role == "admin":
            assert person.accessibility_faults() == [], path


def test_each_page_fits_a_phone_in_german_and_in_the_dark(visit, account):
    account.send(*SAMPLE)
    person = visit(account, "admin", viewport=NARROW, locale="de-DE", color_scheme="dark")

    for path, parameters, *_ in PAGES:
        page = person.open(path, **parameters)

        expect(page.get_by_role("navigation", name="Seiten")).to_contain_text("Verstöße")
        assert not person.scrolls_sideways(), path
        assert person.accessibility_faults() == [], path
    expect(person.open("/rounds").get_by_role("table")).to_contain_text(
        re.compile(r"10:15.*9,4 Sek.*0,0080\s\$")
    )


def test_an_empty_account_says_how_to_connect_an_assistant(visit, account):
    person = visit(account, "member")

    person.open("/")
    expect(person.main).to_contain_text(f"--account {account.name} --role ingest")
    for path in ("/feedback", "/calls", "/rounds", "/tool-runs", "/jobs", "/approvals", "/violations"):
        person.open(path)
        expect(person.main.get_by_role("link", name="Connect an assistant")).to_be_visible()
    person.open("/jobs/view", id="job:none")
    expect(person.main).to_contain_text("Nothing is at this address")


def test_the_set_up_page_names_a_source_and_its_problem(visit, account):
    attributes = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "gpt-4o"}
    span = {
        "traceId": "ab" * 16,
        "spanId": "cd" * 8,
        "name": "chat",
        "startTimeUnixNano": 1_793_700_000 * 10**9,
        "endTimeUnixNano": 1_793_700_001 * 10**9,
        "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()],
    }
    scope = {"scope": {"name": "<b>tracer</b>"}, "spans": [span]}
    assert account.post("/v1/traces", json={"resourceSpans": [{"scopeSpans": [scope]}]}).status_code == 200
    person = visit(account, "member")
    person.open("/set-up")

    expect(person.main).to_contain_text("<b>tracer</b>")
    expect(person.main).to_contain_text("No token counts (1)")


def test_markup_stays_text_in_every_kind_of_customer_text(visit, account):
    text = '<img src=x onerror="alert(1)">{count}/..%2F?#&' + "w" * 12
    times = {"startedAt": at(), "updatedAt": at()}
    message = {"headers": {"Content-Type": text}, "body": text}
    failure = {"status": "FAILED", "errorText": text}
    names = dict.fromkeys(["visitorMessage", "answer", "conversationId", "visitorId", "widgetId"], text)
    account.send(
        round_(text, **names, labels={"release": text}),
        call(text, attempt(model=text, provider=text, **failure), roundId=text, jobId=text, agent=text)
        | {"input": text, "output": text, "toolNames": [text]},
        tool_run(text, roundId=text, jobId=text, toolName=text, toolkit=text, response=message, **failure)
        | {"request": message | {"url": f"javascript:{text}"}},
        feedback(text, callId=text, reason=text, comment=text),
        job(text, name=text, owner=text, waitingOn=text, errorText=text),
        {"type": "jobStep", "id": "1", "jobId": text, "name": text, "summary": text, "status": "RUNNING"}
        | times,
        {"type": "jobApproval", "id": "1", "jobId": text, "summary": text, "approver": text}
        | {"status": "PENDING", "requestedAt": at(), "updatedAt": at()},
        event("1", text, name=text, data=text),
        violation(text, message=text, reasons=[text], reply=text, policyVersion=text),
    )
    account.query(TRIAGE, id=f"feedback:{text}", input={"notes": text, "assignee": text})
    person = visit(account, "admin", viewport=NARROW)

    def check():
        person.settle()
        expect(person.main).to_contain_text(text)
        expect(person.main.locator("img, [href^=javascript]")).to_have_count(0)
        assert not person.scrolls_sideways(), person.page.url

    for path, parameters in [("/", SAMPLE_DAY), ("/conversations/view", {"id": f"conversation:{text}"})]:
        person.open(path, **parameters)
        check()
    for path in ("/feedback", "/calls", "/rounds", "/tool-runs", "/jobs", "/approvals", "/violations"):
        person.open(path)
        check()
        person.rows.first.get_by_role("link").click()
        expect(person.main.locator(".facts").first).to_be_visible()
        check()


def test_a_round_shows_its_retry_its_fallback_and_its_slowest_step(visit, account):
    account.send(*SAMPLE)
    person = visit(account, "admin")

    steps = person.open("/rounds/view", id="round:r-1001").locator(".timeline li")

    expected = [
        "gpt-4o",
        "get_orderSlowest",
        "get_orderRetry",
        "HTTP 503",
        "claude-sonnet-4-5FallbackCostliest",
    ]
    expect(steps).to_contain_text(expected)
    person.follow("claude-sonnet-4-5")
    expect(person.main).to_contain_text("Tool results")
    person.follow("get_order")
    expect(person.rows).to_have_count(2)


def test_a_body_keeps_every_digit_and_marks_what_is_missing(visit, account):
    account.set_masking('[[rule]]\ndetector = "email"')
    body = '{"9":12345678901234567890.10,"1":[],"mail":"erika@example.com","a":{"b":"{,}"}}'
    large = json.dumps([{"number": number} for number in range(50_000)])
    account.send(
        tool_run("small", request={"headers": {"Authorization": "Bearer secret"}}, response={"body": body}),
        tool_run("large", request={"body": large}, response={"body": "word " * 300_000}),
    )
    person = visit(account, "admin")

    page = person.open("/tool-runs/view", id="toolRun:small")
    assert page.locator(".body pre").text_content().splitlines() == [
        "{",
        '  "9": 12345678901234567890.10,',
        '  "1": [],',
        '  "mail": "[masked]",',
        '  "a": {',
        '    "b": "{,}"',
        "  }",
        "}",
    ]
    expect(page.locator("mark")).to_have_text(["[redacted]", "[masked]"])

    person.open("/tool-runs/view", id="toolRun:large")
    expect(person.main).to_contain_text("The body was cut, by the sender or at 1 MiB.")
    page.get_by_role("button", name="Show all").first.click()
    assert json.loads(page.locator(".body pre").first.text_content()) == json.loads(large)


def test_long_rounds_and_jobs_come_in_parts(visit, account):
    calls = [
        call(f"c-{n}", attempt(n, 9 if n == 1500 else 1, model=f"m-{n}"), roundId="r") for n in range(2000)
    ]
    for start in range(0, 2000, 500):
        account.send(*calls[start : start + 500])
    account.send(job("j"), *(event(str(n), "j", occurredAt=at(n)) for n in range(60)))
    person = visit(account, "admin")

    steps = person.open("/rounds/view", id="round:r").locator(".timeline li")
    expect(steps).to_have_count(201)
    expect(steps.last).to_contain_text("m-1500Slowest")
    for _ in range(2):
        person.page.locator(".timeline + button").click()
    expect(steps).to_have_count(2000)

    events = person.open("/jobs/view", id="job:j").locator("tbody tr")
    expect(events).to_have_count(50)
    person.press("Show more")
    expect(events).to_have_count(60)


def test_the_first_load_is_small_cacheable_and_under_a_strict_policy(visit, account):
    person = visit(account, "admin")
    person.open("/")

    scripts = [account.server.http.get(url) for url in set(person.requests) if url.endswith(".js")]
    assert 0 < sum(len(gzip.compress(script.content)) for script in scripts) <= 300 * 1024
    assert {script.headers["cache-control"] for script in scripts} == {"public, max-age=31536000, immutable"}
    for path in ("/", "/graphql"):
        headers = account.server.http.get(path, headers={"Accept": "text/html"}).headers
        assert headers["cache-control"] == "no-store"
        assert headers["content-security-policy"].startswith("default-src 'none'; script-src 'self';")
        assert "unsafe" not in headers["content-security-policy"]


def test_only_graphiql_gets_a_nonce_which_is_for_styles_and_new_each_time(browser, account):
    def load(path):
        return account.server.http.get(path, headers={"Accept": "text/html"})

    nonces = set()
    for page in (load("/graphql"), load("/graphql")):
        [nonce] = re.findall(r'nonce="([^"]+)"', page.text)
        directives = page.headers["content-security-policy"].split("; ")
        assert [text for text in directives if "nonce" in text] == [f"style-src 'self' 'nonce-{nonce}'"]
        nonces.add(nonce)

    assert len(nonces) == 2
    assert "nonce" not in load("/").headers["content-security-policy"]


def test_each_german_text_is_used_and_keeps_its_placeholders():
    code = "".join(path.read_text() for path in CONSOLE.glob("src/**/*.ts*"))
    for english, german in json.loads((CONSOLE / "src" / "text" / "de.json").read_text()).items():
        assert f'"{english}"' in code or f"{english}:" in code
        assert set(re.findall(r"{\w+}", english)) == set(re.findall(r"{\w+}", german))
