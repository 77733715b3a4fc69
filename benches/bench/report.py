"""Results as Markdown."""

from collections.abc import Sequence
from pathlib import Path

from . import chart
from .results import Figure, Race, Result, Table, duration

BEGIN, END = "<!-- BEGIN figures: written by `benches/run --publish` -->", "<!-- END figures -->"
CHART = "performance.svg"


def grid(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def race_rows(race: Race) -> list[list[str]]:
    return [
        [
            f"**{race.title}**, {race.size}" if place == 0 else "",
            name,
            duration(race.median(name)),
            "baseline" if name == race.baseline else f"{race.ratio(name):.2f}",
            f"{len(times)} ({duration(min(times))} to {duration(max(times))})" if len(times) > 1 else "1",
        ]
        for place, (name, times) in enumerate(race.seconds.items())
    ]


def tables(figures: Sequence[Figure]) -> str:
    rows = [row for figure in figures if isinstance(figure, Race) for row in race_rows(figure)]
    parts = [grid(["Workload", "Contender", "Median", "Ratio", "Rounds"], rows)] if rows else []
    parts += [f"### {f.title}\n\n{f.note}\n\n{grid(f.header, f.rows)}" for f in figures if isinstance(f, Table)]
    return "\n\n".join(parts)


def render(results: list[Result], folder: Path) -> str:
    """Draws the chart into the folder, and returns the Markdown that shows it."""
    figures = [figure for result in results for figure in result.figures]
    setting = dict.fromkeys(item for result in results for item in result.setting)
    parts = [f"Measured on {'; '.join(setting)}."]
    if races := [figure for figure in figures if isinstance(figure, Race)]:
        (folder / CHART).write_text(chart.draw(races))
        parts.append(f"![Each contender's time against the baseline's, as in the table below]({CHART})")
    return "\n\n".join([*parts, tables(figures)])


def write(results: list[Result], folder: Path) -> None:
    (folder / "report.md").write_text(render(results, folder) + "\n")


def publish(results: list[Result], page: Path) -> None:
    before, _, rest = page.read_text().partition(BEGIN)
    _, end, after = rest.partition(END)
    if not end:
        raise SystemExit(f"error: {page} needs the lines {BEGIN} and {END}")
    page.write_text(f"{before}{BEGIN}\n\n{render(results, page.parent)}\n\n{END}{after}")
