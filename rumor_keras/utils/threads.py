"""What this machine lets us use, and a pool of threads.

NumPy, SciPy, Arrow and TensorFlow let other threads run.
"""

import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

_OWN_CGROUPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def usable_cores() -> int:
    """Within a container's quota."""
    from joblib import cpu_count  # slow to import

    return cpu_count()


def usable_memory() -> int:
    """Free bytes, within the limit of a container or a Slurm job, which psutil does not see."""
    import psutil

    free, used = psutil.virtual_memory().available, psutil.Process().memory_info().rss
    for line in _OWN_CGROUPS.read_text("utf-8").splitlines() if _OWN_CGROUPS.exists() else ():
        _, controller, group = line.split(":", 2)
        name = "memory.limit_in_bytes" if controller else "memory.max"  # cgroups 1 and 2
        for folder in (own := Path(group.lstrip("/")), *own.parents):
            with suppress(OSError, ValueError):  # no such limit, or "max"
                free = min(free, int((_CGROUPS / controller / folder / name).read_bytes()) - used)
    return free


def has_gpu() -> bool:
    """Whether TensorFlow sees one. Another process asks, so that this one does not start CUDA."""
    if not shutil.which("nvidia-smi"):
        return False
    ask = "import tensorflow as tf; print(bool(tf.config.list_physical_devices('GPU')))"
    answer = subprocess.run([sys.executable, "-P", "-c", ask], capture_output=True, check=False)
    return answer.stdout.split()[-1:] == [b"True"]


def pool_threads_are_running() -> bool:
    return any(thread.name.startswith(__name__) for thread in threading.enumerate())


@contextmanager
def thread_pool(most: int) -> Iterator[ThreadPoolExecutor]:
    """A pool of one thread a core, and no more than `most`.

    Like scikit-learn, it keeps to `OMP_NUM_THREADS`, which a pool of processes sets in each worker.
    """
    limit = os.environ.get("OMP_NUM_THREADS", "")
    # Not `usable_cores`, whose import would delay every command. A thread too many costs little.
    visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cores = int(limit) if limit.isdecimal() else visible or 1
    pool = ThreadPoolExecutor(max(1, min(most, cores)), __name__)
    try:
        yield pool
        pool.shutdown()
    finally:
        # An error or Ctrl-C does not wait for work whose result is no longer wanted.
        pool.shutdown(wait=False, cancel_futures=True)
