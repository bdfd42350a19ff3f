"""English lemmas. They differ between releases of simplemma, so a model keeps its own table."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache


@lru_cache(maxsize=2**16)
def lemma(word: str) -> str:
    """The installed simplemma's lemma."""
    if not (word.isascii() and word.isalpha()):
        return word
    import simplemma

    found = simplemma.lemmatize(word, lang="en")
    return found.lower() if word.islower() else found


def lemma_table(words: Iterable[str]) -> dict[str, str]:
    """The lemma of each of `words` and of their other forms, where it differs from the word."""
    seen = {word for word in words if word.isascii() and word.isalpha()}
    lemmas = set(map(lemma, seen))
    forms = {form for each in lemmas for form in _forms().get(each.lower(), ())}
    pairs = ((word, lemma(word)) for word in sorted(seen | lemmas | forms))
    return {word: found for word, found in pairs if found != word}


@cache
def _forms() -> dict[str, list[str]]:
    from simplemma.strategies import DefaultDictionaryFactory

    forms = defaultdict(list)
    for form, found in DefaultDictionaryFactory().get_dictionary("en").items():
        if form != found:
            forms[found.lower()].append(form.lower())
    return dict(forms)
