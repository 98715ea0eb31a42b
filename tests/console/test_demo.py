"""The demo's links, its story as the pages tell it, and GraphiQL."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.clients.tools import EXAMPLES, running_demo

pytestmark = pytest.mark.slow

QUESTIONS = [path.read_text("utf-8") for path in sorted(EXAMPLES.glob("questions/*.graphql"))]


@pytest.fixture(scope="module")
def demo(browser, session_folder):
    with running_demo(session_folder) as demo:
        yield demo


def printed_link(demo, name):
    return re.search(rf"{name}: +(\S+)", demo.server.log())[1]


def test_the_printed_link_signs_in_once(visit, demo):
    person = visit(demo)
    link = printed_link(demo, "Console")

    person.page.goto(link)
    expect(person.page.get_by_role("banner")).to_contain_text("demo-shop")
    assert "code=" not in person.page.url
    person.press("Sign out")
    expect(person.page.get_by_role("heading", name="Sign in")).to_be_visible()
    person.page.goto(link)

    expect(person.page.get_by_role("alert")).to_contain_text("This link has been used")


def test_the_overview_leads_to_what_the_release_broke(visit, demo):
    person = visit(demo, "admin")
    page = person.open("/")

    def top_row(title):
        return page.locator("section", has=page.get_by_role("heading", name=title)).locator("tbody tr").first

    for title, name in [("Releases", "2.4."), ("Agents", "product-advisor"), ("Tools", "create_return")]:
        expect(top_row(title)).to_contain_text(name)
        expect(top_row(title).locator(".trend.bad").first).to_be_visible()
    top_row("Tools").click()
    expect(person.rows.first).to_contain_text(re.compile("create_return.*Failed"))
    person.rows.first.click()
    person.follow("Open the round")
    expect(person.main).to_contain_text("release: 2.4.")


_OVERFLOW = """(editor) => {
    const lengths = editor.getModel().getLinesContent().map((line) => line.length);
    editor.revealLine(lengths.indexOf(Math.max(...lengths)) + 1, __MONACO.editor.ScrollType.Immediate);
    editor.render(true);
    return editor.getScrollWidth() - editor.getLayoutInfo().contentWidth;
}"""


def ask_editor(page, name, function):
    """Monaco draws only the lines in view, so the page's text would not do."""
    editor = "__MONACO.editor.getEditors().find((editor) => editor.getDomNode() === element)"
    return page.locator(f".{name} .monaco-editor").evaluate(f"(element) => ({function})({editor})")


def run_tab(page, number):
    """What the result pane shows."""
    name = re.search(r"^(?:query|mutation) (\w+)", QUESTIONS[number], re.MULTILINE)[1]
    page.locator(".graphiql-tab-button").nth(number).click()
    # GraphiQL learns the operation's name a moment after it shows the text.
    expect(page.locator(".graphiql-top-bar")).to_contain_text(name)
    page.get_by_role("button", name="Run operation").click()
    expect(page.locator(".result-window")).to_contain_text('"data"')
    return json.loads(ask_editor(page, "result-window", "(editor) => editor.getValue()"))


def test_every_ready_tab_of_graphiql_fits_its_editor_and_runs(visit, demo):
    page = visit(demo).page
    page.goto(printed_link(demo, "GraphiQL"))
    expect(page.locator(".graphiql-tab-button")).to_have_count(len(QUESTIONS))

    for number, question in enumerate(QUESTIONS):
        shown = run_tab(page, number)

        assert "errors" not in shown
        assert all(shown["data"].values()), question
        assert ask_editor(page, "graphiql-query-editor", _OVERFLOW) <= 0, question


def test_graphiql_shares_the_sign_in_and_works_under_the_policy(visit, demo):
    page = visit(demo, "member").page
    page.get_by_role("link", name="GraphiQL").click()
    expect(page.get_by_text("demo-shop, Member")).to_be_visible()
    assert run_tab(page, 0)["data"] == demo.query(QUESTIONS[0], "member")

    page.get_by_role("button", name="Show Documentation Explorer").click()
    page.locator(".graphiql-doc-explorer").get_by_text("Query", exact=True).first.click()
    expect(page.locator(".graphiql-doc-explorer")).to_contain_text("feedbacks")
    page.get_by_role("button", name="Show History").click()
    expect(page.locator(".graphiql-history")).to_contain_text("DislikedAnswers")
    page.get_by_role("button", name="Settings").click()
    page.get_by_role("dialog").get_by_text("Dark", exact=True).click()
    expect(page.locator(".graphiql-container")).to_have_attribute("data-theme", "dark")


def test_graphiql_completes_checks_and_lays_out_what_is_typed(visit, demo):
    page = visit(demo, "member").page
    page.get_by_role("link", name="GraphiQL").click()
    editor = page.get_by_role("region", name="Operation Editor")
    expect(editor).to_contain_text("DislikedAnswers")
    expect(page.get_by_role("contentinfo")).to_contain_text("Connected")
    page.get_by_role("button", name="New tab").click()
    editor.locator(".monaco-editor").click()

    page.keyboard.insert_text('# <b style="color: red">\n')
    page.keyboard.type("{ feedbackSt")
    expect(editor.locator(".suggest-widget")).to_contain_text("feedbackStats")
    expect(editor.locator(".squiggly-error").first).to_be_visible()

    comment, query = editor.locator(".view-line").all()
    expect(comment).to_have_text('# <b style="color: red">')
    above, below = comment.bounding_box(), query.bounding_box()
    assert above["y"] < below["y"] == above["y"] + above["height"]
