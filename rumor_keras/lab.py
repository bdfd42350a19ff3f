"""What an experiment script imports."""

import inspect
import sys
from collections.abc import Callable

from rumor_keras import cli
from rumor_keras.datasets.needs import Need
from rumor_keras.reporting.output import Output
from rumor_keras.reproduction.experiment import Experiment, Lab

__all__ = ["Lab", "experiment"]


class Script(Experiment):
    def main(self) -> None:
        """Run the experiment with the options of `rumor-keras reproduce`."""
        cli.main(["reproduce", inspect.getfile(self.make), *sys.argv[1:]])


def experiment(*needs: Need) -> Callable[[Callable[[Lab], Output]], Script]:
    """Mark a script's function. With no `--data` it runs once for each of `needs`."""
    return lambda make: Script(make, needs)
