"""What `benches/run` has set up, and running programs."""

import os
import socket
import subprocess
from collections.abc import Mapping
from pathlib import Path

PATIENCE = 3600


def provided(name: str) -> str:
    return os.environ[f"BENCH_{name}"]


def scratch(name: str) -> Path:
    return Path(provided("SCRATCH"), name)


def run(*command: str | Path, stdin: str = "", env: Mapping[str, str] | None = None) -> str:
    done = subprocess.run(
        command, input=stdin, env={**os.environ, **(env or {})}, capture_output=True, text=True, timeout=PATIENCE
    )
    if done.returncode:
        raise RuntimeError(f"{Path(command[0]).name} exited with {done.returncode}: {done.stderr or done.stdout}")
    return done.stdout.strip()


def sql(script: str) -> str:
    psql = Path(os.environ["PG_BIN"], "psql")
    return run(psql, "-XqAt", "--set=ON_ERROR_STOP=1", "--dbname", provided("DATABASE_URL"), stdin=script)


def export(query: str, path: Path, options: str = "format csv, header") -> Path:
    sql(f"\\o '{path}'\ncopy ({query}) to stdout ({options});")
    return path


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def expect(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise RuntimeError(f"{what} is {found}, and should be {expected}")
