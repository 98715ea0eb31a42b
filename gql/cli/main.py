"""The entry point. The commands' imports are lazy, so that `--help` is quick."""

import io
import sys
from typing import Annotated
lazy from importlib.metadata import version

import typer

from ...db.errors import RoundlogError
from . import accounts, data, database, life_cycle, policies, serve, sources
from .connecting import demo_database
from .process import allow_more_open_files, stop_in_order_on_signals
from .terminal import printable

app = typer.Typer(
    help="GraphQL analytics for customer-facing AI assistants. Settings are ROUNDLOG_* variables.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.add_typer(serve.app)
app.add_typer(accounts.account_app, name="account")
app.add_typer(accounts.token_app, name="token")
app.add_typer(policies.masking_app, name="masking")
app.add_typer(policies.prices_app, name="prices")
app.add_typer(sources.app)
app.add_typer(data.app)
app.add_typer(life_cycle.app)
app.add_typer(database.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"roundlog {version('roundlog')}")
        raise typer.Exit


@app.callback()
def options(
    context: typer.Context,
    demo: Annotated[
        bool, typer.Option("--demo", help="Run the command on the data of `roundlog demo`.")
    ] = False,
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    if demo and context.invoked_subcommand != "demo":
        context.with_resource(demo_database())


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    stop_in_order_on_signals()
    allow_more_open_files()
    try:
        app()
    except RoundlogError as error:
        sys.exit(printable(str(error)))
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(printable(f"{place}{error.strerror or error}."))
