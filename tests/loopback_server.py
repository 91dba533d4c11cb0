"""An HTTP file server on loopback that imitates the model hub, with scripted faults."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Fault:
    """The behaviour of one response. With no arguments, the response is normal."""

    status: int | None = None
    headers: dict[str, str] = field(default_factory=dict)
    disconnect_after: int | None = None  # body bytes
    stall: bool = False  # after `disconnect_after` bytes, keep the connection open until the server closes
    ignore_range: bool = False
    corrupt: bool = False


class LoopbackServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _RequestHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}  # URL path to local path
        self.faults = []  # each request for a file consumes the first
        self.offsets = []  # the requested offset of each request for a file
        self.closed = Event()

    def __enter__(self):
        Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed.set()
        self.shutdown()
        self.server_close()


class _RequestHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        """Suppress the access log."""

    def do_CONNECT(self):
        self._send_headers(407, {"Content-Length": 0})

    def do_GET(self):
        if self.path in self.server.files:
            # As the hub does for a file in Xet storage: advertise the hash, and redirect to a plain download.
            self._send_headers(
                302, {"Location": f"/cdn{self.path}", "X-Xet-Hash": "0" * 64, "Content-Length": 0}
            )
        elif path := self.server.files.get(self.path.removeprefix("/cdn")):
            with suppress(ConnectionError):  # the client may exit during a transfer
                self._send_file(path, self.server.faults.pop(0) if self.server.faults else Fault())
        else:
            self._send_headers(404, {"Content-Length": 0})

    def _send_headers(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _send_file(self, path, fault):
        match = re.fullmatch(r"bytes=(\d+)-", self.headers.get("Range", ""))
        offset = int(match[1]) if match else 0
        self.server.offsets.append(offset)
        size = path.stat().st_size
        if fault.status or offset >= size:
            self._send_headers(fault.status or 416, fault.headers | {"Content-Length": 0})
            return
        if fault.ignore_range:
            offset = 0
        headers = {"Content-Length": size - offset}
        if offset:
            headers["Content-Range"] = f"bytes {offset}-{size - 1}/{size}"
        self._send_headers(206 if offset else 200, headers)
        remaining_bytes = size if fault.disconnect_after is None else fault.disconnect_after
        with path.open("rb") as file:
            file.seek(offset)
            while chunk := file.read(min(CHUNK_BYTES, remaining_bytes)):
                self.wfile.write(bytes(len(chunk)) if fault.corrupt else chunk)
                remaining_bytes -= len(chunk)
        if fault.stall:
            self.server.closed.wait()
