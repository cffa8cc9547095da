"""The backbone in torch, for training. `mathmo_tpsr.transformer` computes the same function in numpy."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mathmo_tpsr.features import POINT_FEATURES, VARIABLE_FEATURES
from mathmo_tpsr.tokens import MAX_TOKENS, MAX_VARIABLES, NAMES, PAD, START, Array
from mathmo_tpsr.transformer import ATTENTION_SCALE, HEADS, NORM_EPSILON, count_layers


def random_weights(width: int, layers: int, rng: np.random.Generator) -> dict[str, Array]:
    """A new network's matrices, by the names of the weights format. Each block starts near the identity."""
    hidden = 3 * width // 2
    shapes = {"vid": (MAX_VARIABLES, width), "tok": (len(NAMES), width), "pos": (MAX_TOKENS, width)}
    shapes["out"] = len(NAMES), width
    for kind, features in ("p", POINT_FEATURES), ("v", VARIABLE_FEATURES):
        shapes |= {f"{kind}1": (hidden, features), f"{kind}b": (1, hidden), f"{kind}2": (width, hidden)}
    shared = {"qkv": (3 * width, width), "o": (width, width), "a": (4 * width, width), "b": (width, 4 * width)}
    cross = {"q": (width, width), "kv": (2 * width, width), "o2": (width, width)}
    for layer in range(layers):
        shapes |= {f"e{layer}.{part}": shape for part, shape in shared.items()}
        shapes |= {f"d{layer}.{part}": shape for part, shape in (shared | cross).items()}
    gains = {"o": 0.1, "o2": 0.1, "b": 0.1, "out": 0.1, **dict.fromkeys(["vid", "tok", "pos"], width**0.5 / 2)}
    return {
        name: rng.normal(0, gains.get(name.split(".")[-1], 1) / shape[1] ** 0.5, shape).astype(np.float32)
        for name, shape in shapes.items()
    }


class Network(nn.Module):
    def __init__(self, weights: dict[str, Array]) -> None:
        super().__init__()
        self.layers = count_layers(weights)
        self.matrices = nn.ParameterList(nn.Parameter(torch.tensor(matrix)) for matrix in weights.values())
        self.named = dict(zip(weights, self.matrices, strict=True))

    def forward(self, points: Tensor, variables: Tensor, tokens: Tensor) -> Tensor:
        """The logits of each token, given those before it."""
        memory = torch.cat([self._embed("v", variables) + self.named["vid"], self._embed("p", points)], dim=1)
        for layer in (f"e{index}" for index in range(self.layers)):
            memory = self._feed_forward(layer, self._self_attention(layer, memory, causal=False))
        memory = _normalise(memory)
        earlier = functional.pad(tokens[:, :-1], (1, 0), value=START)
        states = functional.embedding(earlier, self.named["tok"]) + self.named["pos"][: tokens.shape[1]]
        for layer in (f"d{index}" for index in range(self.layers)):
            states = self._self_attention(layer, states, causal=True)
            keys, values = self._linear(f"{layer}.kv", memory).chunk(2, dim=-1)
            attended = _attend(self._linear(f"{layer}.q", _normalise(states)), keys, values, causal=False)
            states = self._feed_forward(layer, states + self._linear(f"{layer}.o2", attended))
        return self._linear("out", _normalise(states))

    def loss(self, points: Tensor, variables: Tensor, tokens: Tensor) -> Tensor:
        logits = self(points, variables, tokens).float()
        return functional.cross_entropy(logits.flatten(0, 1), tokens.flatten(), ignore_index=PAD)

    def weights(self) -> dict[str, Array]:
        return {name: matrix.detach().cpu().numpy() for name, matrix in self.named.items()}

    def export(self, path: Path) -> None:
        """Write the weights format: block matrices as int8 with a scale for each row, the rest as float16."""
        stored: dict[str, Any] = {}
        for name, matrix in self.weights().items():
            if "." in name:
                scales = stored[f"{name}_s"] = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / 127
                stored[name] = np.rint(matrix / scales[:, None]).astype(np.int8)
            else:
                stored[name] = matrix.astype(np.float16)
        np.savez_compressed(path, **stored)

    def _linear(self, name: str, states: Tensor) -> Tensor:
        return functional.linear(states, self.named[name])

    def _embed(self, kind: str, features: Tensor) -> Tensor:
        return self._linear(f"{kind}2", (self._linear(f"{kind}1", features) + self.named[f"{kind}b"]).relu())

    def _self_attention(self, layer: str, states: Tensor, causal: bool) -> Tensor:
        queries, keys, values = self._linear(f"{layer}.qkv", _normalise(states)).chunk(3, dim=-1)
        return states + self._linear(f"{layer}.o", _attend(queries, keys, values, causal))

    def _feed_forward(self, layer: str, states: Tensor) -> Tensor:
        return states + self._linear(f"{layer}.b", self._linear(f"{layer}.a", _normalise(states)).relu().square())


def _normalise(states: Tensor) -> Tensor:
    return functional.rms_norm(states, states.shape[-1:], eps=NORM_EPSILON).to(states.dtype)


def _attend(queries: Tensor, keys: Tensor, values: Tensor, causal: bool) -> Tensor:
    queries, keys, values = (part.unflatten(-1, (HEADS, -1)).transpose(1, 2) for part in (queries, keys, values))
    heads = functional.scaled_dot_product_attention(
        _normalise(queries), _normalise(keys), values, is_causal=causal, scale=ATTENTION_SCALE
    )
    return heads.transpose(1, 2).flatten(2)
