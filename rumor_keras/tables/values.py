"""Labels, follower counts and ids as people write them, read from a column's distinct values."""

import math
import re
import unicodedata
from collections.abc import Sequence

from rumor_keras.corpus import UNLABELLED
from rumor_keras.errors import InputError

MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "unknown", "未知"))
IGNORED = -2
_BETWEEN_LABELS, _LIST_MARKS = re.compile(r"[;|、，；]|,(?!0+$)"), "[]{}'\" \uffff"
_NO_LABEL = MISSING - {"none", "-", "unknown", "未知"}  # these four can be classes
BLANK = _NO_LABEL | {"blank", "none", "empty", "unlabelled", "unlabeled"}  # in --ignore-labels
# DF, DR and PR are the RDNN paper's definitely fake, definitely real and partially real.
_RUMOR = "1 rumor rumour rumors rumours fake fakenews df 谣言 謠言 虚假 假新闻"
_NON_RUMOR = "0 nonrumor nonrumour nonrumors nonrumours notrumor notrumour notarumor notarumour "
_NON_RUMOR += "norumor real realnews notfake nonfake dr pr 非谣言 非謠言 不是谣言 真实 真新闻"
KNOWN_LABELS = dict.fromkeys(_RUMOR.split(), 1) | dict.fromkeys(_NON_RUMOR.split(), 0)
_UNITS = {"k": 1e3, "千": 1e3, "w": 1e4, "万": 1e4, "萬": 1e4, "m": 1e6, "亿": 1e8, "億": 1e8}
_COUNT = re.compile(rf"([\d.,]+(?:e\+?\d+)?)([{''.join(_UNITS)}]?)\+?")
_GROUPED = re.compile(r"([1-9]\d{0,2}(?:(?:,\d\d)*([.,])\d{3})+)(?:(?!\2)[.,]0+)?")
# In exponent form, as a float of 16 digits or more, or as a spreadsheet's six digits and zeros.
_ROUNDED_ID = re.compile(r"(?i)\d([.,]\d+)?e\+?0?[1-3]\d|\d{16,}[.,]0+|\d{5}[1-9]0{10,}")
_EXACT_DIGITS = 15  # a spreadsheet keeps this many
_CHANCE_ZEROS = 3  # more final zeros than this, in a column's long ids, are not chance
_LONG_ID = re.compile(r"[1-9]0*[1-9]\d*?(0*)")


class CellError(InputError):
    """A value that cannot be read. The caller knows which line it is in."""

    def __init__(self, value: str, problem: str) -> None:
        super().__init__(problem)
        self.value = value


def folded(value: str) -> str:
    return unicodedata.normalize("NFKC", value).strip().casefold()


def label_key(value: str) -> str:
    """`Non-Rumor` is `nonrumor` and `1.0` is `1`, but `-1` stays."""
    key = re.sub(r"(?<=\d)[.,]0+$", "", folded(value).removeprefix("__label__")).rstrip(".。")
    return re.sub(r"(?<=\D)[\s_-]+", "", key)


def read_labels(values: Sequence[str], rumor: Sequence[str], ignore: Sequence[str]) -> list[int]:
    """A cell may hold several labels: `fake,hate`, or a list. Any one of them then decides."""
    parts = [[part.strip(_LIST_MARKS) for part in _BETWEEN_LABELS.split(v)] for v in values]
    cells = [set(map(label_key, cell)) - _NO_LABEL for cell in parts]
    present = set().union(*cells, map(label_key, values))
    rumors, ignored = set(map(label_key, rumor)), set(map(label_key, ignore))
    shown = ", ".join(repr(part[:30]) for part in sorted(set().union(*parts) - {""})[:20])
    for option, absent in (("rumor", rumors - present), ("ignore", ignored - present - BLANK)):
        if absent:
            raise InputError(f"no label reads {min(absent)!r}; give --{option}-labels from {shown}")
    # `true` may mean a true story or truly a rumor. Together with `fake`, it means the first.
    known = KNOWN_LABELS | ({"true": 0} if "fake" in present and "false" not in present else {})
    labels = []
    for value, cell in zip(values, cells, strict=True):
        keys, meanings = cell | {label_key(value)}, {known.get(key, UNLABELLED) for key in cell}
        if not cell or keys & ignored:
            labels.append(IGNORED if cell else UNLABELLED)
        elif rumors or meanings in ({0}, {1}):
            labels.append(int(bool(keys & rumors)) if rumors else meanings.pop())
        else:
            raise InputError(
                f"cannot tell which of the labels {shown} mean rumor; list those with "
                "--rumor-labels, and any to leave out with --ignore-labels"
            )
    return labels


def read_followers(values: Sequence[str]) -> list[float]:
    texts = [re.sub(r"[\s'’_]", "", folded(value)) for value in values]
    # A count is an integer, so 1.234 means 1,234, unless the whole column ends in .000.
    decimals = all(text.endswith(".000") for text in texts if text not in MISSING)
    counts = [_count(text.removesuffix(".000") if decimals else text) for text in texts]
    if -1 in counts:
        raise CellError(values[counts.index(-1)], "is no follower count; write one like 1234")
    return counts


def _count(text: str) -> float:
    """Returns -1 if the text is not a count."""
    if not (parts := _COUNT.fullmatch(text)):
        return math.nan if text in MISSING else -1
    number, unit = parts.groups()
    if (grouped := _GROUPED.fullmatch(number)) and not (unit and "." in number):
        number = re.sub("[.,]", "", grouped[1])
    try:
        return float(round(float(number.replace(",", ".")) * _UNITS.get(unit, 1)))
    except (ValueError, OverflowError):
        return -1


def read_ids(values: Sequence[str]) -> Sequence[str]:
    """Long ids that all end in zeros have been rounded too, and were then written out in full."""
    long = {v: re.sub(r"[,. ]", "", v) for v in values if len(v) > _EXACT_DIGITS}
    matches = {v: _LONG_ID.fullmatch(d) for v, d in long.items() if len(d) > _EXACT_DIGITS}
    zeros = {value: len(match[1]) for value, match in matches.items() if match}
    padded = zeros if all(zeros.values()) and sum(zeros.values()) > _CHANCE_ZEROS else {}
    if lost := next((v for v in values if v in padded or _ROUNDED_ID.fullmatch(v)), None):
        raise CellError(lost, "is an id that lost digits as a number; export it again as text")
    return [v.removesuffix(".0") if v[:-2].isdigit() else v for v in values]
