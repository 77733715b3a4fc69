"""A workload's figures, and their file."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import median


@dataclass(frozen=True)
class Race:
    title: str
    size: str
    baseline: str
    seconds: dict[str, list[float]]

    def median(self, contender: str) -> float:
        return median(self.seconds[contender])

    def ratio(self, contender: str) -> float:
        return self.median(contender) / self.median(self.baseline)


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    header: list[str]
    rows: list[list[str]]


Figure = Race | Table


@dataclass(frozen=True)
class Result:
    # The hardware and the versions.
    setting: list[str]
    figures: list[Figure]


def save(path: Path, result: Result) -> None:
    path.write_text(json.dumps(asdict(result), indent=1) + "\n")


def load(path: Path) -> Result:
    saved = json.loads(path.read_text())
    return Result(saved["setting"], [Race(**f) if "seconds" in f else Table(**f) for f in saved["figures"]])


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.{1 if seconds < 0.1 else 0}f} ms"
