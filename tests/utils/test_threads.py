import joblib
import pytest

from rumor_keras.runs import runner
from rumor_keras.utils import threads


def test_cores_keep_to_the_quota_that_joblib_knows(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 37)
    assert threads.usable_cores() == 37


@pytest.mark.parametrize(
    ("own", "file"),
    [("0::/job/step", "job/memory.max"), ("4:memory:/docker/a1", "memory/memory.limit_in_bytes")],
)
def test_memory_keeps_to_the_limit_of_any_group_above(own, file, tmp_path, monkeypatch):
    monkeypatch.setattr(threads, "_CGROUPS", tmp_path)
    monkeypatch.setattr(threads, "_OWN_CGROUPS", tmp_path / "own")
    (tmp_path / "own").write_text(f"9:name=systemd:/\n{own}\n")
    (tmp_path / file).parent.mkdir()
    (tmp_path / file).write_text("max\n")
    assert threads.usable_memory() > 1000
    (tmp_path / file).write_text("1000\n")
    assert threads.usable_memory() < 1000


@pytest.mark.parametrize(("gpus", "asked", "jobs"), [(1, None, 1), (1, 3, 3), (0, None, None)])
def test_a_gpu_gets_one_process_by_default(gpus, asked, jobs, tmp_path, monkeypatch):
    (tmp_path / "tensorflow.py").write_text(
        f"class config:\n    list_physical_devices = lambda kind: [kind] * {gpus}\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr("shutil.which", lambda name: name)
    pool = runner.LocalPool(asked)
    pool.close()
    assert pool._asked_jobs == jobs
