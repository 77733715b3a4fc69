"""The hardware and versions, and what processes use of them."""

import os
import platform
import re
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import psutil

from .system import provided, run, scratch, sql


def first(pattern: str, text: str) -> str:
    found = re.search(pattern, text)
    return found[1] if found else "(unknown)"


def describe(peers: bool) -> list[str]:
    processor = first(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = psutil.virtual_memory().total / 2**30
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    setting = [
        f"{len(os.sched_getaffinity(0))} cores of {processor} and {memory:.0f} GiB, under {system}",
        run(provided("LONGSHORE"), "--version").capitalize(),
        "PostgreSQL " + sql("show server_version").split()[0],
        "RabbitMQ " + first(r"RabbitMQ (\d[\d.]+)", scratch("rabbitmq.log").read_text()),
    ]
    if peers:
        setting.append(f"dlt {version('dlt')} with pyarrow {version('pyarrow')}")
        setting.append(f"ADBC {version('adbc-driver-postgresql')}")
        setting.append("pgloader " + first(r'"(.*)"', run("pgloader", "--version")))
    return setting


def cpu_seconds(pid: int) -> float:
    """Of a process and its descendants, including those that have ended."""
    root, total = psutil.Process(pid), 0.0
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            used = process.cpu_times()
            total += used.user + used.system + used.children_user + used.children_system
    return total


def peak_mib(pid: int) -> float:
    """The most memory that a process has held, or 0 if it has ended."""
    with suppress(FileNotFoundError, ProcessLookupError):
        if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            return int(found[1]) / 1024
    return 0
