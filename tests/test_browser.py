"""The demo's GraphiQL in headless Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.clients.tools import EXAMPLES, chromium, running_demo
from tests.harness import eventually

QUESTIONS = [path.read_text("utf-8") for path in sorted(EXAMPLES.glob("questions/*.graphql"))]
REPORT_VIOLATIONS = """addEventListener("securitypolicyviolation", (event) =>
    console.error(`${event.violatedDirective} blocked ${event.blockedURI}`))"""

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def demo(browser, session_folder):
    with running_demo(session_folder) as demo:
        yield demo


@pytest.fixture
def link(demo):
    return re.search(r"GraphiQL: +(\S+)", demo.server.log())[1]


@pytest.fixture
def page(browser, demo):
    """Fails its test on a script error, a policy violation or a request to another origin."""
    problems, addresses = [], []
    with browser.new_context(viewport={"width": 1400, "height": 800}) as context:
        context.add_init_script(REPORT_VIOLATIONS)
        context.on("request", lambda request: addresses.append(request.url))
        page = context.new_page()
        page.on("pageerror", problems.append)
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        yield page
    assert [problem for problem in problems if "401 (Unauthorized)" not in str(problem)] == []
    assert [url for url in addresses if not url.startswith((f"{demo.server.url}/", "data:"))] == []
    assert [url for url in addresses if demo.tokens["admin"] in url.partition("#")[0]] == []


def ask_editor(page, name, expression):
    """CodeMirror draws only the lines in view, so the page's text would not do."""
    return page.locator(f".{name} .CodeMirror").evaluate(f"element => element.CodeMirror.{expression}")


def run_tab(page, number):
    """What the result pane shows."""
    name = re.search(r"^(?:query|mutation) (\w+)", QUESTIONS[number], re.MULTILINE)[1]
    page.get_by_role("tab").get_by_role("button", name=name).click()
    # GraphiQL learns the operation's name a moment after it shows the text.
    eventually(lambda: ask_editor(page, "graphiql-query-editor", "operationName") == name)
    page.get_by_role("button", name="Execute query").click()
    expect(page.locator(".result-window")).to_contain_text('"data"')
    return json.loads(ask_editor(page, "result-window", "getValue()"))


def test_every_ready_tab_fits_its_editor_and_runs(page, link, demo):
    page.goto(link)
    expect(page.get_by_role("tab")).to_have_count(len(QUESTIONS))

    for number, question in enumerate(QUESTIONS):
        shown = run_tab(page, number)

        assert "errors" not in shown
        assert shown["data"] == demo.query(question)
        size = ask_editor(page, "graphiql-query-editor", "getScrollInfo()")
        assert size["width"] <= size["clientWidth"], question


def test_the_panels_work_under_the_content_security_policy(page, link):
    assert "default-src 'none'" in page.goto(link).headers["content-security-policy"]
    run_tab(page, 0)

    page.get_by_role("button", name="Show Documentation Explorer").click()
    page.locator(".graphiql-doc-explorer").get_by_role("link", name="Query", exact=True).first.click()
    expect(page.locator(".graphiql-doc-explorer")).to_contain_text("feedbacks")
    page.get_by_role("button", name="Show History").click()
    expect(page.locator(".graphiql-history")).to_contain_text("DislikedAnswers")
    page.get_by_role("button", name="Open settings dialog").click()
    page.get_by_role("dialog").get_by_role("button", name="Dark").click()
    expect(page.locator("body")).to_have_class(re.compile("graphiql-dark"))


def test_the_token_stays_in_the_tab(page, link, demo):
    page.goto(link)
    run_tab(page, 0)

    assert page.url == f"{demo.server.url}/graphql"
    page.reload()
    expect(page.get_by_text("demo-shop, admin")).to_be_visible()
    kept = json.dumps(page.context.storage_state())  # localStorage and cookies
    assert "DislikedAnswers" in kept
    assert demo.tokens["admin"] not in kept

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Admin or member token")).to_be_visible()
    assert page.evaluate("sessionStorage.length") == 0


def test_the_form_refuses_a_bad_token_and_takes_a_good_one(page, demo):
    def sign_in(token):
        page.get_by_label("Admin or member token").fill(token)
        page.get_by_role("button", name="Open GraphiQL").click()

    page.goto(demo.server.url)

    sign_in("rl_wrong")
    expect(page.get_by_role("alert")).to_contain_text("valid token")
    expect(page.get_by_role("tab")).to_have_count(0)

    sign_in(demo.tokens["member"])
    expect(page.get_by_text("demo-shop, member")).to_be_visible()
    assert run_tab(page, 0)["data"]["feedbacks"]["nodes"]
