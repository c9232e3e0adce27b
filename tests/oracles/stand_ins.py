"""Servers on loopback, and a way to run Swathe with nothing of this machine's environment."""

import os
import re
import shutil
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from conftest import BINARY, ROOT

FRONT_ENDS = pytest.mark.parametrize(
    "front_end", [[BINARY], [shutil.which("node"), ROOT / "node/bin/swathe.js"]], ids=["command", "node"]
)


def run(front_end, home, *words, **variables):
    """The exit status, and all that was printed. `home` is also the working directory."""
    env = {"HOME": home, "PATH": os.environ["PATH"], "SWATHE_OFFLINE": "1", "SWATHE_SIDECARS": "off", **variables}
    done = subprocess.run([*front_end, *words], cwd=home, env=env, capture_output=True, text=True, check=False)
    return done.returncode, done.stdout + done.stderr


def heights(front_end, home, *words, **variables):
    """The z of each point in the sources."""
    status, said = run(front_end, home, "convert", *words, "-o", "z.csv", "--overwrite", **variables)
    assert status == 0, said
    return [float(line.split(",")[2]) for line in (home / "z.csv").read_text().splitlines()[1:]]


def mirror(home, addresses):
    (home / ".swathe").mkdir(exist_ok=True)
    lines = "".join(f"  {real}: {local}\n" for real, local in addresses.items())
    (home / ".swathe/mirrors.yaml").write_text(f"swathe: 1\nmirrors:\n{lines}")


def part_of(request, content):
    """The reply of a file server that honours `Range`."""
    wanted = re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("range", ""))
    if not wanted:
        return 200, [("ETag", '"1"')], content
    start, end = int(wanted[1]), min(int(wanted[2] or len(content)) + 1, len(content))
    return 206, [("ETag", '"1"'), ("Content-Range", f"bytes {start}-{end - 1}/{len(content)}")], content[start:end]


@contextmanager
def serving(answer, host="127.0.0.1"):
    """A server whose `answer(request)` gives a status, headers and a body. Its `log` has each request's headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.log.append(self.headers)
            status, headers, body = answer(self)
            self.send_response(status)
            for name, value in [*headers, ("Content-Length", len(body))]:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def do_POST(self):
            self.do_GET()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.log = f"http://{host}:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
