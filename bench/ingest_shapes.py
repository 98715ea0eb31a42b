"""Ways of sending that cost far more than full batches of small rounds."""

import base64
import gzip
import json
import os
import statistics
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import psutil

from bench import spans
from bench.client import PROTOBUF, Client, Figure, milliseconds
from bench.data import SPANS_A_BATCH, Traffic
from bench.native import prose
from bench.product import READS, Site

_SENDERS = 50
_MIB = 1 << 20
_SESSION_SECONDS = 40  # a server that slows down with each message is given up
FOUR_RULES = """
    [[rule]]\ndetector = "email"
    [[rule]]\ndetector = "phone"
    [[rule]]\nkey = "dateOfBirth"
    [[rule]]\npath = "$..customer.name"
"""


def _post(writer: Client, body: bytes) -> None:
    writer.post("/v1/traces", body, PROTOBUF)


def _post_all(writer: Client, bodies: Sequence[bytes]) -> None:
    writer.post_all("/v1/traces", bodies, PROTOBUF)


def _one_by_one(writer: Client, bodies: Sequence[bytes]) -> float:
    return statistics.median(milliseconds(partial(_post, writer, body)) for body in bodies)


def _count(reader: Client, name: str) -> int:
    return int(reader.query(f"{{ list: {name}(first: 0) {{ totalCount }} }}")["list"]["totalCount"])


def _warm(site: Site) -> tuple[Client, Client]:
    """The account of most shapes, with the server's workers started."""
    reader, writer = site.clients("shapes")
    _post_all(writer, [spans.request({"bench": spans.agent_run(0)}) for _ in range(8)])
    return reader, writer


def full_batches(site: Site) -> Iterator[Figure]:
    reader, writer = _warm(site)
    traffic, rounds = Traffic(1), 100 * site.scaled(60)
    bodies = list(traffic.batches(rounds))
    before = site.roundlog.disk_bytes()
    took = milliseconds(partial(_post_all, writer, bodies))
    yield Figure("batches of 450 spans", 1000 * len(bodies) * SPANS_A_BATCH / took, "spans/s")
    site.roundlog.settle()
    yield Figure("disk for those", (site.roundlog.disk_bytes() - before) / rounds, "bytes a round")

    variables = [{"round": f"round:{id}"} for id in traffic.trace_ids]
    times: list[float] = []
    read = partial(reader.times, READS["one round by id"].text, variables, 1)
    read()
    cpu = site.cpu_ms(lambda: times.extend(read()))
    yield Figure("one round by id", cpu / len(times), "ms of CPU")


def _with_labels(run: list[spans.Span], number: int) -> list[spans.Span]:
    marks = {
        "roundlog.widget.id": f"widget-{number % 5}",
        "roundlog.label.release": f"1.{number // 5 % 10}",
        "roundlog.label.topic": f"topic-{number // 50 % 20}",
        "roundlog.label.ticket": os.urandom(6).hex(),
    }
    for key, value in marks.items():
        run[-1].attributes.add(key=key).value.string_value = value
    return run


def labelled_batches(site: Site) -> Iterator[Figure]:
    """A widget and three labels, of which one is new on each round. The two kinds take turns."""
    _, writer = _warm(site)
    rounds = site.scaled(2000, 50)
    times: dict[bool, list[float]] = {False: [], True: []}
    for has_labels in (False, True) * 5:
        runs = [spans.agent_run(10 * number) for number in range(rounds)]
        if has_labels:
            runs = [_with_labels(run, number) for number, run in enumerate(runs)]
        bodies = list(spans.batches([span for run in runs for span in run]))
        times[has_labels].append(milliseconds(partial(_post_all, writer, bodies)))
    plain, labelled = (4000 * rounds / statistics.median(times[kind]) for kind in (False, True))
    yield Figure("batches of short rounds", plain, "spans/s")
    yield Figure("the same with a widget and three labels", labelled, "spans/s")
    yield Figure("the second against the first", labelled / plain, "times")


def single_spans(site: Site) -> Iterator[Figure]:
    """Each sender posts its own rounds, a span as it ends."""
    _, writer = _warm(site)
    rounds = site.scaled(12)
    work = []
    for _ in range(_SENDERS):
        own = [span for number in range(rounds) for span in spans.agent_run(10 * number)]
        work.append(list(spans.batches(own, size=1)))
    with ThreadPoolExecutor(_SENDERS) as pool:
        took = milliseconds(lambda: list(pool.map(partial(_one_by_one, writer), work)))
    yield Figure("a span a request from 50 senders", 1000 * sum(map(len, work)) / took, "spans/s")


def mostly_without_ai(site: Site) -> Iterator[Figure]:
    """Beside a round's four spans: its web request with five queries, and 14 other traces of five spans."""
    _, writer = _warm(site)
    rounds = site.scaled(1500, 50)
    plain = [span for number in range(rounds) for span in spans.agent_run(10 * number)]
    mixed = []
    for start in range(0, 10 * rounds, 10):
        request = spans.web_request(start, 5)
        mixed += [*spans.queries(request, start, 5), *spans.agent_run(start + 0.5, request), request]
        for _ in range(14):
            request = spans.web_request(start)
            mixed += [*spans.queries(request, start, 4), request]
    costs = [site.cpu_ms(partial(_post_all, writer, list(spans.batches(part)))) for part in (plain, mixed)]
    yield Figure("a round alone", costs[0] / rounds, "ms of CPU")
    yield Figure("a round among 95% spans without AI", costs[1] / rounds, "ms of CPU")
    yield Figure("the second against the first", costs[1] / costs[0], "times")


