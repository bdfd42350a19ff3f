"""What tables and figures call a model, and themselves."""

import re

from rumor_keras.detector.registry import MODELS


def title(line: str) -> str:
    """For a model's name, or for "name, how it differs"."""
    model, comma, difference = line.partition(", ")
    return MODELS[model].title + comma + difference


def unnumbered(heading: str) -> str:
    return re.sub(r"^(RDNN )?(Table|Figure) \d+\w?\. ", "", heading)
