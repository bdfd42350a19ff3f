"""Keras's update rules, each as one fused TensorFlow kernel.

Keras makes a pass over the weights for every operation in a rule. With millions of weights and
small batches, that costs more than the gradients do.
"""

from collections.abc import Sequence
from typing import Literal

from rumor_keras.utils.backend import tf

Rule = Literal["adagrad", "rmsprop", "adam"]
_EPSILON = 1e-7


class FusedOptimizer:
    """Keras's defaults, but Adagrad's accumulator starts at 0, as it did in 2019."""

    def __init__(self, rule: Rule, learning_rate: float, variables: Sequence[tf.Variable]) -> None:
        self.rule = rule
        self.learning_rate = learning_rate
        self.variables = variables
        # Adagrad's kernel has no epsilon under the root; starting the sum there is the same.
        starts = [_EPSILON] if rule == "adagrad" else [0.0, 0.0]
        self._slots = [[tf.Variable(tf.fill(v.shape, s)) for s in starts] for v in variables]
        self._steps = tf.Variable(0.0)

    def apply(self, gradients: Sequence[tf.Tensor | tf.IndexedSlices]) -> None:
        steps, rate = self._steps.assign_add(1), self.learning_rate
        powers = {"beta1_power": 0.9**steps, "beta2_power": 0.999**steps}
        for variable, slots, gradient in zip(self.variables, self._slots, gradients, strict=True):
            first, second = slots[0].handle, slots[-1].handle
            common = {"var": variable.handle, "lr": rate, "grad": tf.convert_to_tensor(gradient)}
            if self.rule == "adagrad":
                tf.raw_ops.ResourceApplyAdagrad(accum=first, **common)
            elif self.rule == "rmsprop":
                tf.raw_ops.ResourceApplyRMSProp(
                    ms=first, mom=second, rho=0.9, momentum=0.0, epsilon=_EPSILON, **common
                )
            else:
                tf.raw_ops.ResourceApplyAdam(
                    m=first, v=second, beta1=0.9, beta2=0.999, epsilon=_EPSILON, **powers, **common
                )
