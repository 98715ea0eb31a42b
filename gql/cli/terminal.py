"""Output that is safe for a terminal."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

lazy from rich.console import Console
lazy from rich.progress import Progress


def _printable_char(char: str) -> str:
    if char.isprintable():
        return char
    return ascii(char).strip("'")


def printable(text: str) -> str:
    """With control characters escaped, so that nobody's text can steer the terminal."""
    return "".join(map(_printable_char, text))


def to_the_minute(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M}"


def say(message: str) -> None:
    """To standard error: standard output is for results that programs read."""
    print(printable(message), file=sys.stderr)


def print_text(text: str) -> None:
    """Keeps its lines and tabs."""
    for line in text.split("\n"):
        print("\t".join(map(printable, line.split("\t"))))


def print_table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [head]
    for row in rows:
        lines.append([printable(str(cell)) for cell in row])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths, strict=True)).rstrip())


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yields a function that advances the bar, which is drawn only on a terminal."""
    console = Console(stderr=True)
    with Progress(console=console, disable=not sys.stderr.isatty(), redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda amount: bar.advance(task, amount)
