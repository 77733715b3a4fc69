"""The command line: runs the workloads chosen, saves each as it ends, and reports."""

import argparse
import signal
import subprocess
import sys
import time
from pathlib import Path

from . import machine, report, results
from .context import Bench
from .services import Services
from .workloads import WORKLOADS

ROOT = Path(__file__).resolve().parents[2]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benches/run", allow_abbrev=False, description="Longshore's benchmark.")
    add = parser.add_argument
    add("--rows", type=int, default=1_000_000, help="N, the records in a file (default: %(default)s)")
    add("--rounds", type=int, default=3, help="turns for each contender (default: %(default)s)")
    add("--only", nargs="+", choices=WORKLOADS, default=list(WORKLOADS), metavar="NAME", help="of: %(choices)s")
    add("--thorough", action="store_true", help="give the peers and the slow workloads every round, and shapes N rows")
    add("--skip-peers", action="store_true", help="leave out dlt, ADBC and pgloader")
    add("--out", type=Path, default=ROOT / "target/bench", help="the folder for results (default: target/bench)")
    add("--report-only", action="store_true", help="measure nothing; report on the results in that folder")
    add("--publish", action="store_true", help="also write the report into docs/performance.md")
    args = parser.parse_args()
    if args.rows < 1000 or args.rows % 1000 or args.rounds < 1:
        parser.error("--rows must be a positive multiple of 1000, and --rounds at least 1")
    return args


def measure(args: argparse.Namespace) -> list[str]:
    """Returns the workloads that failed. They leave no result, not even an earlier one."""
    setting, failed = machine.describe(peers=not args.skip_peers), []
    for name in args.only:
        print(f"==> {name}", flush=True)
        started, path = time.monotonic(), args.out / f"{name}.json"
        path.unlink(missing_ok=True)
        try:
            with Services() as services:
                bench = Bench(services, args.rows, args.rounds, args.thorough, peers=not args.skip_peers)
                figures = list(WORKLOADS[name](bench))
        except (RuntimeError, subprocess.TimeoutExpired) as error:
            print(f"error: {name}: {error}", file=sys.stderr)
            failed.append(name)
            continue
        results.save(path, results.Result(setting, figures))
        print(f"{report.tables(figures)}\n\n({name} took {time.monotonic() - started:.0f} s in all)\n", flush=True)
    return failed


def main() -> None:
    args = arguments()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    args.out.mkdir(parents=True, exist_ok=True)
    failed = [] if args.report_only else measure(args)
    saved = [results.load(path) for name in WORKLOADS if (path := args.out / f"{name}.json").exists()]
    if saved:
        report.write(saved, args.out)
        print(f"The report is {args.out / 'report.md'}")
    if failed:
        sys.exit(f"error: these workloads failed: {' '.join(failed)}")
    if not saved:
        sys.exit(f"error: {args.out} holds no results; run benches/run without --report-only")
    if args.publish:
        report.publish(saved, ROOT / "docs/performance.md")


main()
