"""The paper's full corpus size, growth with the input, and memory over many runs."""

from collections.abc import Iterator

import psutil

from benchmarks.fake_weibo import POSTS, write_fake_weibo
from benchmarks.measure import Line, command, empty_cache, seconds
from rumor_keras import Detector, load_corpus
from rumor_keras.runs.run import Run
from rumor_keras.runs.runner import Runner


def full_size() -> Iterator[Line]:
    with empty_cache() as scratch:
        archive = write_fake_weibo(scratch / "fake.zip")
        done = command("train", archive, "--model", "dlstm", "--out", scratch / "model")
    took = f"{done.seconds:.0f} s, {done.peak_gb:.2f} GB"
    yield Line(f"`train` DLSTM from a zip of {POSTS:,} posts", took, target="3 GB")


def full_size_tables() -> Iterator[Line]:
    with empty_cache() as scratch:
        archive = write_fake_weibo(scratch / "fake.zip")
        for target in ("table3", "table4"):
            done = command("reproduce", target, "--data", archive, "--out", scratch)
            took = f"{done.seconds:.0f} s, {done.peak_gb:.1f} GB a process"
            yield Line(f"`reproduce {target}` from that zip", took)


def growth() -> Iterator[Line]:
    """From the zip to a DLSTM after one epoch."""
    Detector("dlstm", epochs=1).fit("sample")  # start-up would flatter the ratio
    sizes = {
        "more events": ((100, 80_000), (1000, 800_000)),
        "huge threads": ((4, 80_000), (4, 800_000)),
    }
    for kind, pair in sizes.items():
        times = []
        for events, posts in pair:
            with empty_cache() as scratch:
                archive = write_fake_weibo(scratch / "fake.zip", events, posts)
                times.append(seconds(Detector("dlstm", epochs=1).fit, archive))
        took = f"{times[0]:.1f} s to {times[1]:.1f} s"
        yield Line(
            f"Ten times the posts, in {kind}",
            took,
            ratio=f"{times[1] / times[0]:.1f}x the time",
            target="12x",
        )


def memory() -> Iterator[Line]:
    corpus, models = load_corpus("sample"), ("dlstm", "rdnn", "drnn-plus", "dgru", "rdnn-plus")
    sizes = []
    with empty_cache(), Runner(jobs=1) as runner:
        for seed in range(10):
            runner.results(corpus, [Run(model, {"max_epochs": 2}, seed=seed) for model in models])
            sizes.append(
                max(child.memory_info().rss for child in psutil.Process().children()) / 1e9
            )
    yield Line(
        "A worker after 10, 30 and 50 runs",
        ", ".join(f"{sizes[n]:.2f} GB" for n in (1, 5, 9)),
        target="flat",
    )
