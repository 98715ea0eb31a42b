"""A stand-in for OpenAI's API on 127.0.0.1. It asks for a tool, fails once, and then answers."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from time import time
from typing import Any
from uuid import uuid4


def _completion(model: str, message: dict[str, Any], tokens_in: int, tokens_out: int) -> dict[str, Any]:
    finish = "tool_calls" if "tool_calls" in message else "stop"
    return {
        "id": f"chatcmpl-{uuid4().hex}",
        "object": "chat.completion",
        "created": int(time()),
        "model": model,
        "choices": [{"index": 0, "finish_reason": finish, "message": {"role": "assistant", **message}}],
        "usage": {
            "prompt_tokens": tokens_in,
            "completion_tokens": tokens_out,
            "total_tokens": tokens_in + tokens_out,
        },
    }


def _respond(model: str, last_message: dict[str, Any]) -> tuple[int, dict[str, Any]]:
    if last_message["role"] != "tool":
        function = {"name": "get_order", "arguments": '{"order_id": "A-1042"}'}
        call = {"id": "call_1", "type": "function", "function": function}
        return 200, _completion(model, {"tool_calls": [call]}, 1000, 20)
    if model == "gpt-4o":
        return 503, {"error": {"message": "The model is overloaded."}}
    order = json.loads(last_message["content"])
    text = f"Your order has {order['status']} and arrives in {order['city']} on {order['arrives']}."
    return 200, _completion(model, {"content": text}, 1200, 50)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, response = _respond(request["model"], request["messages"][-1])
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(response).encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Keeps the example's output to the conversation."""


@contextmanager
def scripted_model() -> Iterator[str]:
    """Yields the base URL."""
    with HTTPServer(("127.0.0.1", 0), _Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
