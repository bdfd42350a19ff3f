"""How far several raters agree: Fleiss' kappa, and each item's majority label."""

from collections import Counter
from collections.abc import Sequence

from rumor_keras.errors import InputError


def fleiss_kappa(items: Sequence[Sequence[str]]) -> float | None:
    """`items` holds each item's ratings. Items with fewer than two do not count.

    None if every rating is the same label, as chance agreement is then total.
    """
    tallies = [Counter(ratings) for ratings in items if len(ratings) >= 2]
    if not tallies:
        raise InputError("no item has two ratings; give one column of labels for each rater")
    observed = 0.0
    shares: dict[str, float] = {}
    for tally in tallies:
        raters = tally.total()
        observed += sum(n * (n - 1) for n in tally.values()) / (raters * (raters - 1))
        for label, count in tally.items():
            shares[label] = shares.get(label, 0) + count / raters / len(tallies)
    if len(shares) == 1:
        return None
    chance = sum(share**2 for share in shares.values())
    return (observed / len(tallies) - chance) / (1 - chance)


def majority(ratings: Sequence[str]) -> list[str]:
    """The commonest label, or all that tie for it."""
    tally = Counter(ratings)
    return sorted(label for label, count in tally.items() if count == max(tally.values()))
