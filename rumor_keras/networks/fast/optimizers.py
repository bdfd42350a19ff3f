"""Keras's optimizers with each update as one TensorFlow kernel.

Keras makes a pass over the weights for every operation of an update. With millions of weights and
small batches, that costs more than the gradients do. What a kernel lacks is left to Keras.
"""

from functools import partial
from typing import Any

from rumor_keras.utils.backend import keras, tf

_serializable = keras.saving.register_keras_serializable("rumor_keras")


def faster(optimizer: keras.optimizers.Optimizer) -> keras.optimizers.Optimizer:
    """A new optimizer that takes the same steps, or else `optimizer` itself."""
    kind = _FASTER.get(type(optimizer))
    if kind is None or optimizer.built or hasattr(optimizer, "_exclude_from_weight_decay"):
        return optimizer
    config = optimizer.get_config()
    if isinstance(config["learning_rate"], dict):  # a schedule, which Keras may not find by name
        return optimizer
    if kind is FastAdagrad:
        # The kernel has no epsilon under its root. Starting the sum there is the same.
        config["initial_accumulator_value"] += config["epsilon"]
        config["epsilon"] = 0.0
    return kind.from_config(config)


def _is_dense(gradient: Any) -> bool:
    return not isinstance(gradient, tf.IndexedSlices) and gradient.dtype == tf.float32


@_serializable
class FastAdagrad(keras.optimizers.Adagrad):
    def update_step(self, gradient: Any, variable: tf.Variable, learning_rate: Any) -> None:
        by_keras = partial(super().update_step, gradient, variable, learning_rate)
        if self.epsilon or gradient.dtype != tf.float32:
            return by_keras()
        arguments = {
            "var": variable.handle,
            "accum": self._accumulators[self._get_variable_index(variable)].value.handle,
            "lr": tf.cast(learning_rate, tf.float32),
        }
        if _is_dense(gradient):
            tf.raw_ops.ResourceApplyAdagrad(grad=gradient, **arguments)
            return

        def by_kernel() -> None:
            rows = {"grad": gradient.values, "indices": gradient.indices}
            tf.raw_ops.ResourceSparseApplyAdagrad(**rows, **arguments)

        # The kernel would take a row's second gradient as a second step, and Keras does not.
        distinct = tf.size(tf.unique(gradient.indices).y) == tf.size(gradient.indices)
        tf.cond(distinct, by_kernel, by_keras)


@_serializable
class FastRMSprop(keras.optimizers.RMSprop):
    def build(self, var_list: list[keras.Variable]) -> None:
        if not self.built:
            super().build(var_list)
            self._steps = [self.add_variable_from_reference(v, "step") for v in var_list]

    def update_step(self, gradient: Any, variable: tf.Variable, learning_rate: Any) -> None:
        if self.momentum or self.centered or gradient.dtype != tf.float32:
            return super().update_step(gradient, variable, learning_rate)
        place, rate = self._get_variable_index(variable), tf.cast(learning_rate, tf.float32)
        velocity = self._velocities[place].value
        if _is_dense(gradient):
            tf.raw_ops.ResourceApplyRMSProp(
                var=variable.handle,
                ms=velocity.handle,
                mom=self._steps[place].value.handle,
                lr=rate,
                rho=self.rho,
                momentum=0.0,
                epsilon=self.epsilon,
                grad=gradient,
            )
            return
        # An embedding has a gradient for each use of a word, and Keras squares them one by one.
        rows, uses = tf.unique(gradient.indices)
        total, squares = (
            tf.math.unsorted_segment_sum(values, uses, tf.size(rows))
            for values in (gradient.values, tf.square(gradient.values))
        )
        velocity.assign(velocity * self.rho)
        latest = tf.gather_nd(velocity, rows[:, None]) + (1 - self.rho) * squares
        velocity.scatter_nd_update(rows[:, None], latest)
        variable.scatter_nd_sub(rows[:, None], rate * total * tf.math.rsqrt(latest + self.epsilon))


@_serializable
class FastAdam(keras.optimizers.Adam):
    def update_step(self, gradient: Any, variable: tf.Variable, learning_rate: Any) -> None:
        if self.amsgrad or not _is_dense(gradient):
            return super().update_step(gradient, variable, learning_rate)
        place, step = self._get_variable_index(variable), tf.cast(self.iterations + 1, tf.float32)
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=self._momentums[place].value.handle,
            v=self._velocities[place].value.handle,
            beta1_power=self.beta_1**step,
            beta2_power=self.beta_2**step,
            lr=tf.cast(learning_rate, tf.float32),
            beta1=self.beta_1,
            beta2=self.beta_2,
            epsilon=self.epsilon,
            grad=gradient,
        )


_FASTER: dict[type, Any] = {
    keras.optimizers.Adagrad: FastAdagrad,
    keras.optimizers.RMSprop: FastRMSprop,
    keras.optimizers.Adam: FastAdam,
}
