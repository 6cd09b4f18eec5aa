"""A loopback server that speaks enough of OpenAI's and Gemini's APIs for their real SDKs."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.writer import write

_OBJECT = ("properties", "propertyOrdering")


@dataclass
class Call:
    body: dict
    headers: dict
    schema: dict | None
    text: str
    at: float
    may_decline: bool = False

    def __post_init__(self):
        """Scripted models know a step by its own fields, so `not_here` is set apart."""
        if self.schema and "not_here" in (fields := self.schema.get("properties", {})):
            own = {name: part for name, part in fields.items() if name != "not_here"}
            self.schema = self.schema | {"properties": own, "required": list(own)}
            self.may_decline = True


@dataclass
class Outcome:
    """What the server does with one call. With no fields set it answers well."""

    text: str | None = None
    finish: str = "complete"
    status: int = 200
    error: dict | None = None
    headers: dict = field(default_factory=dict)
    wait: float = 0.0
    usage: tuple[int, int] = (100, 20)


def rate_limited(provider, seconds):
    if provider == "openai":
        error = {"message": "Rate limit reached", "code": "rate_limit_exceeded"}
        return Outcome(status=429, error=error, headers={"Retry-After": str(seconds)})
    details = [{"@type": "google.rpc.RetryInfo", "retryDelay": f"{seconds}s"}]
    return Outcome(status=429, error={"code": 429, "message": "Slow down", "details": details})


def out_of_quota(provider):
    if provider == "openai":
        return Outcome(status=429, error={"message": "No credit", "type": "insufficient_quota"})
    details = [{"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]}]
    return Outcome(status=429, error={"code": 429, "message": "No credit", "details": details})


def refused_with(status, message):
    return Outcome(status=status, error={"code": status, "message": message})


class Service(ThreadingHTTPServer):
    """Calls take their outcome from `script` in turn, and then from `default`."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.calls, self.script, self.uploads = [], [], []
        self.default = lambda call: Outcome()
        self.polls_until_active, self.polls, self.upload_ends_as = 1, 0, "ACTIVE"
        self.files_expired = False
        self.in_flight = self.most_in_flight = 0
        self.lock, self.closing = threading.Lock(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send(self, status, body, headers=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in ({"Content-Type": "application/json"} | (headers or {})).items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

    def file(self, name, state):
        return {"name": name, "uri": f"{self.server.url}/v1beta/{name}", "state": state}

    def do_GET(self):
        server = self.server
        if server.files_expired:
            server.files_expired = False
            return self.send(403, {"error": {"code": 403, "message": "No such file"}})
        server.polls += 1
        state = server.upload_ends_as if server.polls >= server.polls_until_active else "PROCESSING"
        return self.send(200, self.file(self.path.removeprefix("/v1beta/"), state))

    def do_DELETE(self):
        self.send(200, {})

    def do_POST(self):
        data = self.rfile.read(length := int(self.headers.get("Content-Length", 0)))
        if len(data) < length:  # its sender was killed
            return None
        if self.path.startswith("/upload/"):
            return self.send(200, {}, {"X-Goog-Upload-URL": f"{self.server.url}/bytes"})
        if self.path == "/bytes":
            self.server.uploads.append(data)
            file = self.file(f"files/f{len(self.server.uploads)}", "PROCESSING")
            return self.send(200, {"file": file}, {"X-Goog-Upload-Status": "final"})
        return self.generate(json.loads(data))

    def generate(self, body):
        return self.send(*self.answer(body))

    def answer(self, body):
        """The status, body and headers."""
        server, openai = self.server, "messages" in body
        if openai:
            schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
            turns = [m["content"] for m in body["messages"]]
            texts = [t if isinstance(t, str) else t[-1]["text"] for t in turns]
        else:
            config = body["generationConfig"]
            schema = config.get("responseJsonSchema") or from_openapi(config.get("responseSchema"))
            texts = [turn["parts"][-1]["text"] for turn in body["contents"]]
        headers = {name.lower(): value for name, value in self.headers.items()}
        call = Call(body, headers, schema, "\n".join(texts), time.monotonic())
        with server.lock:
            server.calls.append(call)
            outcome = server.script.pop(0) if server.script else server.default(call)
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        server.closing.wait(outcome.wait)
        with server.lock:
            server.in_flight -= 1
        if outcome.error:
            return outcome.status, {"error": outcome.error}, outcome.headers
        text = outcome.text
        if text is None:  # asked for free text, it picks the first option whatever that is
            text = json.dumps(write(call.schema, call.text)) if schema else "Answer: A"
        return 200, (chat_reply if openai else gemini_reply)(text, outcome), {}


def chat_reply(text, outcome):
    message = {"refusal": text} if outcome.finish == "refused" else {"content": text}
    finish = "length" if outcome.finish == "truncated" else "stop"
    return {
        "model": "scripted",
        "choices": [{"index": 0, "finish_reason": finish, "message": message}],
        "usage": {
            "prompt_tokens": outcome.usage[0],
            "completion_tokens": outcome.usage[1],
            "total_tokens": sum(outcome.usage),
        },
    }


def from_openapi(node):
    """Gemini's `responseSchema` as a JSON schema. It has only these fields."""
    if node is None:
        return None
    same = {"description", "required", "enum", "minItems", "maxItems", "minimum", "maximum"}
    assert node.keys() <= same | {"type", "nullable", "anyOf", "items", *_OBJECT}, node
    schema = {key: node[key] for key in same & node.keys()}
    if "anyOf" in node:
        schema["anyOf"] = [from_openapi(choice) for choice in node["anyOf"]]
    else:
        assert node["type"].isupper() and (node["type"] == "STRING" or "enum" not in node), node
        schema["type"] = node["type"].lower()
    if "items" in node:
        schema["items"] = from_openapi(node["items"])
    if fields := node.get("properties"):
        order = node.get("propertyOrdering") or sorted(fields)
        schema["properties"] = {name: from_openapi(fields[name]) for name in order}
        schema["additionalProperties"] = False
    return {"anyOf": [schema, {"type": "null"}]} if node.get("nullable") else schema


def gemini_reply(text, outcome):
    thoughts = outcome.usage[1] // 2
    usage = {
        "promptTokenCount": outcome.usage[0],
        "candidatesTokenCount": outcome.usage[1] - thoughts,
        "thoughtsTokenCount": thoughts,
    }
    if outcome.finish == "refused":
        return {"promptFeedback": {"blockReason": "SAFETY"}, "usageMetadata": usage}
    finish = "MAX_TOKENS" if outcome.finish == "truncated" else "STOP"
    content = {"role": "model", "parts": [{"text": text}]}
    return {"candidates": [{"content": content, "finishReason": finish}], "usageMetadata": usage}
