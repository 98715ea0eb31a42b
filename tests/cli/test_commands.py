import json
import re
import socket
import uuid
from datetime import timedelta

import pytest

from tests.harness import Account, eventually, run_cli
from tests.samples import SAMPLE, SAMPLE_FILE, ids, violation

COMMANDS = [
    *("demo", "serve", "import", "export", "erase", "purge", "backup", "restore", "distribute"),
    *("account create", "account list", "token create", "token list", "token revoke"),
    *("masking set", "masking show", "prices set", "prices show", "prices unpriced", "prices refresh"),
    *("delete", "account delete", "retention set", "retention show", "retention off"),
]


def one_sentence(done, named):
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1), done.stderr
    assert named in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command):
    usage, _, description, *_ = run_cli(*command.split(), "--help").stdout.splitlines()
    assert usage.startswith(f"Usage: roundlog {command} ")
    assert len(description.split()) >= 3


@pytest.mark.slow
def test_accounts_and_tokens(server):
    name = f"Büro {uuid.uuid4().hex}"
    assert server.cli("account", "create", name).returncode == 0
    one_sentence(server.cli("account", "create", name), "already")
    one_sentence(server.cli("account", "create", "\x1b[2J"), "printable")
    assert name in server.cli("account", "list").stdout
    account = server.account_by_commands(name)
    assert account.query("{ viewer { account } }") == {"viewer": {"account": name}}
    assert account.cli("token", "revoke", "member").returncode == 0
    listed = account.cli("token", "list").stdout
    assert [line.split()[-1] for line in listed.splitlines()] == ["STATE", "active", "revoked", "active"]
    assert "rl_" not in listed


@pytest.mark.slow
def test_a_token_expires(server, account):
    token = account.cli(
        "token", "create", "--role", "admin", "--name", "short", "--expires", "2 Days"
    ).stdout.strip()
    holder = Account(server, account.name, {"admin": token})
    assert holder.query("{ viewer { name } }") == {"viewer": {"name": "short"}}
    [[lifetime]] = server.sql("SELECT expires_at - created_at FROM token WHERE name = 'short'")
    assert round(lifetime / timedelta(hours=1)) == 48
    server.sql("UPDATE token SET expires_at = now() WHERE name = 'short'")
    eventually(lambda: holder.post("/graphql", "admin", json={"query": "{ __typename }"}).status_code == 401)
    assert account.cli("token", "list").stdout.split()[-1] == "expired"
    one_sentence(
        account.cli("token", "create", "--role", "admin", "--name", "x", "--expires", "6m"), "--expires"
    )


@pytest.mark.slow
def test_usual_mistakes_get_one_sentence(server, account, folder):
    one_sentence(server.cli("import", "--account", "nobody", SAMPLE_FILE), "no account named 'nobody'")
    one_sentence(account.cli("import", folder / "missing.jsonl"), "missing.jsonl: No such file")
    one_sentence(account.cli("import", folder), "Is a directory")
    one_sentence(account.cli("masking", "set", folder / "missing.toml"), "missing.toml: No such file")
    one_sentence(account.cli("export", "tokens"), "feedbacks")
    one_sentence(account.cli("export", "rounds.xlsx"), ".csv or .jsonl")
    one_sentence(server.cli("token", "revoke", "admin", "--account", ""), "no account")
    one_sentence(server.cli("backup", folder / "missing/backup"), "missing: No such file")
    one_sentence(server.cli("serve", "--port", server.url.rpartition(":")[2]), "already in use")
    one_sentence(
        run_cli("purge", ROUNDLOG_DATABASE_URL="mysql://a:hunter2@localhost/x"), "ROUNDLOG_DATABASE_URL must"
    )
    one_sentence(run_cli("purge", ROUNDLOG_INGEST_PROCESSES="many"), "ROUNDLOG_INGEST_PROCESSES")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for url in (
            f"127.0.0.1:{closed.getsockname()[1]}/x",
            "127.0.0.1:port/x",
            "127.0.0.1:1/x?sslmode=maybe",
        ):
            done = run_cli("purge", ROUNDLOG_DATABASE_URL=f"postgresql://a:hunter2@{url}")
            one_sentence(done, "cannot be reached")
            assert "hunter2" not in done.stderr
    other = re.sub(r"(//[^/]*/)[^?]*", r"\1nowhere", server.database_url, count=1)
    one_sentence(run_cli("purge", ROUNDLOG_DATABASE_URL=other), "nowhere")


@pytest.mark.slow
def test_import_takes_a_file_as_windows_saves_it_and_again(account, folder):
    file = folder / "my records.jsonl"
    file.write_bytes(b"\xef\xbb\xbf" + SAMPLE_FILE.read_bytes().rstrip().replace(b"\n", b" \r\n\r\n"))
    assert account.cli("import", file).stdout == f"{len(SAMPLE)} accepted, 0 duplicates, 0 rejected\n"
    assert account.cli("import", SAMPLE_FILE).stdout == f"0 accepted, {len(SAMPLE)} duplicates, 0 rejected\n"


@pytest.mark.slow
def test_import_names_bad_lines_and_stores_the_rest(account, folder):
    file = folder / "records.jsonl"
    good = [json.dumps(violation(number)).encode() for number in range(2500)]
    bad = [
        json.dumps(violation("x", **{"\x1b[31m": 1})).encode(),
        json.dumps(violation("ö"), ensure_ascii=False).encode("latin-1"),
    ]
    file.write_bytes(b"\n".join([*good, b"", *bad, good[0][:20]]))
    done = account.cli("import", file)
    assert (done.returncode, done.stdout) == (1, "2,500 accepted, 0 duplicates, 3 rejected\n")
    assert [line.split(", ")[1].split(":")[0] for line in done.stderr.splitlines()] == [
        "line 2502",
        "line 2503",
        "line 2504",
    ]
    assert "\x1b" not in done.stderr


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (SAMPLE_FILE.read_text().encode("utf-16"), "UTF-8"),
        (json.dumps(SAMPLE, indent=2).encode(), "JSON Lines"),
    ],
    ids=["UTF-16", "one document"],
)
def test_import_says_what_is_wrong_with_another_kind_of_file(account, folder, content, named):
    (folder / "records").write_bytes(content)
    one_sentence(account.cli("import", folder / "records"), named)
    assert ids(account, "rounds") == []
