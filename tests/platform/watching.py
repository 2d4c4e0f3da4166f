"""A watch in a process of its own, and a server that takes its webhooks."""

import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import command, wait_until


class Receiver:
    """Keeps the events that it answers with a `status` of 200."""

    def __init__(self):
        self.events, self.status, self.tries, receiver = [], 200, 0, self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                event, status = (
                    json.loads(self.rfile.read(int(self.headers["Content-Length"]))),
                    receiver.status,
                )
                receiver.tries += 1
                receiver.events += [event] * (status == 200)
                self.send_response(status)
                self.send_header("Location", "/elsewhere")
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self._server.server_port}/hooks/T0KEN"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class Watch:
    def __init__(self, *arguments):
        self.lines, self.logs = [], []
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.process = process = subprocess.Popen(command(*arguments, "--json"), **pipes)
        parts = (self.lines, map(json.loads, process.stdout)), (self.logs, process.stderr)
        self._readers = [threading.Thread(target=kept.extend, args=[lines]) for kept, lines in parts]
        for reader in self._readers:
            reader.start()

    def next(self, **wanted):
        """The first line from now on that has these values."""
        return self.find(len(self.lines), **wanted)

    def find(self, start=0, **wanted):
        def found():
            assert self.process.poll() is None, "".join(self.logs)
            return next((line for line in self.lines[start:] if wanted.items() <= line.items()), None)

        return wait_until(found, wanted)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(60)
        for reader in self._readers:
            reader.join()
