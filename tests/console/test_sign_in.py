"""Signing in by token and by provider, staying signed in, and signing out."""

import pytest
from playwright.sync_api import expect

from tests.console.provider import CLIENT_ID, running_provider
from tests.issuer import AUDIENCE
from tests.samples import SAMPLE

pytestmark = pytest.mark.slow

REPLACE_TOKEN = """(token) => {
    const session = JSON.parse(localStorage["roundlog.session"]);
    localStorage["roundlog.session"] = JSON.stringify({ ...session, token });
}"""


def sign_in_form(page):
    return page.get_by_role("heading", name="Sign in")


def test_the_form_explains_refusals_and_takes_a_token_as_people_paste_it(visit, account):
    person = visit(account)
    person.page.goto(f"{person.url}/#/violations")
    expect(person.main).to_contain_text("roundlog token create")
    assert person.accessibility_faults() == []

    for typed, reason in [
        ("rl_wrong", "This token is not valid"),
        (account.tokens["ingest"], "Use an admin or member token"),
        ("rl_…", "This token is not valid"),
    ]:
        person.type_token(typed)
        expect(person.page.get_by_role("alert")).to_contain_text(reason)

    person.type_token(f' "Authorization: Bearer {account.tokens["member"]}" ')
    expect(person.page.get_by_role("heading", level=1)).to_have_text("Violations")


def test_an_outage_keeps_the_token_and_a_refused_token_ends_the_session(visit, account):
    account.send(*SAMPLE)
    person = visit(account, "admin")

    person.page.route("**/graphql", lambda route: route.fulfill(status=503, body="<h1>Bad gateway</h1>"))
    page = person.open("/violations")
    expect(page.get_by_role("alert")).to_contain_text("busy or restarting")
    page.unroute("**/graphql")
    person.context.set_offline(True)
    person.press("Try again")
    expect(page.get_by_role("alert")).to_contain_text("Check your connection")
    person.context.set_offline(False)
    person.press("Try again")
    expect(person.rows).to_have_count(1)

    page.evaluate(REPLACE_TOKEN, "rl_revoked")
    person.press("Reload")
    expect(person.main).to_contain_text("Your sign-in has ended")


def test_signing_out_ends_every_tab_and_leaves_nothing_typed(visit, account):
    account.send(*SAMPLE)
    person = visit(account, "admin")
    page = person.open("/feedback", id="feedback:f-1", search="genau")
    page.get_by_label("Notes").fill("an unsaved note")
    graphiql = person.context.new_page()
    graphiql.goto(f"{person.url}/graphql")
    graphiql.locator(".graphiql-query-editor .monaco-editor").click()
    graphiql.keyboard.type("# a private question")
    graphiql.wait_for_function("() => JSON.stringify({ ...localStorage }).includes('private question')")

    graphiql.get_by_role("button", name="Sign out").click()

    expect(sign_in_form(graphiql)).to_be_visible()
    expect(sign_in_form(page)).to_be_visible()
    assert page.url == f"{person.url}/"
    assert person.stored() == '[{"roundlog.ending":"signed out"},{}]'
    reopened = person.context.new_page()
    reopened.goto(f"{person.url}/#/feedback")
    expect(sign_in_form(reopened)).to_be_visible()


def test_a_provider_signs_in_renews_the_token_and_asks_again_after_a_sign_out(visit, account, start_server):
    account.send(*SAMPLE)
    with running_provider(account=account.name, role="admin", email="kim@example.com") as provider:
        issuer = provider.issuer
        server = start_server(
            ROUNDLOG_OIDC_ISSUER=issuer.url,
            ROUNDLOG_OIDC_AUDIENCE=AUDIENCE,
            ROUNDLOG_OIDC_CLIENT_ID=CLIENT_ID,
        )
        person = visit(account.on(server), provider=issuer.url)
        page = person.page
        link = f"{person.url}/#/tool-runs?statuses=FAILED"
        page.goto(link)

        person.press("Sign in with your company")
        expect(person.rows).to_have_count(1)
        expect(page.get_by_role("banner")).to_contain_text("Admin · kim@example.com")
        assert page.url == link

        first_refresh_token = provider.refresh_token
        page.evaluate(REPLACE_TOKEN, issuer.token(**provider.claims, exp=1))
        person.open("/tool-runs")
        expect(person.rows).to_have_count(2)
        assert provider.refresh_token != first_refresh_token

        person.press("Sign out")
        expect(sign_in_form(page)).to_be_visible()
        assert provider.refresh_token not in person.stored()
        provider.refuses = True
        person.press("Sign in with your company")
        expect(page.get_by_role("alert")).to_contain_text("The company sign-in failed: access_denied")

        provider.refuses = False
        page.goto(f"{person.url}/graphql")
        person.press("Sign in with your company")
        expect(page.locator(".graphiql-logo")).to_contain_text(account.name)
        prompts = [request.get("prompt") for request in provider.authorizations.values()]
        assert prompts == [None, "login", "login"]
        page.close()  # GraphiQL's editor is still loading, and this test's server stops before the browser
