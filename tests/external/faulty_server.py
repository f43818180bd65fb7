"""The example's server, with a second model that returns its input and has the fault that its config names."""
import json
import threading
from collections import Counter

from server import Handler, serve

calls = Counter()
pair = threading.Barrier(2)
CONFIG = {"level": 2, "step": 0.5, "whole": 3.0, "on": True, "id": "007", "none": None,
          "code": "12", "word": "true", "deep": {"A": ["x", -1]}}
REPLIES = {
    "error": (500, '{"error": {"type": "InvalidOutput", "message": "the mesh is torn"}}'),
    "text": (500, "Server got itself in trouble"),
    "busy": (503, "later"),
    "nan": (200, '{"output": [[nan, 1, 2]]}'),
    "hole": (200, '{"output": [[null, 1, 2]]}'),
    "short": (200, '{"output": [[1, 2]]}'),
    "moved": (307, ""),
}


class Faulty(Handler):
    served = 0  # on this connection

    def do_GET(self):
        version = 2.0 if self.path == "/next/Info" else 1.0
        self.reply(200, json.dumps({"protocolVersion": version, "models": ["forward", "echo"]}))

    def answer(self, request):
        if request["name"] == "forward":
            super().answer(request)
        elif self.path == "/InputSizes":
            self.reply(200, '{"inputSizes": [1, 2]}')
        elif self.path == "/OutputSizes":
            self.reply(200, '{"outputSizes": [1, 2]}')
        elif self.path == "/Evaluate":
            self.evaluate(request["input"], request["config"])
        else:
            self.reply(404, "not found")

    def evaluate(self, vectors, config):
        assert [len(vector) for vector in vectors] == [1, 2]
        assert all(isinstance(value, float) for value in sum(vectors, []))
        fault = config.pop("fault", None)
        calls[fault] += 1
        self.served += 1
        if fault == "count":
            vectors[0] = [self.served]
        elif fault == "config":
            vectors[0] = [int(repr(config) == repr(CONFIG))]
        elif fault == "pair":
            pair.wait(30)
        elif fault == "hang":
            threading.Event().wait()
        elif fault == "flood":
            return self.reply(200, " " * (65 << 20))
        elif fault == "flaky" and calls[fault] <= 2:
            self.close_connection = True
            return None
        elif fault == "flaky" and calls[fault] == 3:
            fault = "busy"
        return self.reply(*REPLIES.get(fault, (200, json.dumps({"output": vectors}))))


serve(Faulty)
