"""Fetches a corpus. It reaches the data folder only after it has been read whole."""

import os
import tempfile
from pathlib import Path

from rumor_keras.datasets.archives import MAX_UNPACKED_BYTES
from rumor_keras.datasets.catalog import Entry
from rumor_keras.errors import InputError
from rumor_keras.utils.console import notice, progress
from rumor_keras.utils.folders import cache_home, data_home, offline

_CONNECT_SECONDS = 4
_STALL_SECONDS = 30


class UnavailableError(InputError):
    """A corpus is not on this machine and could not be fetched."""

    def __init__(self, entry: Entry, cause: str) -> None:
        self.cause = cause
        mend = "; ".join(f"{url} as {data_home() / file}" for file, url in entry.downloads.items())
        mend = mend or f"the corpus from {entry.homepage} as {data_home() / entry.file}"
        super().__init__(f"{entry.name} is not on this machine and {cause}. Save {mend}")


def download(entry: Entry) -> Path:
    if not entry.downloads:
        raise UnavailableError(entry, "has no public download")
    if offline():
        raise UnavailableError(entry, "RUMOR_KERAS_OFFLINE forbids downloads")
    import requests

    home = _writable_home()
    with tempfile.TemporaryDirectory(dir=home, prefix=".download-") as staging:
        try:
            for file, url in entry.downloads.items():
                _fetch(url, Path(staging, file))
            found = len(entry.reader.read(Path(staging, entry.file)))
        except requests.HTTPError as error:
            raise UnavailableError(entry, f"the download failed ({error})") from None
        except requests.RequestException as error:
            raise UnavailableError(entry, f"the download failed ({type(error).__name__})") from None
        except InputError:
            raise UnavailableError(entry, "the download was damaged") from None
        if found < 0.99 * entry.expected_events:
            cause = f"the download held {found:,} of {entry.expected_events:,} events"
            raise UnavailableError(entry, cause)
        if not (home / entry.file).exists():  # another command may have been quicker
            Path(staging, entry.file).replace(home / entry.file)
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
    import requests

    target.parent.mkdir(exist_ok=True)
    with requests.get(url, stream=True, timeout=(_CONNECT_SECONDS, _STALL_SECONDS)) as response:
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0)) or None
        with target.open("wb") as file, progress(f"Downloading {target.name}", size) as advance:
            for block in response.iter_content(2**18):
                advance(file.write(block))
                if file.tell() > MAX_UNPACKED_BYTES:
                    raise InputError("too large")
