"""Windows cannot replace a file that is open or mapped. These tests imitate that refusal."""

import errno
from pathlib import Path

import numpy as np
import pytest

from rumor_keras.utils import storage
from rumor_keras.utils.cache import cached_columns
from rumor_keras.utils.storage import write_text

LABELS = np.arange(50) % 2


@pytest.fixture
def files_in_use(monkeypatch):
    """Windows refuses to replace these paths. Each entry of the list is one refusal."""
    in_use, replace = [], Path.replace

    def as_on_windows(new, path):
        if path not in in_use:
            return replace(new, path)
        in_use.remove(path)
        error = PermissionError(errno.EACCES, "Access is denied", str(new))
        error.winerror = 5
        raise error

    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr(storage, "_RETRY_SECONDS", (0, 0))
    return in_use


def test_on_windows_a_file_in_use_is_waited_for_and_then_named(tmp_path, files_in_use):
    files_in_use += [table := tmp_path / "table.csv"] * 2
    write_text(table, "old")
    files_in_use += [table] * 3
    with pytest.raises(OSError, match="open in another program") as failure:
        write_text(table, "new")
    assert failure.value.filename == str(table)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_on_windows_two_processes_can_fill_one_cache_entry(tmp_path, files_in_use, capsys):
    path = tmp_path / "labels.arrow"

    def while_another_process_finishes_first():
        cached_columns(path, lambda: {"labels": LABELS})
        files_in_use.extend([path] * 9)
        return {"labels": LABELS}

    assert len(cached_columns(path, while_another_process_finishes_first)["labels"]) == len(LABELS)
    assert len(files_in_use) == 9  # it did not try to replace that file
    path.write_bytes(b"damaged, and still mapped by the other process")
    assert cached_columns(path, lambda: {"labels": LABELS})["labels"].to_pylist() == LABELS.tolist()
    assert len(files_in_use) < 9 and not capsys.readouterr().err
