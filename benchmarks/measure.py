"""Timing tools, and the lines that a benchmark reports."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple


class Line(NamedTuple):
    work: str
    ours: str
    plain: str = ""
    ratio: str = ""
    target: str = ""


def compare(work: str, ours: float, plain: float, target: str = "") -> Line:
    # Where there is a target, a near miss must not be rounded up to it.
    ratio = f"{plain / ours:.{2 if target or plain < ours else 1}f}x"
    return Line(work, f"{ours:.2f} s", f"{plain:.2f} s", ratio, target)


def seconds(work: Callable[..., Any], *arguments: Any, **options: Any) -> float:
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


@contextmanager
def empty_cache() -> Iterator[Path]:
    """A scratch folder, which is also the cache while the block lasts."""
    before = os.environ.get("RUMOR_KERAS_CACHE", "")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["RUMOR_KERAS_CACHE"] = scratch
        try:
            yield Path(scratch)
        finally:
            os.environ["RUMOR_KERAS_CACHE"] = before


class Finished(NamedTuple):
    seconds: float
    peak_gb: float  # of the largest process
    cpu_seconds: float

    def __str__(self) -> str:
        return f"{self.seconds:.{1 + (self.seconds < 2)}f} s, {self.peak_gb:.2f} GB"


# A process's peak counts that of its parent at the fork, so a small one starts it.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, used.ru_maxrss, used.ru_utime + used.ru_stime)
"""


def command(*arguments: object) -> Finished:
    """Time `rumor-keras` in a new process."""
    return program(sys.executable, "-m", "rumor_keras", *arguments)


def program(*arguments: object) -> Finished:
    words = [sys.executable, "-c", _LAUNCHER, *map(str, arguments)]
    done = subprocess.run(words, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise RuntimeError(done.stderr[-2000:])
    took, peak, cpu = map(float, done.stdout.split())
    return Finished(took, peak * (1 if sys.platform == "darwin" else 1024) / 1e9, cpu)
