"""The towers of SigLIP and OpenCLIP as ONNX graphs, each of which gives one embedding."""

import math
from typing import BinaryIO

import numpy as np
from onnx import TensorProto, helper

from leafset.arrays import Floats
from leafset.features.encoders.layers import ALL, RUNTIME, Layers, patches_input, with_gain_folded
from leafset.features.encoders.own.spec import Towers
from leafset.features.encoders.spec import Tower
from leafset.features.encoders.towers.weights import ROLES
from leafset.features.encoders.weights import Weights

_ACTIVATIONS = {"gelu": "Gelu", "gelu_pytorch_tanh": "FastGelu", "quick_gelu": "QuickGelu"}
_LEAST_COLUMN = 1e-3
_MIXED_CHANNELS = 16


class _TowerGraph(Layers[Tower]):
    """A few channels are far larger than the rest, and would leave those no steps in 8 bits.

    So each norm's gains move into the next matrix, the matrix's columns are evened out, and each
    channel is mixed with its neighbours. In floats, none of that changes a product.
    """

    def __init__(self, spec: Tower, weights: Weights, data: BinaryIO, location: str) -> None:
        super().__init__(spec, weights, data, location)
        self._stored = weights
        self._never_rounded: set[str] = set()

    def layers(self, tokens: str, count: int) -> str:
        for number in range(count):
            self._fold_gains(number)
            tokens = self.layer(tokens, number)
        return tokens

    def projected(self, tokens: str, start: int, end: int) -> str:
        """The embedding, from the one token in those rows."""
        tokens = self.layers(tokens, self.spec.layers - 1)
        self._fold_gains(self.spec.layers - 1)
        token = self.norm(self.last_layer(tokens, start, end), "layernorm")
        return self.linear(token, *self.pair("projection"), quantised=False)

    def norm(self, tokens: str, name: str) -> str:
        normed = super().norm(tokens, name)
        # Later layers amplify the first one's errors.
        if name.startswith("encoder.layer.0."):
            self._never_rounded.add(normed)
        return normed

    def activated(self, hidden: str) -> str:
        return self.op(_ACTIVATIONS[self.spec.activation], hidden, domain=RUNTIME)

    def linear(self, values: str, matrix: Floats, bias: Floats, quantised: bool) -> str:
        if quantised:
            return self.by_token(values, matrix, bias, quantised)
        return super().linear(values, matrix, bias, quantised)

    def by_token(self, values: str, matrix: Floats, bias: Floats, quantised: bool) -> str:
        if not quantised or values in self._never_rounded:
            return self.linear(values, matrix, bias, quantised=False)
        scales, width = _column_scales(matrix), matrix.shape[1]
        block = math.gcd(width, _MIXED_CHANNELS)
        values = self._reshaped(self.op("Mul", values, self.constant(scales)), -1, block)
        values = self.op("MatMul", values, self.constant(_mixed(np.eye(block, dtype="f"), block)))
        values = self._reshaped(values, 1, -1, width)
        return super().by_token(values, _mixed(matrix / scales, block), bias, quantised)

    def _reshaped(self, values: str, *shape: int) -> str:
        return self.op("Reshape", values, self.constant(np.array(shape, np.int64)))

    def _fold_gains(self, number: int) -> None:
        prefix = f"encoder.layer.{number}."
        projections = [f"{prefix}attention.attention.{role}" for role in ROLES]
        weights = with_gain_folded(self._stored, prefix + "norm1", projections)
        self.weights = with_gain_folded(weights, prefix + "norm2", [prefix + "mlp.fc1"])


class ImageGraph(_TowerGraph):
    """Inputs: `patches`, as bytes (1, n, side*side*3), and their `positions` (1, n, width)."""

    def __init__(self, towers: Towers, weights: Weights, data: BinaryIO, location: str) -> None:
        super().__init__(towers.image, weights, data, location)
        self._towers = towers

    def build(self) -> bytes:
        stated = self._towers.preprocessing
        tokens = self.placed_patches(stated.mean, stated.deviation)
        if self.spec.family == "siglip":
            embedding = self._pooled(self.layers(tokens, self.spec.layers))
        else:
            embedding = self.projected(self.norm(self.after_leading(tokens), "first_norm"), 0, 1)
        return self.serialised("image", patches_input(self._towers.patch_side), embedding)

    def _pooled(self, tokens: str) -> str:
        """SigLIP has no class token. A learnt query attends to the patches instead."""
        others = self.project(self.norm(tokens, "layernorm"), "head.", ("key", "value"))
        self.quantised = False
        query = self.project(self.constant(self.weights["head.probe"]), "head.", ("query",))
        pooled = self.attend(query + others, "head.")
        return self.op("Add", pooled, self.perceptron(pooled, "head.", quantised=False))


class TextGraph(_TowerGraph):
    """Inputs: the embeddings of a text's `words`, and their `positions`, each (1, n, width)."""

    def build(self) -> bytes:
        embedding = self.projected(self.op("Add", "words", "positions"), -1, ALL)
        words = helper.make_tensor_value_info("words", TensorProto.FLOAT, [1, "n", self.spec.width])
        return self.serialised("text", words, embedding)

    def attention(self, tokens: str, prefix: str, **attributes: int) -> str:
        return super().attention(tokens, prefix, unidirectional=int(self.spec.family == "openclip"))


def _column_scales(matrix: Floats) -> Floats:
    """The root of each column's usual size, so that the values take on half of its unevenness."""
    rows = matrix / np.maximum(np.abs(matrix).max(axis=1, keepdims=True), 1e-30)
    scales: Floats = np.sqrt(np.maximum(np.sqrt((rows**2).mean(axis=0)), _LEAST_COLUMN))
    return scales


def _mixed(matrix: Floats, block: int) -> Floats:
    """The Hadamard transform of each block of columns, in sums that every machine rounds alike."""
    mixed = matrix
    for step in range(block.bit_length() - 1):
        first, second = mixed.reshape(-1, 2, 1 << step).swapaxes(0, 1)
        mixed = np.stack([first + second, first - second], axis=1)
    return mixed.reshape(matrix.shape) / np.float32(math.sqrt(block))
