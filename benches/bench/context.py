"""What a workload is given: the services, the sizes asked for, and a clean start."""

from dataclasses import dataclass

from .data import Rows
from .services import Services
from .shapes import Shape
from .system import sql


@dataclass(frozen=True)
class Bench:
    services: Services
    rows: int
    rounds: int
    thorough: bool
    peers: bool

    @property
    def slow_rounds(self) -> int:
        return self.rounds if self.thorough else 1

    def fraction(self, divisor: int) -> int:
        return self.rows if self.thorough else self.rows // divisor

    def reset(self, shape: Shape, stored: Rows | None = None) -> None:
        """A new table that holds those rows, vacuumed."""
        fill = ""
        if stored:
            into = f"{shape.table} ({', '.join(shape.names)})"
            fill = f"\\copy {into} from '{stored.binary()}' (format binary)\nvacuum (freeze, analyze) {shape.table};"
        sql(f"{shape.create()}\n{fill}")
        self.settle()

    def settle(self) -> None:
        """Does the last run's housekeeping now, so that the next contender does not pay for it."""
        self.services.command("purge")
        sql("""truncate longshore.journal; vacuum longshore.staging, longshore.staging_cache, longshore.prescans;
            checkpoint;""")
