"""What an experiment script imports."""

import inspect
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from rumor_keras import cli
from rumor_keras.datasets.needs import Need
from rumor_keras.errors import InputError, require_choice
from rumor_keras.reporting.output import Output
from rumor_keras.reproduction.experiment import Experiment, Lab, find_experiment
from rumor_keras.runs.run import Run

__all__ = ["Lab", "add_rows", "experiment"]


class Script(Experiment):
    def main(self) -> None:
        """Run the experiment with the options of `rumor-keras reproduce`."""
        if not self.script.is_file():
            raise InputError(
                "an experiment cannot run in a notebook; save it as a .py file and run that"
            )
        cli.main(["reproduce", str(self.script), *sys.argv[1:]])


def experiment(
    *needs: Need, multiclass: bool = False
) -> Callable[[Callable[[Lab], Output]], Script]:
    """Mark a script's function from a `Lab` to an `Output`. Its `main()` runs it as a command.

    Args:
        needs: The corpora of the papers that it is about. With no `--data` it runs on each.
        multiclass: It also works with other classes than rumor and non-rumor.

    >>> from rumor_keras.datasets.needs import WEIBO
    >>> from rumor_keras.reporting.table import Table
    >>> @experiment(WEIBO)
    ... def svm(lab):
    ...     table = Table(["Accuracy"])
    ...     table.add(lab.run({"svm": Run("tfidf-svm")})["svm"].score())
    ...     return Output("The SVM", table)
    >>> svm.needs[0].stand_in
    'ced'
    """
    return lambda make: Script(make, needs, Path(inspect.getfile(make)), multiclass)


def add_rows(target: str, rows: Mapping[str, Run]) -> Script:
    """A paper's table with your own models in it. Its `main()` runs it as a command.

    Each model is run on the events of the table's row for the same model name, and is shown with
    its paired difference from that row. The results are named after your script, so they do not
    replace the table's own.

    Args:
        target: `table4` or `table8`.
        rows: The name of each new row, and its run.

    >>> table = add_rows("table4", {"Wider DLSTM": Run("dlstm", {"rnn_units": 64})})
    >>> list(table.own_rows)
    ['Wider DLSTM']
    """
    require_choice("table for your own rows", target, ("table4", "table8"))
    table, script = find_experiment(target), Path(inspect.stack(0)[1].filename)
    return Script(table.make, table.needs, script, own_rows=dict(rows))
