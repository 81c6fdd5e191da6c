"""A model server on loopback, which acts as Ollama, llama.cpp or LM Studio is documented to."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def minutes(summary="They met.", **lists):
    return {"summary": summary, "decisions": [], "actions": [], "questions": [], **lists}


class LoopbackLLM(ThreadingHTTPServer):
    """`answer` takes the transcript as the model saw it. A token is four bytes, by default."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}/v1"
        self.kind, self.context, self.bytes_per_token = "ollama", 4096, 4
        self.models, self.fault, self.counts_tokens = ["small:latest"], None, True
        self.answer = lambda text: minutes()
        self.read, self.requests, self.closing = [], [], threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send(self, status, content, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((content if isinstance(content, str) else json.dumps(content)).encode())

    def do_GET(self):
        server, name = self.server, next(iter(self.server.models), "")
        server.requests.append(self.path)
        pages = {
            "ollama": {"/api/ps": {"models": [{"name": name, "context_length": server.context}]}},
            "llama.cpp": {"/props": {"default_generation_settings": {"n_ctx": server.context}}},
            "LM Studio": {
                "/api/v0/models": {"data": [{"id": name, "loaded_context_length": server.context}]}
            },
        }.get(server.kind, {}) | {"/v1/models": {"data": [{"id": one} for one in server.models]}}
        page = pages.get(self.path.partition("?")[0])
        self.send(200 if page else 404, page or "not found")

    def do_POST(self):
        server = self.server
        server.requests.append(self.path)
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = body["messages"][0]["content"].encode()
        if len(prompt) > server.context * server.bytes_per_token:
            if server.kind in ("llama.cpp", "LM Studio"):
                error = {"error": {"message": "the request exceeds the available context size"}}
                return self.send(*((400, error) if server.kind == "llama.cpp" else _stream(error)))
            prompt = prompt[-round(server.context // 2 * server.bytes_per_token) :]
        usage = {"prompt_tokens": int(len(prompt) / server.bytes_per_token)}
        content, finish, fault = "O", "length", None
        if "response_format" in body:
            text = re.split("</?transcript>", prompt.decode(errors="ignore"))
            server.schema = body["response_format"]["json_schema"]["schema"]
            server.read += text[1:2]
            answer = server.answer(text[1]) if len(text) == 3 else {"summary": "All of it."}
            content = answer if isinstance(answer, str) else json.dumps(answer)
            finish, fault = "stop", server.fault
        events = [
            *({"choices": [{"delta": {"content": part}}]} for part in (content[:9], content[9:])),
            {"choices": [{"delta": {}, "finish_reason": "length" if fault == "cut" else finish}]},
            *[{"choices": [], "usage": usage}] * server.counts_tokens,
        ]
        match fault:
            case "refusal":
                return self.send(*_stream({"choices": [{"delta": {"refusal": "I cannot."}}]}))
            case "error":
                return self.send(500, {"error": {"message": "out of\x1b[2J memory"}})
            case "redirect":
                return self.send(307, "", Location=f"{server.address}/elsewhere")
            case "stall":
                self.send(*_stream(events[0]))
                return server.closing.wait()
        return self.send(*_stream(*events[: 2 if fault == "drop" else None]))


def _stream(*events):
    return 200, "".join(f"data: {json.dumps(event)}\n\n" for event in events)
