"""The RDNN paper's nine cleaning rules (its section 3.3), in its order."""

import html
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial

import regex

from rumor_keras.errors import require_choice
from rumor_keras.text.lemmas import lemma

# A model's own table of lemmas, or None for those of the installed simplemma.
Lemmas = Mapping[str, str] | None

# Function words only. scikit-learn's list would drop "fire", "found" and "empty".
STOP_WORDS = frozenset(
    """
    a an the this that these those some any each both few more most other such own same all
    i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his
    himself she her hers herself it its itself they them their theirs themselves
    what which who whom whose when where why how
    am is are was were be been being have has had having do does did doing
    will would shall should can could
    and but or nor if because as until while than so too very just only then once again further
    of at by for with about against between into through during before after above below to from
    up down in out on off over under here there now no not
    s t d m ll re ve
    """.split()  # noqa: SIM905
)

_RETWEET = regex.compile(r"(?<![\w@#/'’-]|\w\.)rt(?![\w/'’-]|\.\w)", regex.IGNORECASE)
_MENTION = regex.compile(r"(?<![a-zA-Z0-9_/])@\w+")
URL = regex.compile(r"(?:https?://|\bwww\.|\bpic\.twitter\.com/)[!-~]*", regex.IGNORECASE)
_IRREGULAR_NOT = regex.compile(r"\b(?:wo|ca|sha|ai)n['’]t\b", regex.IGNORECASE)
_NOT = regex.compile(r"n['’]t\b", regex.IGNORECASE)
_INVISIBLE = regex.compile(r"[\p{Variation_Selector}\p{Me}\u00ad]|(?<=\d),(?=\d{3}\b)")
# Vowel signs and joiners belong to the letter before them, as in Tamil and Hindi.
_NOT_A_WORD = regex.compile(
    r"(?:[^\p{L}\p{N}\p{M}\s\u200c\u200d]|(?<!\S)[\p{M}\u200c\u200d])[\p{M}\u200c\u200d]*"
)
_WORD = regex.compile(r"\S+")
_BETWEEN_RUNS = "\v"  # white space that no HTML entity decodes to


def decode(text: str) -> str:
    """Undo HTML entities and look-alike letters. It precedes the rules and is not one of them."""
    return unicodedata.normalize("NFKC", html.unescape(text))


def lower_case(text: str) -> str:
    return text.lower()


def drop_rt(text: str) -> str:
    return _RETWEET.sub("", text)


def replace_mentions(text: str) -> str:
    return _MENTION.sub(" user", text)


def replace_urls(text: str) -> str:
    return URL.sub(" url ", text)


def drop_hashes(text: str) -> str:
    return text.replace("#", " ")


def drop_punctuation(text: str) -> str:
    # Cut at its apostrophe, "won't" would become "won" and then "win".
    text = _NOT.sub(" not", _IRREGULAR_NOT.sub("not", text))
    return _NOT_A_WORD.sub(" ", _INVISIBLE.sub("", text))


def lemmatize(text: str, lemmas: Lemmas = None) -> str:
    def replace(match: regex.Match[str]) -> str:
        if (word := match[0]) in STOP_WORDS:
            return word
        return lemma(word) if lemmas is None else lemmas.get(word, word)

    return _WORD.sub(replace, text)


def drop_stop_words(text: str) -> str:
    return _WORD.sub(lambda word: "" if word[0].lower() in STOP_WORDS else word[0], text)


def fold_white_space(text: str) -> str:
    return " ".join(text.split())


RULES: dict[str, Callable[[str], str]] = {
    rule.__name__: rule
    for rule in (
        lower_case,
        drop_rt,
        replace_mentions,
        replace_urls,
        drop_hashes,
        drop_punctuation,
        lemmatize,
        drop_stop_words,
        fold_white_space,
    )
}


def stages(text: str, skip: Collection[str] = (), lemmas: Lemmas = None) -> dict[str, str]:
    """The text after decoding and after each rule that is not named in `skip`."""
    for name in skip:
        require_choice("rule", name, RULES)
    after = {"decode": (text := decode(text))}
    for name, rule in (RULES | {"lemmatize": partial(lemmatize, lemmas=lemmas)}).items():
        if name not in skip:
            after[name] = text = rule(text)
    return after


def clean(text: str, skip: Collection[str] = (), lemmas: Lemmas = None) -> str:
    """Apply the nine rules.

    Args:
        text: One post.
        skip: The names of rules to leave out.
        lemmas: A table from words to their lemmas. By default simplemma gives them.

    >>> clean("RT @ndma: Schools aren't closed!! #Gaja https://t.co/x")
    'user school close gaja url'
    """
    return stages(text, skip, lemmas).popitem()[1]


def clean_runs(
    runs: Sequence[str], skip: Collection[str] = (), lemmas: Lemmas = None
) -> list[list[str]]:
    """The words that `clean` leaves of each run of characters between ASCII white space.

    No rule looks across white space, so one pass of each serves all the runs.
    """
    joined = clean(f" {_BETWEEN_RUNS} ".join(runs), [*skip, "fold_white_space"], lemmas)
    return [run.split() for run in joined.split(_BETWEEN_RUNS)][: len(runs)]
