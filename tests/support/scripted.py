"""An OpenAI-compatible server on loopback that follows a script. It tests the plumbing, and is no LLM."""

import itertools
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ROLES = {
    "Name one": "framework",
    "Write one": "program",
    "This program": "repair",
    "Predict": "estimate",
    "Compare": "judge",
}


def completion(content, finish="stop", usage=None, logprobs=None, **message):
    choice = {
        "message": {"role": "assistant", "content": content, **message},
        "finish_reason": finish,
        "logprobs": logprobs,
    }
    return {"choices": [choice], "usage": usage or {"prompt_tokens": 100, "completion_tokens": 20}}


def error(status, message, code=None, **headers):
    return status, {"error": {"message": message, "code": code}}, headers


def written(source, dependencies=()):
    return json.dumps({"model": source, "dependencies": list(dependencies), "model_explanation": "It guesses."})


def guesser(guess):
    return f"def solve(target):\n    return {guess}\n"


def last_guess(prompt):
    return float(re.findall(r"return ([\d.]+)", prompt)[-1])


class Scripted:
    """Set an attribute named after a role to a function of the request, to change that role's replies.

    It returns the reply's text, a whole body, or (status, body, headers). `first` may answer before any of them.
    """

    def __init__(self, delay=0.0):
        self.requests, self.most_at_once, self._busy = [], 0, []
        counter = itertools.count(1)
        names = itertools.cycle(["Greedy heuristics", "greedy heuristic", "Dynamic Programming (DP)"])
        self.first = lambda request: None
        self.framework = lambda request: json.dumps({"modeling_framework": next(names), "framework_description": "So."})
        self.program = self.repair = lambda request: written(guesser(next(counter) * 37 % 1009 / 1000))
        self.estimate = lambda r: json.dumps({"error": abs(last_guess(r["task"]) - 0.3), "size": last_guess(r["task"])})
        self.judge = lambda request: "A"
        script = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                task = request["messages"][-1]["content"]
                role = next(role for opening, role in ROLES.items() if task.startswith(opening))
                request |= {"role": role, "task": task, "key": self.headers["Authorization"]}
                script.requests.append(request)
                script._busy.append(self)
                script.most_at_once = max(script.most_at_once, len(script._busy))
                time.sleep(delay)
                reply = script.first(request) or getattr(script, role)(request)
                script._busy.remove(self)
                if reply == "hang up":
                    return
                reply = completion(reply) if isinstance(reply, str) else reply
                status, body, headers = reply if isinstance(reply, tuple) else (200, reply, {})
                content = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(content), "retry-after-ms": 1, **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 128

        self._server = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def asked(self, role):
        return [request for request in self.requests if request["role"] == role]