def orders(size: int) -> str:
    """JSON that is never the same twice."""
    orders, length = [], 0
    while length < size:
        name = os.urandom(4).hex()
        customer = {"name": name, "email": f"{name}@example.com", "dateOfBirth": "1980-02-03"}
        orders.append({"order": f"A-{len(orders)}", "customer": customer, "price": 49.9, "note": prose(120)})
        length += len(json.dumps(orders[-1]))
    return json.dumps({"orders": orders})


def large_tool_body(site: Site) -> Iterator[Figure]:
    _, unmasked = _warm(site)
    _, masked = site.clients("masked")
    site.set_policy("masked", "masking", FOUR_RULES)
    for name, writer in (("no masking rules", unmasked), ("four masking rules", masked)):
        runs = [spans.agent_run(0, tool_body=orders(200_000)) for _ in range(site.scaled(25, 3))]
        bodies = [spans.request({"bench": run}) for run in runs]
        yield Figure(f"a 200 KB tool body under {name}", _one_by_one(writer, bodies), "ms")


def picture(site: Site) -> Iterator[Figure]:
    _, writer = _warm(site)
    bodies = []
    for _ in range(site.scaled(15, 3)):
        data = base64.b64encode(b"\x89PNG\r\n\x1a\n" + os.urandom(500_000)).decode()
        run = spans.agent_run(0, message=f"What is this? data:image/png;base64,{data}")
        bodies.append(spans.request({"bench": run}))
    before = site.roundlog.disk_bytes()
    yield Figure("a round with a 500 KB picture in its message", _one_by_one(writer, bodies), "ms")
    yield Figure("disk for it", (site.roundlog.disk_bytes() - before) / len(bodies), "bytes a round")


def bare_instrumentors(site: Site) -> Iterator[Figure]:
    """100 calls a second, each a trace of its own. A second instrumentor records each again."""
    reader, writer = _warm(site)
    calls = site.scaled(3000, 200)
    for offset, scopes in ((100_000, ["first"]), (200_000, ["first", "second"])):
        bodies = []
        for first in range(0, calls, 100):
            batch: dict[str, list[spans.Span]] = {scope: [] for scope in scopes}
            for number in range(first, first + 100):
                values = spans.model_request(prose(200), prose(400), input_tokens=300 + number)
                start = offset + number / 100
                for depth, scope in enumerate(scopes):
                    batch[scope].append(
                        spans.span(None, "llm", start + depth / 1000, 1 - depth / 500, values)
                    )
            bodies.append(spans.request(batch))
        before = _count(reader, "aiActions")
        name = f"{calls:,} calls from {len(scopes)} bare instrumentor{'s' * (len(scopes) - 1)}"
        yield Figure(name, milliseconds(partial(_post_all, writer, bodies)), "ms")
        yield Figure(f"{name}, stored", _count(reader, "aiActions") - before, "calls")


def long_session(site: Site) -> Iterator[Figure]:
    """One trace, with a request for each message and its 60 plain spans."""
    reader, writer = _warm(site)
    messages = site.scaled(2000, 20)
    before, session, times = _count(reader, "rounds"), spans.web_request(0, 10 * messages), []
    deadline = time.monotonic() + _SESSION_SECONDS
    while len(times) < messages and time.monotonic() < deadline:
        start = 10 * len(times)
        run = spans.agent_run(start, session)
        body = spans.request({"bench": [*spans.queries(run[-1], start, 60), *run]})
        times.append(milliseconds(partial(_post, writer, body)))
    _post(writer, spans.request({"bench": [session]}))
    edge = max(len(times) // 20, 3)
    yield Figure(
        f"a session of {messages:,} messages, sent within {_SESSION_SECONDS} s", len(times), "messages"
    )
    yield Figure("its rounds", _count(reader, "rounds") - before, "rounds")
    yield Figure("one of its first messages", statistics.median(times[:edge]), "ms")
    yield Figure("one of its last", statistics.median(times[-edge:]), "ms")


def _largest_process(site: Site) -> float:
    sizes = []
    for process in (site.server.process, *site.server.process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            sizes.append(process.memory_info().rss / _MIB)
    return max(sizes)


def too_many_spans(site: Site) -> Iterator[Figure]:
    """A small gzipped body that holds millions of empty spans."""
    _, writer = _warm(site)
    empty = b",".join([b"{}"] * site.scaled(10_000_000, 200_000))
    body = gzip.compress(b'{"resourceSpans": [{"scopeSpans": [{"spans": [%b]}]}]}' % empty)
    writer.headers["Content-Encoding"] = "gzip"

    def send() -> None:
        status = writer.open("POST", "/v1/traces", body).status
        if status != 413:
            raise RuntimeError(f"Too many spans were answered with {status}.")

    peak = 0.0
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(milliseconds, send)
        while not sending.done():
            peak = max(peak, _largest_process(site))
            time.sleep(0.01)
    yield Figure("refusing millions of spans", sending.result(), "ms")
    yield Figure("the largest process meanwhile", peak, "MiB")
    time.sleep(2)
    yield Figure("and two seconds later", _largest_process(site), "MiB")
