"""Uvicorn's HTTP/1.1, with advice for a gRPC client that comes to the wrong port."""

import logging
import math
import time

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_HTTP2_PREFACE = b"PRI * HTTP/2.0\r\n"
_QUIET_SECONDS = 600  # such a client connects again and again
_ADVICE = (
    "A gRPC client connected to the HTTP port, and its data is not stored."
    " Set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf in the sender,"
    " or point its OTEL_EXPORTER_OTLP_ENDPOINT at the port of `roundlog serve --grpc-port`."
)

log = logging.getLogger("roundlog")


class HttpProtocol(HttpToolsProtocol):
    _advised_at = -math.inf

    def data_received(self, data: bytes | memoryview) -> None:
        if self.cycle is None and data[: len(_HTTP2_PREFACE)] == _HTTP2_PREFACE:
            self._advise()
            self.transport.close()
        else:
            super().data_received(data)

    @classmethod
    def _advise(cls) -> None:
        if time.monotonic() - cls._advised_at > _QUIET_SECONDS:
            cls._advised_at = time.monotonic()
            log.warning(_ADVICE)
