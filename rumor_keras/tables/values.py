"""Labels, follower counts and ids as people write them, read from a column's distinct values."""

import math
import re
import unicodedata
from collections.abc import Sequence

from rumor_keras.corpus import UNLABELLED
from rumor_keras.errors import InputError

MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "unknown", "未知"))
# DF, DR and PR are the RDNN paper's definitely fake, definitely real and partially real.
_RUMOR = "1 rumor rumour rumors rumours fake fakenews df 谣言 謠言 虚假 假新闻"
_NON_RUMOR = (
    "0 nonrumor nonrumour nonrumors nonrumours notrumor notrumour notarumor notarumour norumor "
    "real realnews notfake nonfake dr pr 非谣言 非謠言 不是谣言 真实 真新闻"
)
_KNOWN_LABELS = dict.fromkeys(_RUMOR.split(), 1) | dict.fromkeys(_NON_RUMOR.split(), 0)
_UNITS = {"k": 1e3, "千": 1e3, "w": 1e4, "万": 1e4, "萬": 1e4, "m": 1e6, "亿": 1e8, "億": 1e8}
_COUNT = re.compile(rf"([\d.,]+(?:e\+?\d+)?)([{''.join(_UNITS)}]?)\+?")
_GROUPED = re.compile(r"([1-9]\d{0,2}(?:(?:,\d\d)*([.,])\d{3})+)(?:(?!\2)[.,]0+)?")
ROUNDED = re.compile(r"\d(?:[.,](\d+))?e\+\d\d", re.IGNORECASE)


class CellError(InputError):
    """A value that cannot be read. The caller knows which line it stands in."""

    def __init__(self, value: str, problem: str) -> None:
        super().__init__(problem)
        self.value = value


def folded(value: str) -> str:
    return unicodedata.normalize("NFKC", value).strip().casefold()


def label_key(value: str) -> str:
    """`Non-Rumor` is `nonrumor` and `1.0` is `1`, but `-1` stays."""
    key = re.sub(r"(?<=\d)[.,]0+$", "", folded(value)).rstrip(".。")
    return re.sub(r"(?<=\D)[\s_-]+", "", key)


def read_labels(values: Sequence[str], rumor_labels: Sequence[str]) -> list[int]:
    keys = [label_key(value) for value in values]
    shown = ", ".join(repr(value[:30]) for value in sorted(filter(None, values))[:12])
    known = _KNOWN_LABELS
    if rumor_labels:
        asked = [rumor_labels] if isinstance(rumor_labels, str) else rumor_labels
        rumor_keys = {label_key(str(label)) for label in asked}
        if absent := rumor_keys - set(keys):
            raise InputError(f"no label reads {min(absent)!r}; give --rumor-labels from {shown}")
        known = {key: int(key in rumor_keys) for key in keys}
    if any(key and key not in known for key in keys):
        raise InputError(
            f"cannot tell which of the labels {shown} mean rumor; list those with --rumor-labels"
        )
    return [known[key] if key else UNLABELLED for key in keys]


def read_followers(values: Sequence[str]) -> list[float]:
    texts = [re.sub(r"[\s'’_]", "", folded(value)) for value in values]
    # A count is whole, so 1.234 is a thousand and more, unless the whole column has 3 decimals.
    decimals = all(text.endswith(".000") for text in texts if text not in MISSING)
    counts = []
    for value, text in zip(values, texts, strict=True):
        count = (
            math.nan if text in MISSING else _count(text.removesuffix(".000") if decimals else text)
        )
        if count is None:
            raise CellError(value, "is no follower count; write one like 1234, 1,234 or 1.2万")
        counts.append(count)
    return counts


def _count(text: str) -> float | None:
    if not (parts := _COUNT.fullmatch(text)):
        return None
    number, unit = parts.groups()
    if (grouped := _GROUPED.fullmatch(number)) and not (unit and "." in number):
        number = re.sub("[.,]", "", grouped[1])
    try:
        return float(round(float(number.replace(",", ".")) * _UNITS.get(unit, 1)))
    except (ValueError, OverflowError):
        return None


def read_ids(values: Sequence[str]) -> Sequence[str]:
    for value in values:
        if ROUNDED.fullmatch(value):
            raise CellError(
                value, "is an id that lost digits as a number; store the column as text"
            )
    return values
