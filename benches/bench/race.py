"""Timing contenders in turn."""

import time
from collections.abc import Callable, Mapping

Action = Callable[[], object]


def timed(action: Action) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def take_turns(
    contenders: Mapping[str, tuple[Action, int]], reset: Action, verify: Callable[[str], object]
) -> dict[str, list[float]]:
    """Runs each contender for its number of rounds. A time counts only once `verify` has passed the table."""
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for turn in range(max(rounds for _, rounds in contenders.values())):
        for name, (action, rounds) in contenders.items():
            if turn < rounds:
                reset()
                try:
                    taken = timed(action)
                    verify(name)
                except RuntimeError as error:
                    raise RuntimeError(f"{name}: {error}") from error
                seconds[name].append(taken)
    return seconds
