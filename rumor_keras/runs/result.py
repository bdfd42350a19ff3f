"""What a run leaves: a prediction for each test event, and how training went."""

from pathlib import Path
from typing import Any

import msgspec

from rumor_keras.utils.folders import cache_home
from rumor_keras.utils.storage import atomic


class Result(msgspec.Struct):
    """The five lists have one entry a test event; `histories` and `notes` have one a fold."""

    run: dict[str, Any]
    corpus: str
    event_ids: list[str]
    units: list[int]
    folds: list[int]
    labels: list[int]
    probabilities: list[float]
    histories: list[dict[str, list[float]]]
    notes: list[dict[str, float]]
    seconds: float


def _path(key: str) -> Path:
    return cache_home() / "runs" / f"{key}.json"


def stored_result(key: str) -> Result | None:
    try:
        return msgspec.json.decode(_path(key).read_bytes(), type=Result)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def store_result(key: str, result: Result) -> None:
    with atomic(_path(key)) as partial:
        partial.write_bytes(msgspec.json.encode(result))
