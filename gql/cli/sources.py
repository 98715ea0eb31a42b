"""`roundlog sources`."""

import typer

from .connecting import with_database
from .inputs import AccountName
from .terminal import print_table, printable, say, to_the_minute
lazy from ...db.queries.reader import Reader
lazy from ...db.queries.sources import read_sources
lazy from ...db.write.accounts import get_account

app = typer.Typer()


@app.command()
@with_database
async def sources(account: AccountName) -> None:
    """Show what has sent traces in the last seven days, and what is wrong with them."""
    account_id = (await get_account(account)).id
    found = await read_sources(Reader(account_id, columns=lambda table: frozenset()))
    if not found:
        say("No traces have come in the last seven days. Check the exporter's endpoint and token.")
        return
    rows = []
    for source in found:
        names = (source.service or "-", source.scope or "-", source.version or "-")
        problems = ", ".join(f"{problem.amount} {problem.kind}" for problem in source.problems)
        rows.append((*names, to_the_minute(source.last_seen_at), source.span_count, problems or "none"))
    print_table(["SERVICE", "SCOPE", "VERSION", "LAST SEEN (UTC)", "SPANS", "PROBLEMS"], rows)
    for source in found:
        for problem in source.problems:
            print(f"\n{printable(source.scope or '-')}, {problem.kind}: {problem.hint}")
