"""A loopback proxy that makes the database seem far away. It delays bytes without limiting their rate."""

import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from threading import Thread
from urllib.parse import urlsplit


def relay(source: socket.socket, sink: socket.socket, delay: float) -> None:
    under_way: SimpleQueue[tuple[float, bytes]] = SimpleQueue()

    def receive() -> None:
        with suppress(OSError):
            while data := source.recv(1 << 18):
                under_way.put((time.monotonic() + delay, data))
        under_way.put((0, b""))

    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    Thread(target=receive, daemon=True).start()
    with suppress(OSError):
        for due, data in iter(under_way.get, (0, b"")):
            if (early := due - time.monotonic()) > 0:
                time.sleep(early)
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


@contextmanager
def delayed(url: str, round_trip: float) -> Iterator[str]:
    """Yields a URL for the same local server that adds so many seconds to each round trip."""
    port = urlsplit(url).port

    def accept(listener: socket.socket) -> None:
        with suppress(OSError):
            while True:
                near, far = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                for source, sink in ((near, far), (far, near)):
                    Thread(target=relay, args=(source, sink, round_trip / 2), daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        Thread(target=accept, args=(listener,), daemon=True).start()
        try:
            yield url.replace(f":{port}/", f":{listener.getsockname()[1]}/")
        finally:
            listener.shutdown(socket.SHUT_RDWR)
