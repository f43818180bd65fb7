"""Serves decay.py by UM-Bridge 1.0, to this machine alone: python3 server.py [PORT]"""
import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from decay import solve


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # keeps connections
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        self.reply(200, json.dumps({"protocolVersion": 1.0, "models": ["forward"]}))

    def do_POST(self) -> None:
        self.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    def answer(self, request: dict[str, Any]) -> None:
        times = request["config"]["times"]
        if self.path == "/InputSizes":
            self.reply(200, json.dumps({"inputSizes": [2]}))
        elif self.path == "/OutputSizes":
            self.reply(200, json.dumps({"outputSizes": [len(times) + 1]}))
        elif self.path == "/Evaluate":
            amount, rate = request["input"][0]
            self.reply(200, json.dumps({"output": [solve(amount, rate, times)]}))
        else:
            self.reply(404, "not found")

    def reply(self, status: int, text: str) -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_request(self, code: object = None, size: object = None) -> None:
        pass


def serve(handler: type[Handler]) -> None:
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 4242), handler)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    serve(Handler)
