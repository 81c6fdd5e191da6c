"""A hub on loopback that stores large files as Xet does, and fails on demand."""

import hashlib
import http.server
import json
import re
import threading
from contextlib import contextmanager, suppress

from transcriber.models import store
from transcriber.models.catalogue import PinnedFile

CONTENT, REVISION = b"weights" * 50_000, "a" * 40
PINNED = PinnedFile("m.onnx", "x/y", REVISION, hashlib.sha256(CONTENT).hexdigest(), 1, "")


def fetch(model=PINNED):
    return store.pinned_file(model, None).read_bytes()


def xet_hash(content):
    return hashlib.sha3_256(content).hexdigest()


class Hub(http.server.ThreadingHTTPServer):
    """`faults` maps a part of a path to what answers its next requests in the hub's place."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = self.storage = f"http://127.0.0.1:{self.server_port}"
        self.files, self.tamper, self.faults = {"m.onnx": CONTENT}, bytes, {}
        self.requests, self.starts, self.page_size = [], [], 1000

    def downloads(self):
        return [path for path in self.requests if "resolve" in path]


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path.split("?")[0])
        faults = (next(f, None) for part, f in self.server.faults.items() if part in self.path)
        with suppress(ConnectionError):  # the client may have given up
            (next(faults, None) or Handler.answer)(self)

    def answer(self, **damage):
        server, (path, _, query) = self.server, self.path.partition("?")
        if "/tree/" in path:
            first = int(query.partition("cursor=")[2] or 0)
            end, entries = first + server.page_size, [self.entry(*f) for f in server.files.items()]
            more = {"Link": f'<{server.address}{path}?cursor={end}>; rel="next"'}
            page = json.dumps(entries[first:end]).encode()
            return self.reply(page, 200, more if entries[end:] else {}, **damage)
        if path.startswith("/api/"):
            return self.reply(json.dumps({"id": "x/y", "sha": REVISION}).encode(), **damage)
        if path.startswith("/xet/"):
            content = next(c for c in server.files.values() if path.endswith(xet_hash(c)))
            start = int(re.search(r"\d+", self.headers.get("Range", "0"))[0])
            server.starts.append(start)
            return self.reply(server.tamper(content)[start:], 206 if start else 200, **damage)
        blob = xet_hash(server.files[path.split("/", 5)[-1]])
        return self.reply(b"", 302, {"Location": f"{server.storage}/xet/{blob}", "ETag": blob})

    def entry(self, name, content):
        size, sha1, sha256 = len(content), hashlib.sha1(content), hashlib.sha256(content)
        file = {"type": "file", "path": name, "size": size, "oid": sha1.hexdigest()}
        large = {"lfs": {"size": size, "oid": sha256.hexdigest(), "pointerSize": 1}}
        return file if name.endswith(".json") else file | large | {"xetHash": xet_hash(content)}

    def reply(self, content, status=200, headers=None, sent=None, has_length=True):
        self.send_response(status)
        length = {"Content-Length": len(content)} if has_length else {}
        for name, value in ((headers or {}) | length).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content[:sent])

    def log_message(self, *_):
        pass


@contextmanager
def serving(server):
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
