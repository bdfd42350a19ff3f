"""Damaged caches, full disks and killed commands lose nothing and change no result."""

import errno
import signal
import subprocess
import sys
import tempfile

import numpy as np
import pytest
from conftest import python
from hypothesis import given
from hypothesis import strategies as st

from rumor_keras import Detector, Run
from rumor_keras.runs.compute import compute
from rumor_keras.runs.result import store_result, stored_result
from rumor_keras.runs.runner import Runner
from rumor_keras.utils.cache import cached_columns
from rumor_keras.utils.storage import atomic, write_text

LABELS = np.arange(5000) % 2


@given(start=st.floats(0, 1), damage=st.sampled_from([b"\xff", b"\x07" * 4096, None]))
def test_a_damaged_cache_file_is_made_again(tmp_path_factory, start, damage):
    path = tmp_path_factory.mktemp("cache") / "labels.arrow"
    cached_columns(path, lambda: {"labels": LABELS})
    whole = path.read_bytes()
    at = int(start * (len(whole) - 1))
    path.write_bytes(whole[:at] + (damage + whole[at + len(damage) :] if damage else b""))
    assert cached_columns(path, lambda: {"labels": LABELS})["labels"].to_pylist() == LABELS.tolist()
    assert path.read_bytes() == whole
    assert cached_columns(path, pytest.fail)


def test_a_stored_run_with_a_changed_digit_is_not_trusted(english, tmp_path, monkeypatch):
    monkeypatch.setenv("RUMOR_KERAS_CACHE", str(tmp_path))
    result = compute(english, Run("svm", {"vectorizer": "counts"}, hours=4))
    store_result("key", result)
    assert stored_result("key").probabilities == result.probabilities
    path = tmp_path / "runs/key.json"
    path.write_text(path.read_text().replace("0,1", "1,1", 1))
    assert stored_result("key") is None


def test_a_cache_that_cannot_be_written_only_costs_time(english, tmp_path, monkeypatch, capsys):
    runs = [Run("svm"), Run("tfidf-svm")]
    expected = [compute(english, run).probabilities for run in runs]
    (tmp_path / "file").touch()  # nothing can be made inside a file, not even by root
    monkeypatch.setenv("RUMOR_KERAS_CACHE", str(tmp_path / "file/cache"))
    with Runner(jobs=1) as runner:
        results = runner.results(english, runs)
    np.testing.assert_allclose([result.probabilities for result in results], expected, atol=1e-6)
    assert capsys.readouterr().err.count("cannot be written") == 1


def test_a_full_disk_names_the_path_and_leaves_the_old_file(tmp_path):
    write_text(tmp_path / "table.csv", "old")
    with pytest.raises(OSError) as failure, atomic(tmp_path / "table.csv") as partial:
        partial.write_text("new")
        raise OSError(errno.ENOSPC, "as a write reports it, with no file name")
    assert failure.value.filename == str(tmp_path / "table.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_model_is_saved_without_the_temporary_folder(trained, tmp_path, monkeypatch):
    detector = trained("rdnn")
    with monkeypatch.context() as patch:
        patch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
        detector.save(tmp_path / "model")
    assert Detector.load(tmp_path / "model").predict("hoax") == pytest.approx(
        detector.predict("hoax")
    )


def test_the_next_command_clears_what_a_killed_one_left_but_not_a_living_ones(tmp_path):
    imports = "import os; from pathlib import Path; from rumor_keras.utils.storage import *\n"
    dies = f"""
with atomic(Path("a.csv")) as partial, scratch_folder(Path()) as folder:
    partial.touch(), (folder / "b").touch(), os.kill(os.getpid(), {signal.SIGTERM})
"""
    with atomic(tmp_path / "living.csv") as living:
        living.touch()
        subprocess.run([sys.executable, "-c", imports + dies], cwd=tmp_path)
        assert len(list(tmp_path.iterdir())) == 3
        python("-c", imports + "write_text(Path('next.csv'), '')", cwd=tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["living.csv", "next.csv"]
