"""The encoder path: class-balanced ridge regressions on a frozen encoder's vectors.

The flexible head has a Gaussian kernel, on a fixed number of landmark posts (Nyström's method), so
that its cost grows only with the number of posts. The regularized head is linear.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import linalg

from rumor_keras.utils.packing import pack, unpack

KERNEL_GAMMA = 2.0  # saved models depend on it
_LANDMARKS = 1500
_KERNEL_PENALTY, _LINEAR_PENALTY = 0.5, 10.0
_JITTER = 1e-3  # copies among the landmarks would make their kernel singular
_ROWS_A_BLOCK = 4096


@dataclass(frozen=True, eq=False)
class EncoderHead:
    """`weights` has a row for each landmark, each of the encoder's dimensions, and the bias."""

    mean: np.ndarray
    spread: np.ndarray
    landmarks: np.ndarray
    weights: np.ndarray

    def directions(self, vectors: np.ndarray) -> np.ndarray:
        """Standardised, and of unit length."""
        scaled = (vectors - self.mean) / self.spread
        return scaled / np.maximum(np.linalg.norm(scaled, axis=1, keepdims=True), 1e-6)

    def kernel(self, directions: np.ndarray) -> np.ndarray:
        return np.exp(KERNEL_GAMMA * (directions @ self.landmarks.T - 1))

    def margins(self, vectors: np.ndarray) -> np.ndarray:
        """One column for each column of `weights`."""
        weights = self.weights.astype(float)
        return np.concatenate(
            [
                np.hstack([self.kernel(block), block]) @ weights[:-1] + weights[-1]
                for block in _blocks(self.directions(vectors))
            ]
        )

    def to_json(self) -> dict[str, str]:
        return {name: pack(array) for name, array in vars(self).items()}

    @classmethod
    def from_json(cls, state: dict[str, Any]) -> Self:
        mean, spread = unpack(state["mean"]), unpack(state["spread"])
        landmarks = unpack(state["landmarks"]).reshape(-1, len(mean))
        weights = unpack(state["weights"]).reshape(len(landmarks) + len(mean) + 1, -1)
        return cls(mean, spread, landmarks, weights)


class EncoderTrainer:
    """Computes every event's features once, for all folds. The features use no label."""

    def __init__(self, vectors: np.ndarray, labels: np.ndarray, caution: bool, seed: int) -> None:
        self._labels = labels
        head = EncoderHead(vectors.mean(axis=0), vectors.std(axis=0) + 1e-4, *[np.zeros(0)] * 2)
        directions = head.directions(vectors)
        landmarks = directions[np.random.default_rng(seed).permutation(len(vectors))[:_LANDMARKS]]
        self._head = head = replace(head, landmarks=landmarks)
        among = head.kernel(landmarks) + _JITTER * np.eye(len(landmarks))
        root = linalg.cholesky(among, lower=True)
        self._whitening = linalg.solve_triangular(root, np.eye(len(root)), lower=True).T
        whitening = self._whitening.astype(np.float32)
        kernel = np.concatenate([head.kernel(block) @ whitening for block in _blocks(directions)])
        self._features = [(kernel, _KERNEL_PENALTY), (directions, _LINEAR_PENALTY)][: 1 + caution]

    def predict(self, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        """The margins of the `test` events, from each head as fitted to the `train` events."""
        margins = []
        for features, penalty in self._features:
            weights, bias = _ridge(features, self._labels, train, penalty)
            margins.append(features[test] @ weights + bias)
        return np.column_stack(margins)

    def finish(self, mix: np.ndarray) -> EncoderHead:
        """Fit the heads to every event, and add them up by the `(heads, sets)` weights `mix`."""
        events, count = np.arange(len(self._labels)), len(self._whitening)
        heads = np.zeros((count + len(self._head.mean) + 1, len(mix)))
        for number, (features, penalty) in enumerate(self._features):
            weights, heads[-1, number] = _ridge(features, self._labels, events, penalty)
            if number == 0:
                heads[:count, 0] = self._whitening @ weights
            else:
                heads[count:-1, 1] = weights
        return replace(self._head, weights=(heads @ mix).astype(np.float32))


def _ridge(
    features: np.ndarray, labels: np.ndarray, events: np.ndarray, penalty: float
) -> tuple[np.ndarray, float]:
    """The weights and bias that bring the events near -1 and 1, with equal class weights."""
    gram, means = penalty * np.eye(features.shape[1]), []
    for label in (0, 1):
        members = events[labels[events] == label]
        total = np.zeros(len(gram))
        for block in _blocks(members):
            rows = features[block]
            gram += (rows.T @ rows) * (len(events) / 2 / len(members))
            total += rows.sum(axis=0, dtype=float)
        means.append(total / len(members))
    centre, gap = (means[1] + means[0]) / 2, (means[1] - means[0]) / 2
    gram -= len(events) * np.outer(centre, centre)
    weights = linalg.cho_solve(linalg.cho_factor(gram, overwrite_a=True), len(events) * gap)
    return weights, float(-centre @ weights)


def _blocks(rows: np.ndarray) -> list[np.ndarray]:
    return np.array_split(rows, len(rows) // _ROWS_A_BLOCK + 1)
