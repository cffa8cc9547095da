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

Layer = dict[str, Tensor]  # One layer's matrices, by the last part of their names.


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
    def __init__(self, weights: dict[str, Array], compiled: bool = False) -> None:
        super().__init__()
        self.layers = count_layers(weights)
        self.matrices = nn.ParameterList(nn.Parameter(torch.tensor(matrix)) for matrix in weights.values())
        self.named = dict(zip(weights, self.matrices, strict=True))
        # Layers share their compiled code, which is far quicker to build than the whole network's.
        self.encode = torch.compile(_encoder_layer, dynamic=False) if compiled else _encoder_layer
        self.decode = torch.compile(_decoder_layer, dynamic=False) if compiled else _decoder_layer

    def forward(self, points: Tensor, variables: Tensor, tokens: Tensor) -> Tensor:
        """The logits of each token, given those before it."""
        memory = torch.cat([self._embed("v", variables) + self.named["vid"], self._embed("p", points)], dim=1)
        for index in range(self.layers):
            memory = self.encode(self._layer(f"e{index}."), memory)
        memory = _normalise(memory)
        earlier = functional.pad(tokens[:, :-1], (1, 0), value=START)
        states = functional.embedding(earlier, self.named["tok"]) + self.named["pos"][: tokens.shape[1]]
        for index in range(self.layers):
            states = self.decode(self._layer(f"d{index}."), states, memory)
        return self._linear("out", _normalise(states))

    def loss(self, points: Tensor, variables: Tensor, tokens: Tensor) -> Tensor:
        logits = self(points.float(), variables.float(), tokens).float()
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

    def _layer(self, prefix: str) -> Layer:
        return {name.removeprefix(prefix): matrix for name, matrix in self.named.items() if name.startswith(prefix)}


def _encoder_layer(layer: Layer, states: Tensor) -> Tensor:
    return _feed_forward(layer, _self_attention(layer, states, causal=False))


def _decoder_layer(layer: Layer, states: Tensor, memory: Tensor) -> Tensor:
    states = _self_attention(layer, states, causal=True)
    keys, values = functional.linear(memory, layer["kv"]).chunk(2, dim=-1)
    attended = _attend(functional.linear(_normalise(states), layer["q"]), keys, values, causal=False)
    return _feed_forward(layer, states + functional.linear(attended, layer["o2"]))


def _self_attention(layer: Layer, states: Tensor, causal: bool) -> Tensor:
    queries, keys, values = functional.linear(_normalise(states), layer["qkv"]).chunk(3, dim=-1)
    return states + functional.linear(_attend(queries, keys, values, causal), layer["o"])


def _feed_forward(layer: Layer, states: Tensor) -> Tensor:
    return states + functional.linear(functional.linear(_normalise(states), layer["a"]).relu().square(), layer["b"])


def _normalise(states: Tensor) -> Tensor:
    return functional.rms_norm(states, states.shape[-1:], eps=NORM_EPSILON).to(states.dtype)


def _attend(queries: Tensor, keys: Tensor, values: Tensor, causal: bool) -> Tensor:
    queries, keys, values = (part.unflatten(-1, (HEADS, -1)).transpose(1, 2) for part in (queries, keys, values))
    heads = functional.scaled_dot_product_attention(
        _normalise(queries), _normalise(keys), values, is_causal=causal, scale=ATTENTION_SCALE
    )
    return heads.transpose(1, 2).flatten(2)
