"""The options and the reading of files that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from ...db.errors import InputError
lazy from ...db.write.reach import By, Subject

AccountName = Annotated[str, typer.Option("--account", help="The account's name.", show_default=False)]
Visitor = Annotated[str | None, typer.Option(help="A visitor's id.")]
Conversation = Annotated[str | None, typer.Option(help="A conversation's id.")]


def subject_of(**ids: str | None) -> Subject:
    """The keywords are the options' names."""
    given = [Subject(By(option), id) for option, id in ids.items() if id]
    if len(given) != 1:
        *others, last = [f"--{option}" for option in ids]
        raise InputError(f"Give exactly one of {', '.join(others)} and {last}.")
    return given[0]


def not_utf8(path: Path) -> InputError:
    return InputError(f"{path} is not UTF-8 text; save it as UTF-8.")


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeError:
        raise not_utf8(path) from None
