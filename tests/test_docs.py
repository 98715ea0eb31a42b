"""The manual's queries and records run, and its links and settings exist."""

import json
import re

import pytest
import typer

from roundlog.db.settings import Settings
from roundlog.gql.cli.main import app
from tests.gql.test_permissions import ADMIN
from tests.harness import ROOT
from tests.samples import SAMPLE

PAGES = {path: path.read_text() for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def blocks(language):
    found = [
        (path, text)
        for path, page in PAGES.items()
        for text in re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)
    ]
    return [pytest.param(text, id=path.name) for path, text in found]


@pytest.mark.parametrize("text", blocks("graphql"))
def test_a_query_finds_something_in_the_sample(account, text):
    account.send(*SAMPLE)
    [found] = account.query(text).values()
    assert found
    if isinstance(found, dict):
        assert found.get("nodes") != []
        assert not found.get("userErrors")


def test_the_readme_shows_its_querys_real_answer(account):
    account.send(*SAMPLE)
    query, answer = re.search(
        r"```graphql\n(.*?)```\s*```json\n(.*?)```", PAGES[ROOT / "README.md"], re.DOTALL
    ).groups()
    assert account.ask(query) == json.loads(answer)


@pytest.mark.parametrize("text", blocks("jsonl"))
def test_records_are_accepted(account, text):
    assert account.send(*map(json.loads, text.splitlines()))["accepted"] == len(text.splitlines())


def test_links_lead_somewhere():
    for path, page in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page):
            file = (path.parent / target).resolve() if target else path
            assert file.exists(), f"{path.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
                assert anchor in [heading.lower().replace(" ", "-") for heading in headings], (
                    f"{path.name}: {anchor}"
                )


def test_every_setting_and_admin_field_is_documented():
    manual = "".join(PAGES.values())
    assert [name for name in Settings.model_fields if f"ROUNDLOG_{name.upper()}" not in manual] == []
    rows = dict(re.findall(r"^\| `(\w+)` \| (.*) \|$", PAGES[ROOT / "docs/permissions.md"], re.MULTILINE))
    assert [
        (type, name) for type, name in ADMIN if rows[type] != "all" and f"`{name}`" not in rows[type]
    ] == []


def test_the_commands_that_pages_and_messages_name_exist():
    sources = [*(ROOT / "db").rglob("*.py"), *(ROOT / "gql").rglob("*.py")]
    text = "".join([*PAGES.values(), *(path.read_text() for path in sources)])
    commands = typer.main.get_command(app).commands
    named = set(re.findall(r"`roundlog ([a-z]+)(?: ([a-z]+))?", text))
    assert len(named) > 10
    for name, next_word in named:
        assert name in commands
        if next_word and hasattr(commands[name], "commands"):
            assert next_word in commands[name].commands
