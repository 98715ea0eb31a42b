"""The ways in which data comes in, beside plain batches over HTTP."""

import gzip
import json
import zlib
from collections.abc import Iterator
from compression import zstd
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import grpc
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from bench import native
from bench.client import PROTOBUF, SENDERS, Client, Figure, milliseconds
from bench.data import END, SPANS_A_BATCH, Traffic
from bench.product import Site, send_records

_EXPORT_TRACES = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
_COMPRESSORS = {"gzip": gzip.compress, "deflate": zlib.compress, "zstd": zstd.compress}
_LOGS_A_BATCH = 500


def _writer(site: Site) -> Client:
    return site.clients(site.account("senders"))[1]


def _rate(bodies: list[bytes], took: float) -> float:
    return 1000 * len(bodies) * SPANS_A_BATCH / took


def over_grpc(site: Site) -> Iterator[Figure]:
    writer = _writer(site)
    size = 100 * site.scaled(5)
    metadata = [("authorization", writer.headers["Authorization"])]
    traffic = Traffic(size)
    with grpc.insecure_channel(f"127.0.0.1:{site.grpc_port}") as channel, ThreadPoolExecutor(SENDERS) as pool:
        export = partial(channel.unary_unary(_EXPORT_TRACES), metadata=metadata, timeout=120)
        ways = {"gRPC": export, "HTTP": partial(writer.post, "/v1/traces", type=PROTOBUF)}
        list(pool.map(export, traffic.batches(200)))  # starts the workers
        for name, send in ways.items():
            bodies = list(traffic.batches(size))
            took = milliseconds(lambda send=send, bodies=bodies: list(pool.map(send, bodies)))
            yield Figure(f"{size:,} rounds over {name}", _rate(bodies, took), "spans/s")


def compressed(site: Site) -> Iterator[Figure]:
    writer = _writer(site)
    size = 100 * site.scaled(5)
    traffic = Traffic(size + 1)
    for encoding, compress in _COMPRESSORS.items():
        writer.headers["Content-Encoding"] = encoding
        bodies = [compress(body) for body in traffic.batches(size)]
        took = milliseconds(partial(writer.post_all, "/v1/traces", bodies, PROTOBUF))
        yield Figure(f"{size:,} rounds with {encoding}", _rate(bodies, took), "spans/s")


def _log_events(records: list[native.Record]) -> bytes:
    request = ExportLogsServiceRequest()
    logs = request.resource_logs.add().scope_logs.add().log_records
    for record in records:
        logs.add(event_name="roundlog.record").body.string_value = json.dumps(record, default=str)
    return request.SerializeToString()


def log_events(site: Site) -> Iterator[Figure]:
    writer, size = _writer(site), site.scaled(200)
    records = native.rounds("log", size)
    bodies = [
        _log_events(records[first : first + _LOGS_A_BATCH]) for first in range(0, len(records), _LOGS_A_BATCH)
    ]
    took = milliseconds(partial(writer.post_all, "/v1/logs", bodies, PROTOBUF))
    yield Figure(f"{len(records):,} records as log events", took, "ms")

    withdrawals = [
        record | {"withdrawn": True, "updatedAt": END} for record in records if record["type"] == "feedback"
    ]
    yield Figure(
        f"withdrawing their {size:,} ratings", milliseconds(partial(send_records, writer, withdrawals)), "ms"
    )
