"""Brings texts that look alike to one spelling."""

import unicodedata
from collections.abc import Callable
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc
import regex

from rumor_keras.corpus import Texts

_ALPHABETS = ("Latin", "Cyrillic", "Greek", "Armenian", "Cherokee")
_LETTERS = {name: regex.compile(rf"\p{{{name}}}") for name in _ALPHABETS}
_WORD = regex.compile("[{}]+".format("".join(letters.pattern for letters in _LETTERS.values())))
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
# Arrow's patterns are much quicker, but lack that property. This one finds a few texts too many.
_OTHER_ALPHABETS = "".join(_LETTERS[name].pattern for name in _ALPHABETS[1:])
_SUSPECT = rf"[\p{{Cf}}\p{{Mn}}{_OTHER_ALPHABETS}" + "\u115f\u1160\u3164\uffa0]"


def normalized(texts: Texts) -> Texts:
    """The same texts in NFKC, where a no-break space is a space and an accent joins its letter."""
    return _rewritten(texts, r"[^\x00-\x7F]", _nfkc)


def unmasked(texts: Texts) -> Texts:
    """The same texts after `unmask`."""
    return _rewritten(texts, _SUSPECT, unmask)


def unmask(text: str) -> str:
    """Drop invisible characters, and spell each word of mixed alphabets in one of them.

    The look-alike letters are those of Unicode's confusables.txt. A word that could be in either
    alphabet gets the one that most of the text is in.

    >>> unmask("Sh\\u0430re bef\\u200bore it is deleted") == "Share before it is deleted"
    True
    """
    text = _INVISIBLE.sub("", text)
    used = [name for name, letters in _LETTERS.items() if letters.search(text)]
    if len(used) < 2:
        return text
    used.sort(key=lambda name: -len(_LETTERS[name].findall(text)))

    def respell(word: regex.Match[str]) -> str:
        if word[0].isascii():
            return word[0]
        own = [name for name in used if _LETTERS[name].search(word[0])]
        spellings = ([_look_alike(letter, name) for letter in word[0]] for name in own)
        return next(("".join(letters) for letters in spellings if all(letters)), word[0])

    return _WORD.sub(respell, text)


@cache
def _look_alike(letter: str, alphabet: str) -> str:
    """The letter itself if it is of that alphabet, and "" if none there looks like it."""
    if _LETTERS[alphabet].match(letter):
        return letter
    from confusable_homoglyphs.confusables import confusables_data  # slow to load

    # The table links each letter with one model letter, so two look-alikes can be two steps apart.
    near = {entry["c"] for entry in confusables_data.get(letter, ())}
    near |= {entry["c"] for each in near for entry in confusables_data.get(each, ())}
    found = (each for each in near if _LETTERS[alphabet].fullmatch(each))
    return min(found, key=lambda each: (each.isupper() != letter.isupper(), each), default="")


def _nfkc(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def _rewritten(texts: Texts, suspect: str, rewrite: Callable[[str], str]) -> Texts:
    """Rewrites the texts that hold `suspect`, and keeps the result with `texts`."""
    if rewrite not in texts.derived:
        mask = pc.match_substring_regex(texts.strings, suspect)
        old = texts.strings.filter(mask)
        new = pa.array(map(rewrite, old.to_pylist()), pa.large_string())
        changed = None
        if not new.equals(old):
            changed = Texts(pc.replace_with_mask(texts.strings, mask, new), texts.cache_folder)
        # If another thread was quicker, its copy stays, and with it all that is cached there.
        texts.derived.setdefault(rewrite, changed)
    other = texts.derived[rewrite]
    return texts if other is None else other
