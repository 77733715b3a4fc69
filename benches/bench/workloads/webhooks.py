"""How soon a receiver hears of small imports, beside one that hangs and through a kill."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socket import create_server
from statistics import median, quantiles
from urllib.request import Request, urlopen

from ..context import Bench
from ..results import Table, duration
from ..shapes import SMALL
from ..system import PATIENCE, expect
from .small import HUNDRED

IMPORTS = 1000


@contextmanager
def receiver(delays: dict[str, float]) -> Iterator[str]:
    """Notes how long after its end it first heard of each import."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            ended = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["data"]
            delays.setdefault(ended["id"], time.time() - datetime.fromisoformat(ended["finished_at"]).timestamp())
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def measure(bench: Bench) -> Iterator[Table]:
    services, file = bench.services, HUNDRED.csv().read_bytes()
    delays: dict[str, float] = {}
    made: list[str] = []
    bench.reset(SMALL)

    def call(path: str, body: bytes | None = None) -> str:
        headers = {"Authorization": f"Bearer {services.env['LONGSHORE_TOKEN']}"}
        with urlopen(Request(f"{services.env['LONGSHORE_URL']}/v1/{path}", body, headers), timeout=70) as answer:
            return str(json.load(answer)["id"])

    with receiver(delays) as url, create_server(("127.0.0.1", 0)) as hanging:
        services.command("webhook", "put", "hanging", f"http://127.0.0.1:{hanging.getsockname()[1]}")
        services.command("webhook", "put", "quick", url)
        for number in range(IMPORTS):
            made.append(call(f"imports?table={SMALL.table}", file))
            call(f"imports/{made[-1]}?wait=60")
            if number == IMPORTS // 2:
                services.processes["coordinator"].kill()
                services.stop("coordinator")
                services.start("coordinator", "coordinator")
        deadline = time.monotonic() + PATIENCE
        while len(delays) < IMPORTS and time.monotonic() < deadline:
            time.sleep(0.1)
        for name in ("hanging", "quick"):
            services.command("webhook", "delete", name)
    expect("the imports heard of", sorted(delays), sorted(made))
    seconds = list(delays.values())
    yield Table(
        "Webhooks",
        f"From the end of each of {IMPORTS:,} small imports to its event's arrival, while another receiver hangs. "
        "The coordinator is killed half way, and every event must arrive.",
        ["Median", "99th percentile", "Longest"],
        [[duration(median(seconds)), duration(quantiles(seconds, n=100)[-1]), duration(max(seconds))]],
    )
