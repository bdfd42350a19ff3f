"""DRNN paper, section 2.2.3, Figure 2: the eight layers, drawn from the built model."""

from rumor_keras.datasets.needs import WEIBO
from rumor_keras.lab import Lab, experiment
from rumor_keras.reporting.architecture import draw_layers, layer_table
from rumor_keras.reporting.output import Output


@experiment(WEIBO)
def figure2(lab: Lab) -> Output:
    from rumor_keras.networks.drnn.builder import build_drnn

    layers = build_drnn("lstm").layers
    return Output(
        "Figure 2. The DRNN, with LSTM cells", layer_table(layers), figure=draw_layers(layers)
    )


if __name__ == "__main__":
    figure2.main()
