"""examples/native, run as a program that has nothing but the standard library."""

import sys
from http.server import BaseHTTPRequestHandler

from tests.clients.tools import EXAMPLES, run, serving


def assistant(url, token):
    program = [sys.executable, "-S", "-W", "error", EXAMPLES / "native" / "assistant.py"]
    return run(*program, ROUNDLOG_URL=url, ROUNDLOG_TOKEN=token, no_proxy="*")


def details(account, name, id):
    [record] = account.query((EXAMPLES / f"screens/{name}-details.graphql").read_text(), id=id).values()
    return record


def test_it_records_a_round_a_job_and_a_violation(account):
    account.set_masking('[[rule]]\ntoolkit = "shop"\ndetector = "email"')

    done = assistant(account.server.url, account.tokens["ingest"])

    assert (done.returncode, done.stderr) == (0, "")
    round_id, job_id, violation_id = done.stdout.split()
    round = details(account, "round", round_id)
    statuses = [[attempt["status"] for attempt in call["attempts"]] for call in round["calls"]]
    assert statuses == [["SUCCEEDED"], ["FAILED", "SUCCEEDED"]]
    assert round["usage"]["estimatedCostUsd"] == "0.007"

    tool_run = details(account, "tool-run", round["toolRuns"][0]["id"])
    assert tool_run["request"]["headers"] == [{"name": "Authorization", "value": "[redacted]"}]
    assert '"email": "[masked]"' in tool_run["response"]["body"]
    assert tool_run["response"]["body"] in round["answer"]  # which quotes what the model was shown

    job = details(account, "agent-job", job_id)
    [step], [approval] = job["steps"]["nodes"], job["approvals"]["nodes"]
    assert (job["status"], job["waitingOn"], step["status"]) == ("SUCCEEDED", None, "SUCCEEDED")
    assert (approval["status"], approval["step"]["id"]) == ("APPROVED", step["id"])
    assert [event["name"] for event in job["events"]["nodes"]] == ["approval.requested"]
    assert details(account, "violation", violation_id)["reasons"] == ["prompt_injection"]


def test_it_sends_again_after_a_503(account):
    bodies = []

    class BusyOnce(BaseHTTPRequestHandler):
        """A proxy that turns the first request away."""

        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            answer = account.post(self.path, content=bodies[-1]) if len(bodies) > 1 else None
            self.send_response(answer.status_code if answer else 503)
            self.send_header("Retry-After", "2")
            self.end_headers()
            self.wfile.write(answer.content if answer else b"busy")

    with serving(BusyOnce) as url:
        done = assistant(url, account.tokens["ingest"])

    assert (done.returncode, done.stderr) == (0, "/v1/mask answered 503: busy; trying again in 2 s\n")
    assert bodies[0] == bodies[1]
    assert details(account, "round", done.stdout.split()[0])["status"] == "SUCCEEDED"


def test_it_gives_up_at_once_on_a_wrong_token(account):
    done = assistant(account.server.url, account.tokens["member"])

    [line] = done.stderr.splitlines()
    assert done.returncode == 1
    assert "403" in line
