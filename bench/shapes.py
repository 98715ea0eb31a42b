"""Kinds of traffic that are hard on a server, for this checkout and for another beside it."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import zip_longest
from pathlib import Path
from typing import Any

from bench import ingest_shapes, read_shapes
from bench.client import Figure, table
from bench.product import Database, Roundlog, Site

Part = Callable[[Site], Iterator[Figure]]

SHAPES: dict[str, Part] = {
    "batches": ingest_shapes.full_batches,
    "labels": ingest_shapes.labelled_batches,
    "single-spans": ingest_shapes.single_spans,
    "without-ai": ingest_shapes.mostly_without_ai,
    "masking": ingest_shapes.large_tool_body,
    "picture": ingest_shapes.picture,
    "instrumentors": ingest_shapes.bare_instrumentors,
    "session": ingest_shapes.long_session,
    "percentiles": read_shapes.percentiles,
    "fairness": read_shapes.fairness,
    "search": read_shapes.search,
    "abandoned": read_shapes.abandoned_searches,
    "too-many-spans": ingest_shapes.too_many_spans,
}


def figures_of(part: Part, site: Site) -> Iterator[Figure]:
    """A part that fails says why and leaves the others to run."""
    try:
        yield from part(site)
    except (RuntimeError, OSError) as error:
        print(f"{part.__name__} failed for {site.roundlog.command}: {error}", file=sys.stderr)
        yield Figure(f"{part.__name__} FAILED", float("nan"), "")


def _side_by_side(part: Part, ours: Site, theirs: Site) -> Iterator[list[Any]]:
    own = list(figures_of(part, ours))
    for figure, other in zip_longest(own, list(figures_of(part, theirs))[: len(own)]):
        if other is None:
            yield [*figure, "", ""]
        else:
            yield [*figure, other.value, figure.value / other.value if other.value else ""]


def run(database: Database, names: Sequence[str], size: float, against: Path | None) -> None:
    parts = [SHAPES[name] for name in names]
    with ExitStack() as stack:

        def start(roundlog: Roundlog) -> Site:
            return Site(roundlog, stack.enter_context(roundlog.serving()), size)

        ours = start(Roundlog(database))
        head = ["Work", "This checkout", "Unit"]
        if against is None:
            table(head, (figure for part in parts for figure in figures_of(part, ours)))
            return
        theirs = start(Roundlog(database, against, "other"))
        table(
            [*head, "The other", "Ratio"],
            (row for part in parts for row in _side_by_side(part, ours, theirs)),
        )
