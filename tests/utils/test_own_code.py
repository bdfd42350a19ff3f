"""A stored run of the user's own function is used again exactly when its code is unchanged."""

import importlib
import runpy
import sys

import pytest
from conftest import python

from rumor_keras import InputError, Run
from rumor_keras.utils.own_code import pack

FILES = {
    "script.py": '''
import functools
import numpy as np
from mine import blocks

RATE = 0.5
TABLE = np.arange(3)
NAMES = {"a", "b", "c"}

def unused():
    return 1

class Scale:
    factor = 3
    @staticmethod
    def apply(x):
        return x * 7

def make(units):
    def build(preprocessor, depth=2):
        """Mine."""
        from mine.late import LATE
        numbers = [RATE, TABLE.sum(), len(NAMES), Scale.apply(Scale.factor)]
        return [*numbers, units, depth, blocks.block(), LATE]
    return build

build = functools.partial(make(32), depth=4)
''',
    "mine/__init__.py": "",
    "mine/blocks.py": "from .sizes import SIZE\ndef block(): return SIZE\ndef other(): return 1\n",
    "mine/sizes.py": "SIZE = 11\n",
    "mine/late.py": "LATE = 13\n",
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    """`load(file, old, new)` gives the script's function after that edit."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "mine").mkdir()

    def forget():
        for name in [name for name in sys.modules if name.split(".")[0] == "mine"]:
            del sys.modules[name]
        importlib.invalidate_caches()

    def edited(file="script.py", old="", new=""):
        assert old in FILES[file]
        for name, text in FILES.items():
            (tmp_path / name).write_text(text.replace(old, new, 1) if name == file else text)
        forget()
        return runpy.run_path(str(tmp_path / "script.py"))["build"]

    yield edited
    forget()


@pytest.mark.parametrize(
    ("file", "old", "new", "reused"),
    [
        ("script.py", "RATE = 0.5", "# A comment.\n\nRATE = 0.5", True),
        ("script.py", '"""Mine."""', "", True),
        ("script.py", "return 1", "return 2", True),
        ("mine/blocks.py", "other(): return 1", "other(): return 2", True),
        ("script.py", "RATE = 0.5", "RATE = 0.6", False),
        ("script.py", "arange(3)", "arange(4)", False),
        ("script.py", '"c"', '"d"', False),
        ("script.py", "factor = 3", "factor = 4", False),
        ("script.py", "x * 7", "x + 7", False),
        ("script.py", "make(32)", "make(64)", False),
        ("script.py", "depth=4", "depth=5", False),
        ("mine/sizes.py", "11", "12", False),
        ("mine/late.py", "13", "14", False),
    ],
)
def test_the_key_follows_what_the_function_uses(load, english, file, old, new, reused):
    before = Run("rdnn", build=load()).key(english)
    assert (Run("rdnn", build=load(file, old, new)).key(english) == before) == reused


def test_the_key_is_the_same_in_every_process(load, english, tmp_path):
    load()
    script = (
        "from rumor_keras import Run, load_corpus; from script import build;"
        "print(Run('rdnn', build=build).key(load_corpus('sample-en')))"
    )
    keys = {python("-c", script, cwd=tmp_path, PYTHONHASHSEED=seed).stdout for seed in "12"}
    assert len(keys) == 1


def test_a_function_runs_in_a_process_that_has_none_of_its_files(load, tmp_path_factory):
    build, elsewhere = load(), tmp_path_factory.mktemp("elsewhere")
    (elsewhere / "parcel").write_bytes(pack(build, build))
    script = (
        "from rumor_keras.utils.own_code import unpacked\n"
        "with unpacked(open('parcel', 'rb').read()) as build: print(*build(None))"
    )
    assert python("-c", script, cwd=elsewhere).stdout == "0.5 3 3 21 32 4 11 13\n"


def test_a_value_that_cannot_travel_is_named(english, tmp_path):
    with (tmp_path / "log").open("w") as log, pytest.raises(InputError, match="cannot be sent"):
        Run("rdnn", build=lambda _: log).key(english)
