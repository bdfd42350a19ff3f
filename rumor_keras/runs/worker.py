"""What runs inside a worker process, on this machine or in a cluster."""

import gc
import multiprocessing
import os
import random
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from unittest import mock

from threadpoolctl import threadpool_limits

from rumor_keras.corpus import Corpus, Texts
from rumor_keras.errors import InputError
from rumor_keras.runs.result import Result
from rumor_keras.runs.run import Run
from rumor_keras.utils.console import stderr
from rumor_keras.utils.folders import cache_home
from rumor_keras.utils.storage import read_columns

# Keras's seeds and layer names belong to the process, and a Dask worker may have many threads.
_ONE_RUN_AT_A_TIME = threading.Lock()


def start_local_worker() -> None:
    """Leave Ctrl-C to the parent, and end when it does, however it dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def follow_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


def work(shared: Corpus | Path, run: Run, key: str, threads: int) -> Result:
    with _ONE_RUN_AT_A_TIME:
        stderr.quiet = True
        # Threads share out whole operations. Splitting one would make its rounding, and so the
        # result, depend on the number of threads.
        os.environ["TF_NUM_INTRAOP_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
        os.environ.setdefault("TF_NUM_INTEROP_THREADS", str(threads))
        from rumor_keras.runs.compute import compute

        corpus = _local(shared)
        if run.key(corpus) != key:
            raise InputError(
                "a worker has other code, library versions or vector files than this machine; "
                "install the same rumor-keras and requirements on it"
            )
        with threadpool_limits(1), _own_seed_stream():
            result = compute(corpus, run)
        gc.collect()  # a model and its traced graphs refer to each other
        return result


@contextmanager
def _own_seed_stream() -> Iterator[None]:
    """Keras draws each layer's seed with `random.randint`, from the generator of the process.

    A Dask worker's own thread draws from that one too, at any moment, which would change the
    first weights. So for the length of a run, `seed` and `randint` get a generator of their own.
    """
    own = random.Random()
    with mock.patch.multiple(random, seed=own.seed, randint=own.randint):
        yield


@lru_cache(maxsize=1)
def _local(shared: Corpus | Path) -> Corpus:
    """Kept from run to run, with the tokens and counts that were made from it."""
    tokens = cache_home() / "tokens"
    if isinstance(shared, Path):
        return Corpus.from_columns(read_columns(shared), tokens)
    return replace(shared, texts=Texts(shared.texts.strings, tokens))
