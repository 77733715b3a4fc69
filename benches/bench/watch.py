"""A command's time, and the memory that it costs each process."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from .context import Bench
from .machine import peak_mib
from .results import duration
from .services import ROLES, Client

# What each of the figures is.
WATCHED = ["Time", *(f"Peak memory: {name}" for name in (*ROLES, "client"))]


def watched(bench: Bench, begin: Callable[[], Client], end: Callable[[Client], Any]) -> tuple[Any, list[str]]:
    """Runs a command on new processes. Returns what `end` does, and a column of figures."""
    services, client_peak = bench.services, 0.0
    for role in ROLES:
        services.stop(role)
        services.start(role, role)
    with ThreadPoolExecutor() as pool:
        started, client = time.perf_counter(), begin()
        ending = pool.submit(end, client)
        while not ending.done():
            client_peak = max(client_peak, peak_mib(client.pid))
            time.sleep(0.05)
    seconds = time.perf_counter() - started
    peaks = [*(peak_mib(services.processes[role].pid) for role in ROLES), client_peak]
    return ending.result(), [duration(seconds), *(f"{peak:.0f} MiB" for peak in peaks)]
