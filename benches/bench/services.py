"""Longshore's three roles, each a process with default settings, and its client."""

import json
import os
import secrets
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Self
from urllib.request import urlopen

from .system import PATIENCE, expect, free_port, provided, run, scratch

ROLES = ("ingest", "consumer", "coordinator")
Client = subprocess.Popen[bytes]


class Services:
    def __init__(self) -> None:
        token = secrets.token_hex(24)
        scratch("store").mkdir(exist_ok=True)
        self.binary = provided("LONGSHORE")
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.env = {
            **os.environ,
            "LONGSHORE_DATABASE_URL": provided("DATABASE_URL"),
            "LONGSHORE_AMQP_URL": provided("AMQP_URL"),
            "LONGSHORE_STORE_URL": scratch("store").as_uri(),
            "LONGSHORE_ADMIN_TOKEN": token,
            "LONGSHORE_TOKEN": token,
        }

    def __enter__(self) -> Self:
        self.command("migrate")
        try:
            for role in ROLES:
                self.start(role, role)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for name in list(self.processes):
            self.stop(name)

    def log(self, name: str) -> Path:
        return scratch(f"{name}.log")

    def start(self, name: str, role: str, **settings: str) -> None:
        address = f"127.0.0.1:{free_port()}"
        if role == "ingest":
            self.env["LONGSHORE_URL"] = f"http://{address}"
        env = self.env | {f"LONGSHORE_{key.upper()}": value for key, value in settings.items()}
        with self.log(name).open("w") as log:
            command = [self.binary, "serve", "--role", role, "--listen", address]
            process = self.processes[name] = subprocess.Popen(command, env=env, stdout=log, stderr=log)
        deadline = time.monotonic() + 60
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), urlopen(f"http://{address}/readyz", timeout=5):
                return
            time.sleep(0.05)
        raise RuntimeError(f"{name} did not become ready: {self.log(name).read_text()[-2000:]}")

    def stop(self, name: str) -> None:
        process = self.processes.pop(name)
        process.terminate()
        process.wait()

    def command(self, *arguments: str | Path) -> str:
        return run(self.binary, *arguments, env=self.env)

    def begin(self, *arguments: str) -> Client:
        return subprocess.Popen([self.binary, *arguments], env=self.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def begin_import(self, path: Path, *flags: str) -> Client:
        return self.begin("import", str(path), "--json", *flags)

    def load(self, path: Path, *flags: str, **counts: int) -> Any:
        return outcome(self.begin_import(path, *flags), **counts)


def outcome(client: Client, **counts: int) -> Any:
    """Waits for `longshore import` or `undo`, and returns the import if it completed with those counts."""
    output, errors = client.communicate(timeout=PATIENCE)
    if client.returncode not in (0, 3):
        raise RuntimeError(f"longshore exited with {client.returncode}: {(errors + output).decode()}")
    ended = json.loads(output)
    for name, count in ({"rejected": 0} | counts).items():
        expect(f"the import's count of {name}", ended["counts"][name], count)
    return ended
