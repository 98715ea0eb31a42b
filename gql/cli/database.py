"""`roundlog backup`, `restore` and `distribute`."""

from pathlib import Path
from typing import Annotated

import typer

from .connecting import run_on, with_database
from .terminal import say
lazy from ...db.postgres import backups, migrate
lazy from ...db.postgres.embedded import database
lazy from ...db.settings import load_settings

app = typer.Typer()


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="Where to write it.")],
) -> None:
    """Back up all accounts as of one moment. A server can keep running."""
    with database(load_settings()) as url:
        run_on(url, lambda: backups.back_up(file), migrated=False)
    say(f"Wrote {file}.")


@app.command()
def restore(file: Annotated[Path, typer.Argument(help="A file that `roundlog backup` wrote.")]) -> None:
    """Restore a backup into a database that has no accounts yet."""
    settings = load_settings()
    with database(settings) as url:
        run_on(url, lambda: backups.restore(settings, file), migrated=False)
    say(f"Restored {file}.")


@app.command()
@with_database
async def distribute() -> None:
    """Spread the tables over a Citus cluster, by account."""
    count = await migrate.distribute()
    say(f"Distributed {count} tables by account." if count else "The tables are distributed already.")
