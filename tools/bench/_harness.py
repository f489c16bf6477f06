"""Timing and reporting shared by the benchmarks."""

import gc
import json
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tools.dev import PEER_VENV, ROOT, python_in

CORPUS = ROOT.parent / "shared" / "corpus"


@dataclass(frozen=True)
class Row:
    """One line of the report. `met` is None for a figure that has no target."""

    work: str
    result: str
    met: bool | None = None

    def __str__(self) -> str:
        mark = {True: "met   ", False: "MISSED", None: "      "}[self.met]
        return f"{mark} {self.work}: {self.result}"


def show(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("us", 1e-6)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def race(
    *works: Callable[[], object], rounds: int = 15, calls: int = 1, collects: bool = True
) -> list[float]:
    """Return the median seconds per call of each work.

    After one warm-up the works take turns, so that a busy moment costs all of them alike.
    """
    samples: list[list[float]] = [[] for _ in works]
    for work in works:
        work()
    if collects:
        gc.collect()
    for _ in range(rounds):
        for work, times in zip(works, samples, strict=True):
            start = time.perf_counter()
            for _ in range(calls):
                work()
            times.append((time.perf_counter() - start) / calls)
    return [statistics.median(times) for times in samples]


def at_most(work: str, ours: float, peer: str, theirs: float, limit: float) -> Row:
    """Report a time that may be at most `limit` times the peer's."""
    ratio = ours / theirs
    result = f"{show(ours)}, {ratio:.2f}x the time of {peer} ({show(theirs)}); at most {limit:g}x"
    return Row(work, result, ratio <= limit)


def faster(work: str, ours: float, peer: str, theirs: float, factor: float) -> Row:
    """Report a time that must beat the peer's by `factor`."""
    ratio = theirs / ours
    result = f"{show(ours)}, {ratio:.1f}x faster than {peer} ({show(theirs)}); at least {factor:g}x"
    return Row(work, result, ratio >= factor)


def run_peer(script: str, *arguments: str) -> Any:
    """Run `peers/<script>` in the peers' environment and return its last line, as JSON."""
    path = ROOT / "tools" / "bench" / "peers" / script
    command = [python_in(PEER_VENV), path, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{script} failed:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])
