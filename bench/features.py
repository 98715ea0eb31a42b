"""Each feature at a usual size, and at ten times that."""

from collections.abc import Iterator, Sequence
from typing import Any

from bench import commands, endpoints, senders
from bench.client import free_port, table
from bench.product import Database, Roundlog, Site
from bench.shapes import Part, figures_of

FEATURES: dict[str, Part] = {
    "conversation": endpoints.conversation,
    "rounds": endpoints.rounds,
    "approvals": endpoints.approvals,
    "sources": endpoints.sources,
    "prometheus": endpoints.prometheus,
    "grpc": senders.over_grpc,
    "compressed": senders.compressed,
    "log-events": senders.log_events,
    "mask": endpoints.mask,
    "import": commands.import_and_export,
    "visitor": commands.visitor,
    "reprice": commands.reprice,
    "delete": commands.delete,
    "retention": commands.retention,
    "backup": commands.backup,
}


def _at_both_sizes(part: Part, site: Site) -> Iterator[list[Any]]:
    usual = list(figures_of(part, site))
    large = list(figures_of(part, site._replace(size=10 * site.size)))
    for figure, other in zip(usual, large, strict=False):
        yield [*figure, other.value, other.value / figure.value if figure.value else ""]


def run(database: Database, names: Sequence[str], size: float) -> None:
    roundlog, grpc_port = Roundlog(database), free_port()
    with roundlog.serving("--grpc-port", grpc_port) as server:
        site = Site(roundlog, server, size, grpc_port)
        table(
            ["Work", "Usual", "Unit", "At ten times the size", "Ratio"],
            (row for name in names for row in _at_both_sizes(FEATURES[name], site)),
        )
