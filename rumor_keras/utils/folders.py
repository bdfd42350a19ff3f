"""The folders for corpora and for cached files."""

import os
from pathlib import Path

import platformdirs


def data_home() -> Path:
    chosen = os.environ.get("RUMOR_KERAS_DATA") or platformdirs.user_data_dir("rumor_keras")
    return Path(chosen).expanduser().absolute()


def cache_home() -> Path:
    chosen = os.environ.get("RUMOR_KERAS_CACHE") or platformdirs.user_cache_dir("rumor_keras")
    return Path(chosen).expanduser().absolute()


def offline() -> bool:
    return os.environ.get("RUMOR_KERAS_OFFLINE", "").lower() not in ("", "0", "false", "no")
