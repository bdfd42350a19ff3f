"""RDNN paper, section 4.8, Figure 5: the nine layers, drawn from the built model."""

from rumor_keras.datasets.needs import GAJA, KAGGLE
from rumor_keras.lab import Lab, experiment
from rumor_keras.reporting.architecture import draw_layers, layer_table
from rumor_keras.reporting.output import Output


@experiment(GAJA, KAGGLE)
def figure5(lab: Lab) -> Output:
    from rumor_keras.networks.rdnn.builder import build_rdnn

    layers = build_rdnn().layers[1:]  # the paper does not count the input
    note = (
        "The paper prints 16,512 and 129 parameters for the dense layers. The second would be one "
        "sigmoid unit; we follow its algorithm, which ends in a softmax."
    )
    return Output(
        "Figure 5. The RDNN's nine layers", layer_table(layers), [note], draw_layers(layers)
    )


if __name__ == "__main__":
    figure5.main()
