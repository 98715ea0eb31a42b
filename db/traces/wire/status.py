"""The body of an OTLP error response."""

from google.protobuf import json_format
from google.protobuf.message import Message
from google.rpc import code_pb2, status_pb2

_CODES = {
    400: code_pb2.INVALID_ARGUMENT,
    401: code_pb2.UNAUTHENTICATED,
    403: code_pb2.PERMISSION_DENIED,
    404: code_pb2.NOT_FOUND,
    405: code_pb2.UNIMPLEMENTED,
    408: code_pb2.DEADLINE_EXCEEDED,
    413: code_pb2.RESOURCE_EXHAUSTED,
    415: code_pb2.INVALID_ARGUMENT,
    429: code_pb2.RESOURCE_EXHAUSTED,
    500: code_pb2.INTERNAL,
    503: code_pb2.UNAVAILABLE,
}


def rpc_code(http_status: int) -> int:
    code: int = _CODES.get(http_status, code_pb2.UNKNOWN)
    return code


def encode(message: Message, *, as_json: bool) -> bytes:
    if as_json:
        return json_format.MessageToJson(message, indent=None).encode()
    return message.SerializeToString()


def encode_status(http_status: int, message: str, *, as_json: bool) -> bytes:
    """A google.rpc.Status, in the request's encoding."""
    status = status_pb2.Status(code=rpc_code(http_status), message=message)
    return encode(status, as_json=as_json)
