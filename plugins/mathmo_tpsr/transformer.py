"""The pretrained encoder-decoder, in numpy. MODEL_CARD.md describes the weights and their format."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from mathmo_tpsr.backbones import Policy
from mathmo_tpsr.features import describe
from mathmo_tpsr.tokens import START, Array, Skeleton

SHIPPED_WEIGHTS = Path(__file__).with_name("weights.npz")
HEADS = 4
ATTENTION_SCALE = 0.2  # Queries and keys are normalised, so this is not the usual inverse square root.
NORM_EPSILON = 1e-6


def read_weights(path: Path) -> dict[str, Array]:
    """Every matrix of a weights file as float32, shaped (outputs, inputs)."""
    with np.load(path) as file:
        stored = dict(file)
    return {
        name: matrix.astype(np.float32) * stored.get(f"{name}_s", np.ones(1, np.float32))[:, None]
        for name, matrix in stored.items()
        if matrix.ndim == 2
    }


def count_layers(weights: dict[str, Array]) -> int:
    return sum(name.endswith(".kv") for name in weights)


@cache
def pretrained() -> "Transformer":
    return Transformer(SHIPPED_WEIGHTS)


class Transformer:
    """A backbone that reads a weights file, such as one that `python -m mathmo_tpsr.train` wrote."""

    def __init__(self, path: Path | str) -> None:
        self.weights = read_weights(Path(path))
        self.layers = count_layers(self.weights)

    def policy(self, inputs: Array, target: Array) -> Policy:
        return _Decoder(self, self.encode(*describe(inputs, target)))

    def encode(self, points: Array, variables: Array) -> Array:
        states = np.vstack([self._embed("v", variables) + self.weights["vid"], self._embed("p", points)])
        for layer in range(self.layers):
            queries, keys, values = _heads(self.linear(f"e{layer}.qkv", _normalise(states)), 3)
            states += self.linear(f"e{layer}.o", _merge(_attend(queries, _normalise(keys), values)))
            states += self.feed_forward(f"e{layer}", states)
        return _normalise(states)

    def linear(self, name: str, states: Array) -> Array:
        return (self.weights[name] @ states.T).T

    def feed_forward(self, layer: str, states: Array) -> Array:
        return self.linear(f"{layer}.b", np.square(np.maximum(self.linear(f"{layer}.a", _normalise(states)), 0)))

    def _embed(self, kind: str, features: Array) -> Array:
        return self.linear(f"{kind}2", np.maximum(self.linear(f"{kind}1", features) + self.weights[f"{kind}b"], 0))


class _Decoder:
    """Decodes a batch of prefixes one position at a time, keeping the keys and values of every prefix it has seen."""

    def __init__(self, model: Transformer, memory: Array) -> None:
        self.model = model
        projections = (_heads(model.linear(f"d{layer}.kv", memory), 2) for layer in range(model.layers))
        self.memory = [(_normalise(keys), np.ascontiguousarray(values)) for keys, values in projections]
        self.slots: dict[Skeleton, list[int]] = {}  # Where each position of a prefix lies in `past`.
        self.past = np.empty((model.layers, 2, HEADS, 512, memory.shape[1] // HEADS), np.float32)

    def __call__(self, prefixes: Sequence[Skeleton]) -> Array:
        model, paths = self.model, self._paths(prefixes)
        last_tokens = [prefix[-1] if prefix else START for prefix in prefixes]
        states = model.weights["tok"][last_tokens] + model.weights["pos"][len(prefixes[0])]
        for layer, (past_keys, past_values) in enumerate(self.past):
            queries, keys, values = _heads(model.linear(f"d{layer}.qkv", _normalise(states)), 3)
            past_keys[:, paths[:, -1]], past_values[:, paths[:, -1]] = _normalise(keys), values
            attended = _attend(queries[:, :, None], past_keys.take(paths, axis=1), past_values.take(paths, axis=1))
            states += model.linear(f"d{layer}.o", _merge(attended[:, :, 0]))
            (queries,) = _heads(model.linear(f"d{layer}.q", _normalise(states)), 1)
            states += model.linear(f"d{layer}.o2", _merge(_attend(queries, *self.memory[layer])))
            states += model.feed_forward(f"d{layer}", states)
        return model.linear("out", _normalise(states))

    def _paths(self, prefixes: Sequence[Skeleton]) -> np.ndarray:
        if unseen := [prefix[:-1] for prefix in prefixes if prefix and prefix[:-1] not in self.slots]:
            self(unseen)
        for prefix in prefixes:
            self.slots.setdefault(prefix, [*(self.slots[prefix[:-1]] if prefix else []), len(self.slots)])
        while len(self.slots) > self.past.shape[3]:
            self.past = np.concatenate([self.past, np.empty_like(self.past)], axis=3)
        return np.array([self.slots[prefix] for prefix in prefixes])


def _normalise(states: Array) -> Array:
    return states / np.sqrt(np.einsum("...i,...i", states, states) / states.shape[-1] + NORM_EPSILON)[..., None]


def _heads(states: Array, parts: int) -> Array:
    """(parts, heads, positions, channels) from (positions, features)."""
    return np.ascontiguousarray(states.reshape(len(states), parts, HEADS, -1).transpose(1, 2, 0, 3))


def _merge(heads: Array) -> Array:
    return heads.transpose(1, 0, 2).reshape(heads.shape[1], -1)


def _attend(queries: Array, normalised_keys: Array, values: Array) -> Array:
    # Normalised scores are bounded, so the exponential cannot overflow.
    odds = np.exp(ATTENTION_SCALE * _normalise(queries) @ normalised_keys.swapaxes(-1, -2))
    return odds @ values / odds.sum(axis=-1, keepdims=True)
