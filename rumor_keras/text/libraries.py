"""The libraries that decide which words a text has, and so what a saved model scores."""

from collections.abc import Mapping

from rumor_keras.utils.console import notice
from rumor_keras.utils.fingerprint import library_versions

# A model keeps its own lemmas, and regex changes only with Unicode. These it cannot keep, so
# setup.cfg holds each to one minor version.
_TOKENIZERS = ("jieba", "rjieba", "nltk")
TEXT_LIBRARIES = (*_TOKENIZERS, "regex", "simplemma")


def text_library_versions() -> dict[str, str]:
    return library_versions(TEXT_LIBRARIES)


def check_text_libraries(stored: Mapping[str, str], source: object) -> None:
    """Warn if a tokenizer has another minor version than when `source` was saved."""
    for name, installed in library_versions(_TOKENIZERS).items():
        if name in stored and stored[name].split(".")[:2] != installed.split(".")[:2]:
            notice(
                f"{source} was saved with {name} {stored[name]}, and this is {installed}. Scores "
                f"may differ; to rule that out, pip install {name}=={stored[name]}"
            )
