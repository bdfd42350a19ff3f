"""Runs work on several threads. NumPy, SciPy, Arrow and TensorFlow let other threads run."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def pool_threads_are_running() -> bool:
    return any(thread.name.startswith(__name__) for thread in threading.enumerate())


@contextmanager
def thread_pool(most: int) -> Iterator[ThreadPoolExecutor]:
    """A pool of one thread a core, and no more than `most`.

    Like scikit-learn, it keeps to `OMP_NUM_THREADS`, which a pool of processes sets in each worker.
    """
    limit = os.environ.get("OMP_NUM_THREADS", "")
    cores = int(limit) if limit.isdecimal() else usable_cores()
    pool = ThreadPoolExecutor(max(1, min(most, cores)), __name__)
    try:
        yield pool
        pool.shutdown()
    finally:
        # An error or Ctrl-C does not wait for work whose result is no longer wanted.
        pool.shutdown(wait=False, cancel_futures=True)
