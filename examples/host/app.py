"""A tiny application that lets its customer import subscribers. See docs/embedding.md.

It needs LONGSHORE_URL, a client's LONGSHORE_TOKEN, and WEBHOOK_SECRET. PORT is 8000 unless it is set.
"""

import json
import os
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import Request, urlopen

from standardwebhooks import Webhook, WebhookVerificationError

LONGSHORE = os.environ["LONGSHORE_URL"]
# A real application takes this from its session, and never from the browser.
ACCOUNT = "acme"

PAGE = """<!doctype html>
<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,"><title>Subscribers</title>
<body style="max-width: 60rem; margin: auto; font-family: sans-serif; accent-color: rebeccapurple">
<h1>Import your subscribers</h1>
<p id="status"></p>
<script src="{longshore}/embed.js"></script>
<longshore-import url="{url}"></longshore-import>
<script>
  const status = document.getElementById("status");
  addEventListener("longshore-progress", ({{detail}}) => status.textContent = `${{detail.progress.committed}} done`);
  addEventListener("longshore-result", ({{detail}}) => status.textContent = `${{detail.counts.inserted}} new`);
</script>
"""


def make_ticket() -> str:
    asked = {"target": "subscribers", "params": {"account": ACCOUNT}, "meta": {"job": "job-1"}, "max_bytes": 50 << 20}
    headers = {"Authorization": f"Bearer {os.environ['LONGSHORE_TOKEN']}"}
    with urlopen(Request(f"{LONGSHORE}/v1/tickets", json.dumps(asked).encode(), headers), timeout=10) as answer:
        return str(json.load(answer)["url"])


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.answer(200, PAGE.format(longshore=escape(LONGSHORE), url=escape(make_ticket())))

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        try:
            ended = Webhook(os.environ["WEBHOOK_SECRET"]).verify(body, dict(self.headers))["data"]
        except WebhookVerificationError:
            self.answer(401, "")
            return
        # An event may come twice: a real application notes its webhook-id in the transaction that acts on it.
        if ended["kind"] == "import":
            print(f"{ended['meta'].get('job')} {ended['status']}: {ended['counts']['inserted']} new", flush=True)
        self.answer(200, "")

    def answer(self, status: int, page: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(page.encode())


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", "8000"))), Handler).serve_forever()
