"""The scripted model: an HTTP server on loopback."""

import json
from collections.abc import Iterable, Mapping, Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from . import wire
from .script import Exchange, Json, Reply, Say, Step


class Model(ThreadingHTTPServer):
    """Plays one script for each conversation: the first whose marker is in the conversation's prompt."""

    def __init__(self, scripts: Mapping[str, Sequence[Step]], exchanges: list[Exchange]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scripts = {marker: iter(steps) for marker, steps in scripts.items()}
        self.exchanges = exchanges
        self.failure: Exception | None = None

    def answer(self, request: Json) -> Reply:
        history = wire.history(request)
        prompts = json.dumps([item for item in history if not wire.is_from_model(item)])
        marker = next((marker for marker in self.scripts if marker in prompts), None)
        if marker is None or wire.is_on_the_side(request):
            return Say("{}")
        told = ""
        if earlier := [each for each in self.exchanges if each.script == marker]:
            last = max((index for index, item in enumerate(history) if wire.is_from_model(item)), default=-1)
            earlier[-1].answer = history[last + 1 :]
            told = earlier[-1].text
        reply = self.next_reply(marker, told)
        self.exchanges.append(Exchange(marker, reply))
        return reply

    def next_reply(self, marker: str, told: str) -> Reply:
        try:
            for step in self.scripts[marker]:
                if (reply := step(told) if callable(step) else step) is not None:
                    return reply
        except Exception as failure:  # noqa: BLE001 - raised again once the host has ended
            self.failure = failure
        return Say()


class _Handler(BaseHTTPRequestHandler):
    server: Model

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def send(self, text: str, kind: str = "application/json", status: int = 200) -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def stream(self, events: Iterable[Json]) -> None:
        text = "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)
        self.send(text, "text/event-stream")

    def do_GET(self) -> None:
        self.send("{}", status=404)

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        path = self.path.split("?")[0]
        if path.endswith(("count_tokens", ":countTokens")):
            self.send('{"input_tokens": 10, "totalTokens": 10}')
        elif path.endswith(":generateContent"):
            self.send(json.dumps(wire.gemini(self.server.answer(request))))
        elif path.endswith(":streamGenerateContent"):
            self.send(f"data: {json.dumps(wire.gemini(self.server.answer(request)))}\n\n", "text/event-stream")
        elif path.endswith("/messages"):
            self.stream(wire.anthropic(self.server.answer(request), request["model"]))
        elif path.endswith("/responses"):
            self.stream(wire.openai(self.server.answer(request)))
        else:
            self.send("{}", status=404)
