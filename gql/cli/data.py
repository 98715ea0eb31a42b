"""`roundlog import` and `export`."""

import sys
from contextlib import AbstractContextManager, nullcontext
from enum import StrEnum
from pathlib import Path
from typing import IO, Annotated

import typer

from ...db.enums import Role
from ...db.errors import InputError
from .connecting import with_database
from .inputs import AccountName, Conversation, Visitor, subject_of
from .terminal import progress, say
lazy from ...db.files import written_whole
lazy from ...db.traces.staging import upkeep
lazy from ...db.write import reach
lazy from ...db.write.accounts import Caller, get_account
lazy from ...db.write.reach import Subject
lazy from ..export import FORMATS, LISTS, Export
lazy from ..export.records import export_records
lazy from .importer import import_file

app = typer.Typer()

_SHOWN_REJECTIONS = 50


class Format(StrEnum):
    CSV = "csv"
    JSONL = "jsonl"


@app.command("import")
@with_database
async def import_records(
    account: AccountName,
    file: Annotated[Path, typer.Argument(help="Native records as JSON Lines in UTF-8.")],
) -> None:
    """Import native records. Importing a file again changes nothing."""
    account_id = (await get_account(account)).id
    accepted = duplicates = rejected = 0
    with progress("Importing", file.stat().st_size or None) as advance:
        async for receipt, size in import_file(account_id, file):
            for rejection in receipt.rejected:
                rejected += 1
                if rejected <= _SHOWN_REJECTIONS:
                    say(f"{file}, line {rejection.index}: {rejection.message}")
            accepted += receipt.accepted
            duplicates += receipt.duplicates
            advance(size)
    print(f"{accepted:,} accepted, {duplicates:,} duplicates, {rejected:,} rejected")
    if rejected:
        raise typer.Exit(1)


def _destination(output: Path | None) -> AbstractContextManager[IO[bytes]]:
    if output:
        return written_whole(output)
    return nullcontext(sys.stdout.buffer)


def _format_of(name: str, format: Format | None, output: Path | None) -> str:
    """The option, else the ending of the list's name, else that of the file."""
    if format:
        return format
    if "." in name:
        return name.partition(".")[2]
    if output and output.suffix.lower() == ".csv":
        return Format.CSV
    return Format.JSONL


async def _export_list(
    caller: Caller, name: str, format: str, filter: str | None, output: Path | None
) -> None:
    if name not in LISTS:
        raise InputError(f"LIST must be one of {', '.join(LISTS)}.")
    if format not in FORMATS:
        raise InputError(f"LIST can end in .{' or .'.join(FORMATS)}, or have no ending.")
    source = Export(caller, name, filter)
    total = await source.estimate() if sys.stderr.isatty() else None
    with _destination(output) as file, progress("Exporting", total) as advance:
        async for chunk in source.chunks(format):
            file.write(chunk.data)
            advance(chunk.rows)


async def _export_person(caller: Caller, subject: Subject, output: Path | None) -> None:
    reached = await reach.find(caller.account_id, subject, upkeep)
    records = reached.records()
    if not records:
        raise InputError(f"This account has no {subject.by} {subject.id!r}.")
    with _destination(output) as file, progress("Exporting", len(records)) as advance:
        async for lines in export_records(caller, records):
            file.write(lines)
            advance(lines.count(b"\n"))


@app.command()
@with_database
async def export(
    account: AccountName,
    name: Annotated[
        str,
        typer.Argument(
            metavar="[LIST]",
            help="feedbacks, aiActions, rounds, toolRuns, agentJobs, approvals or violations.",
            show_default=False,
        ),
    ] = "",
    format: Annotated[
        Format | None,
        typer.Option(case_sensitive=False, help="By default the ending of --output, else jsonl."),
    ] = None,
    filter: Annotated[
        str | None, typer.Option(help='The list\'s filter as JSON, such as {"rating": "DOWN"}.')
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A file, made once it is complete. By default standard output."),
    ] = None,
    as_member: Annotated[bool, typer.Option("--as-member", help="Leave out what only admins see.")] = False,
    visitor: Visitor = None,
    conversation: Conversation = None,
) -> None:
    """Export a list, or all the records that erasing a visitor or a conversation would reach."""
    found = await get_account(account)
    caller = Caller(found.id, found.name, "export", Role.MEMBER if as_member else Role.ADMIN)
    chosen = _format_of(name, format, output)
    if visitor is None and conversation is None:
        await _export_list(caller, name.partition(".")[0], chosen, filter, output)
        return
    if name or filter or as_member or chosen != Format.JSONL:
        raise InputError(
            "A person's records come whole and as JSON Lines: give no LIST, filter, role or CSV."
        )
    await _export_person(caller, subject_of(visitor=visitor, conversation=conversation), output)
