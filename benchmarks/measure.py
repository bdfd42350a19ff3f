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
    return Line(work, f"{ours:.2f} s", f"{plain:.2f} s", f"{plain / ours:.1f}x", target)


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


def python(*arguments: object) -> Finished:
    """Time a new process."""
    started = time.perf_counter()
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        if status:
            log.seek(0)
            raise RuntimeError(log.read().decode(errors="replace")[-2000:])
    bytes_a_unit = 1 if sys.platform == "darwin" else 1024
    return Finished(time.perf_counter() - started, usage.ru_maxrss * bytes_a_unit / 1e9)


def command(*arguments: object) -> Finished:
    return python("-m", "rumor_keras", *arguments)
