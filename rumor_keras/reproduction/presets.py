"""How many seeds and epochs the experiments get."""

from typing import NamedTuple

PAPER_EPOCHS = 80  # DRNN paper, section 4.4


class Preset(NamedTuple):
    """One choice of `--preset`.

    Args:
        seeds: The seeds of a table's main rows.
        claim_seeds: The seeds of the runs behind a claim that is a close call.
        side_seeds: The seeds of slow rows that no claim rests on.
        long_runs: Whether Table 4 and Figure 4 also train their DRNNs for the paper's 80 epochs.
        min_epochs: No network stops before this many epochs.
    """

    seeds: int
    claim_seeds: int
    side_seeds: int
    long_runs: bool = False
    min_epochs: int = 0


# From the least work to the most.
PRESETS = {
    "quick": Preset(seeds=1, claim_seeds=1, side_seeds=1),
    "reference": Preset(seeds=3, claim_seeds=5, side_seeds=1, long_runs=True),
    "full": Preset(seeds=5, claim_seeds=8, side_seeds=5, long_runs=True, min_epochs=PAPER_EPOCHS),
}
