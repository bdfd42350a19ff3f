"""DRNN paper, section 2.2.3, Table 2: the eight layers, read from the built model."""

from rumor_keras.datasets.needs import WEIBO
from rumor_keras.lab import Lab, experiment
from rumor_keras.reporting.architecture import layer_table
from rumor_keras.reporting.output import Output


@experiment(WEIBO)
def table2(lab: Lab) -> Output:
    from rumor_keras.networks.drnn.builder import build_drnn

    note = "Shown with LSTM cells. The layers are the same for every corpus."
    return Output(
        "Table 2. The DRNN's eight layers", layer_table(build_drnn("lstm").layers), [note]
    )


if __name__ == "__main__":
    table2.main()
