"""Runs what is not stored yet, and stores each result as it arrives."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from rumor_keras.corpus import Corpus
from rumor_keras.runs.grids import in_working_order
from rumor_keras.runs.result import Result, store_result, stored_result
from rumor_keras.runs.run import Run
from rumor_keras.utils.console import notice, progress

if TYPE_CHECKING:
    from rumor_keras.runs.pools import Pool


class Runner:
    """Its workers start when the first run is missing, and serve until the `with` block ends."""

    def __init__(self, jobs: int | None = None, scheduler: str | None = None) -> None:
        self.jobs = jobs
        self.scheduler = scheduler
        self._pool: Pool | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.close()

    def results(self, corpus: Corpus, runs: Sequence[Run]) -> list[Result]:
        keys = [run.key(corpus) for run in runs]
        results = {key: result for key in keys if (result := stored_result(key))}
        missing = {key: run for key, run in zip(keys, runs, strict=True) if key not in results}
        if missing:
            from rumor_keras.runs.pools import open_pool

            self._pool = self._pool or open_pool(self.jobs, self.scheduler)
            notice(f"{len(missing)} runs to do, {len(results)} already stored")
            started = time.monotonic()
            with progress("Runs", len(missing)) as advance:
                finishing = self._pool.results(corpus, in_working_order(missing))
                for done, (key, result) in enumerate(finishing, 1):
                    store_result(key, result)
                    results[key] = result
                    left = (time.monotonic() - started) / done * (len(missing) - done)
                    notice(
                        f"[{done}/{len(missing)}] {missing[key]}: {duration(result.seconds)}"
                        + (f"; about {duration(left)} left" if left else "")
                    )
                    advance(1)
        return [results[key] for key in keys]


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"
