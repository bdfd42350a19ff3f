"""Tells a text file's encoding."""

import codecs
import re
from functools import partial
from itertools import filterfalse, islice
from pathlib import Path

import chardet

_LINES = 300
# Unicode, and the code pages that spreadsheets save. With more, short files are misdetected.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "big5"]
_ENCODINGS += ["cp932", "cp949", "cp1251", "cp1252", "cp1254", "cp1256", "cp874"]
# Windows adds a euro sign to both Chinese encodings, and chardet knows neither.
_WITH_EURO = {"big5hkscs": "cp950", "gb18030": "windows-936"}
_EURO_OR_OTHER = re.compile(rb"\xa3\xe1|\x80|([\x81-\xfe].)")
_detect = partial(chardet.detect, include_encodings=_ENCODINGS, compat_names=False)


def encoding_of(path: Path) -> str:
    with path.open("rb") as file:  # ASCII lines fit every encoding, and would outweigh the rest
        lines = file if 0 in file.peek() else filterfalse(bytes.isascii, file)  # UTF-16 has zeros
        sample = b"".join(islice(lines, _LINES))
    found = _detect(sample)
    if found["encoding"] not in ("utf-8", "utf-8-sig"):
        other = _detect(_EURO_OR_OTHER.sub(lambda pair: pair[1] or b"$", sample))
        if other["encoding"] in _WITH_EURO and other["confidence"] > found["confidence"]:
            return _WITH_EURO[other["encoding"]]
    name = found["encoding"] or "utf-8"
    return (
        "cp950"
        if name == "big5hkscs" and "\ufffd" not in sample.decode("cp950", "replace")
        else name
    )


def _euro(error: UnicodeError) -> tuple[str, int]:
    if isinstance(error, UnicodeDecodeError) and error.object[error.start] == 0x80:
        return "€", error.start + 1
    raise error


def _windows_936(name: str) -> codecs.CodecInfo | None:
    """Python has no such codec."""
    if name != "windows_936":
        return None
    base = codecs.lookup("gb18030")
    return codecs.CodecInfo(
        base.encode,
        lambda data, errors="": base.decode(data, "euro"),
        incrementaldecoder=lambda errors="": base.incrementaldecoder("euro"),
        name="windows-936",
    )


codecs.register_error("euro", _euro)
codecs.register(_windows_936)
