"""Fetches a corpus. It reaches the data folder only after it has been read successfully."""

import os
import time
from http import HTTPStatus
from pathlib import Path

from rumor_keras.datasets.catalog import Entry
from rumor_keras.errors import InputError
from rumor_keras.utils.archives import MAX_UNPACKED_BYTES
from rumor_keras.utils.console import notice, progress
from rumor_keras.utils.folders import cache_home, data_home, offline
from rumor_keras.utils.storage import scratch_folder

_CONNECT_SECONDS = 4
_STALL_SECONDS = 30
# The waits before each new try. They start again whenever a try gets further than any before it.
_WAIT_SECONDS = (0.5, 2.0, 5.0)
_LEAST_SHARE_OF_EVENTS = 0.99  # the publishers' own archives have a few unreadable events
_BUSY = (429, 500, 502, 503, 504)


class UnavailableError(InputError):
    """A corpus is not on this machine and could not be fetched."""

    def __init__(self, entry: Entry, cause: str) -> None:
        self.cause = cause
        files = "; ".join(f"{url} as {data_home() / file}" for file, url in entry.downloads.items())
        files = files or f"the corpus from {entry.homepage} as {data_home() / entry.file}"
        super().__init__(f"{entry.name} is not on this machine and {cause}. Save {files}")


def download(entry: Entry) -> Path:
    if not entry.downloads:
        raise UnavailableError(entry, "has no public download")
    if offline():
        raise UnavailableError(entry, "RUMOR_KERAS_OFFLINE forbids downloads")
    import requests

    home = _writable_home()
    with scratch_folder(home) as staging:
        try:
            for file, url in entry.downloads.items():
                _fetch(url, Path(staging, file))
            found = len(entry.read(Path(staging, entry.file)))
        except requests.HTTPError as error:
            raise UnavailableError(entry, f"the download failed ({error})") from None
        except requests.RequestException as error:
            raise UnavailableError(entry, f"the download failed ({type(error).__name__})") from None
        except InputError:
            raise UnavailableError(entry, "the download was damaged") from None
        if found < _LEAST_SHARE_OF_EVENTS * entry.expected_events:
            cause = f"the download held {found:,} of {entry.expected_events:,} events"
            raise UnavailableError(entry, cause)
        # The corpus comes last, as it is taken to be complete once it is there.
        for file in [*(f for f in entry.downloads if Path(f).parts[0] != entry.file), entry.file]:
            if not (home / file).exists():  # another command may have been quicker
                (home / file).parent.mkdir(exist_ok=True)
                Path(staging, file).replace(home / file)
    notice(f"Downloaded {entry.name} to {home / entry.file}")
    return home / entry.file


def _writable_home() -> Path:
    try:
        data_home().mkdir(parents=True, exist_ok=True)
        if os.access(data_home(), os.W_OK):
            return data_home()
    except OSError:
        pass
    home = cache_home() / "downloads"
    home.mkdir(parents=True, exist_ok=True)
    return home


def _fetch(url: str, target: Path) -> None:
    """Try again if the server is busy or the connection breaks, but not if it never answered."""
    import requests

    target.parent.mkdir(exist_ok=True)
    target.touch()
    version: dict[str, str] = {}
    waits, furthest = list(_WAIT_SECONDS), 0
    while True:
        try:
            return _fetch_rest(url, target, version)
        except requests.RequestException as error:
            if (size := target.stat().st_size) > furthest:
                waits, furthest = list(_WAIT_SECONDS), size
            refused = isinstance(error, requests.HTTPError)
            if not waits or not (error.response.status_code in _BUSY if refused else version):  # type: ignore[union-attr]
                raise
        notice(f"The download of {target.name} broke off; trying again")
        time.sleep(waits.pop(0))


def _fetch_rest(url: str, target: Path, version: dict[str, str]) -> None:
    """Resume at the end of `target`, if the server still has the `version` that it sent before."""
    import requests

    have = target.stat().st_size
    headers = {"Accept-Encoding": "identity"}  # a range would count the compressed bytes
    if have and version["tag"]:
        headers |= {"Range": f"bytes={have}-", "If-Range": version["tag"]}
    timeout = (_CONNECT_SECONDS, _STALL_SECONDS)
    with requests.get(url, headers=headers, stream=True, timeout=timeout) as response:
        response.raise_for_status()
        version["tag"] = response.headers.get("ETag") or response.headers.get("Last-Modified", "")
        size = int(response.headers.get("Content-Length", 0)) or None
        mode = "ab" if response.status_code == HTTPStatus.PARTIAL_CONTENT else "wb"
        with target.open(mode) as file, progress(f"Downloading {target.name}", size) as advance:
            for block in response.iter_content(2**16):
                advance(file.write(block))
                if file.tell() > MAX_UNPACKED_BYTES:
                    raise InputError("too large")
