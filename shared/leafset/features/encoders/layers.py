"""A transformer's layers as ONNX nodes, with matrix products in 8 bits."""

from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Sequence
from typing import BinaryIO, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from leafset.arrays import Floats
from leafset.features.encoders.spec import Channels, Tower, Transformer
from leafset.features.encoders.weights import Weights

ALL = np.iinfo(np.int64).max
RUNTIME = "com.microsoft"
# With 7 bits, AVX2's paired products cannot saturate, so every processor computes the same sums.
_LARGEST_WEIGHT = 63
_LEAST_SCALE = np.float32(1e-12)
_INLINE_BYTES = 1024
_ALIGNMENT = 64

_Spec = TypeVar("_Spec", Transformer, Tower)


def with_gain_folded(weights: Weights, norm: str, linears: Sequence[str]) -> Weights:
    """The same network, with the norm's gains and shifts in the matrices that follow it."""
    gain, shift = weights[norm + ".weight"], weights[norm + ".bias"]
    folded = {norm + ".weight": np.ones_like(gain), norm + ".bias": np.zeros_like(shift)}
    for linear in linears:
        matrix = weights[linear + ".weight"]
        folded[linear + ".weight"] = matrix * gain
        folded[linear + ".bias"] = weights[linear + ".bias"] + (matrix * shift).sum(axis=1)
    return ChainMap(folded, weights)  # type: ignore[arg-type]


def patches_input(side: int) -> ValueInfoProto:
    return helper.make_tensor_value_info("patches", TensorProto.UINT8, [1, "n", 3 * side**2])


class Layers(ABC, Generic[_Spec]):
    """`weights` have the names that transformers gives DINOv2's.

    The matrices are written to `data` one at a time, so that few are in memory. The graph expects
    that file under the name `location`.
    """

    def __init__(self, spec: _Spec, weights: Weights, data: BinaryIO, location: str) -> None:
        self.spec: _Spec = spec
        self.weights = weights
        self.data = data
        self.location = location
        self.quantised = spec.arithmetic != "floats"
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    @abstractmethod
    def build(self) -> bytes: ...

    @abstractmethod
    def activated(self, hidden: str) -> str: ...

    def serialised(self, name: str, first_input: ValueInfoProto, output: str) -> bytes:
        """The graph takes `first_input` and `positions`, and gives `output` as `tokens`."""
        self.nodes.append(helper.make_node("Identity", [output], ["tokens"]))
        describe = helper.make_tensor_value_info
        inputs = [first_input, describe("positions", TensorProto.FLOAT, [1, "n", self.spec.width])]
        outputs = [describe("tokens", TensorProto.FLOAT, [1, "m", None])]
        model = helper.make_model(
            helper.make_graph(self.nodes, name, inputs, outputs, self.constants),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME, 1)],
            ir_version=9,
        )
        return bytes(model.SerializeToString())

    def placed_patches(self, mean: Channels, deviation: Channels) -> str:
        """The tokens of the inputs `patches`, which are bytes, and `positions`."""
        kernel, bias = self.pair("embeddings.patch_embeddings.projection")
        centre, spread = 255 * np.array([mean, deviation], np.float32)
        kernel = kernel.transpose(0, 2, 3, 1) / spread
        bias = bias - (kernel * centre).sum(axis=(1, 2, 3))
        pixels = self.op("Cast", "patches", to=TensorProto.FLOAT)
        embedded = self.linear(pixels, kernel.reshape(self.spec.width, -1), bias, quantised=False)
        return self.op("Add", embedded, "positions")

    def after_leading(self, tokens: str, registers: int = 0) -> str:
        """Puts the class token and the registers first."""
        first_position = self.weights["embeddings.position_embeddings"][:, :1]
        leading = self.weights["embeddings.cls_token"] + first_position
        if registers:
            leading = np.hstack([leading, self.weights["embeddings.register_tokens"]])
        return self.op("Concat", self.constant(leading), tokens, axis=1)

    def layer(self, tokens: str, number: int, *, float_perceptron: bool = False) -> str:
        prefix = f"encoder.layer.{number}."
        tokens = self.op("Add", tokens, self.attention(tokens, prefix))
        change = self.perceptron(tokens, prefix, self.quantised and not float_perceptron)
        return self.op("Add", tokens, change)

    def last_layer(self, tokens: str, start: int, end: int) -> str:
        """Computed for those rows alone."""
        prefix = f"encoder.layer.{self.spec.layers - 1}."
        kept = self.rows(tokens, start, end)
        normed = self.norm(tokens, prefix + "norm1")
        query = self.project(self.rows(normed, start, end), prefix, ("query",))
        others = self.project(normed, prefix, ("key", "value"))
        kept = self.op("Add", kept, self.attend(query + others, prefix))
        return self.op("Add", kept, self.perceptron(kept, prefix, self.quantised))

    def attention(self, tokens: str, prefix: str, **attributes: int) -> str:
        normed = self.norm(tokens, prefix + "norm1")
        parts = self.project(normed, prefix, ("query", "key", "value"))
        return self.attend(parts, prefix, **attributes)

    def rows(self, tokens: str, start: int, end: int) -> str:
        bounds = (self.constant(np.array([value], np.int64)) for value in (start, end, 1))
        return self.op("Slice", tokens, *bounds)

    def perceptron(self, tokens: str, prefix: str, quantised: bool) -> str:
        normed = self.norm(tokens, prefix + "norm2")
        linear = self.linear if self.spec.arithmetic == "8-bit" else self.by_token
        hidden = linear(normed, *self.pair(prefix + "mlp.fc1"), quantised)
        output = self._scaled(prefix + "mlp.fc2", prefix + "layer_scale2")
        return linear(self.activated(hidden), *output, quantised)

    def norm(self, tokens: str, name: str) -> str:
        gain, bias = map(self.constant, self.pair(name))
        return self.op("LayerNormalization", tokens, gain, bias, epsilon=self.spec.epsilon)

    def op(self, kind: str, *inputs: str, domain: str = "", **attributes: object) -> str:
        output = f"value{len(self.nodes)}"
        self.nodes.append(
            helper.make_node(kind, inputs, [output], None, None, domain, None, **attributes)
        )
        return output

    def project(self, normed: str, prefix: str, roles: tuple[str, ...]) -> list[str]:
        matrices, biases = zip(
            *(self.pair(f"{prefix}attention.attention.{role}") for role in roles), strict=True
        )
        joined = self.linear(normed, np.vstack(matrices), np.hstack(biases), self.quantised)
        parts = [f"{joined}.{role}" for role in roles]
        self.nodes.append(helper.make_node("Split", [joined], parts, axis=2))
        return parts

    def attend(self, parts: Sequence[str], prefix: str, **attributes: int) -> str:
        heads = self.spec.heads
        mixed = self.op("MultiHeadAttention", *parts, domain=RUNTIME, num_heads=heads, **attributes)
        output = self._scaled(prefix + "attention.output.dense", prefix + "layer_scale1")
        return self.linear(mixed, *output, self.quantised)

    def linear(self, values: str, matrix: Floats, bias: Floats, quantised: bool) -> str:
        if not quantised:
            product = self.op("MatMul", values, self.constant(matrix.T))
            return self.op("Add", product, self.constant(bias))
        inputs = values, *self._rounded(matrix), "", self.constant(bias)
        return self.op("DynamicQuantizeMatMul", *inputs, domain=RUNTIME)

    def by_token(self, values: str, matrix: Floats, bias: Floats, quantised: bool) -> str:
        """As `linear`, with every token scaled to the same range before it is rounded."""
        if not quantised:
            return self.linear(values, matrix, bias, quantised)
        largest = self.op("ReduceMax", self.op("Abs", values), axes=[2])
        scales = self.op("Max", largest, self.constant(_LEAST_SCALE))
        inputs = self.op("Div", values, scales), *self._rounded(matrix)
        product = self.op("DynamicQuantizeMatMul", *inputs, domain=RUNTIME)
        return self.op("Add", self.op("Mul", product, scales), self.constant(bias))

    def constant(self, values: ArrayLike) -> str:
        name = f"constant{len(self.constants)}"
        array = np.ascontiguousarray(values)
        if array.nbytes < _INLINE_BYTES:
            self.constants.append(numpy_helper.from_array(array, name))
            return name
        self.data.write(bytes(-self.data.tell() % _ALIGNMENT))
        place = {"location": self.location, "offset": self.data.tell(), "length": array.nbytes}
        self.data.write(array.data)
        tensor = TensorProto(
            name=name,
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=TensorProto.EXTERNAL,
            external_data=[{"key": key, "value": str(value)} for key, value in place.items()],
        )
        self.constants.append(tensor)
        return name

    def pair(self, name: str) -> tuple[Floats, Floats]:
        return self.weights[name + ".weight"], self.weights[name + ".bias"]

    def _rounded(self, matrix: Floats) -> tuple[str, str]:
        steps = np.maximum(np.abs(matrix).max(axis=1) / _LARGEST_WEIGHT, _LEAST_SCALE**2)
        return self.constant(np.round(matrix.T / steps).astype(np.int8)), self.constant(steps)

    def _scaled(self, name: str, layer_scale: str) -> tuple[Floats, Floats]:
        matrix, bias = self.pair(name)
        if (scale := self.weights.get(layer_scale + ".lambda1")) is None:
            return matrix, bias
        return matrix * scale[:, None], bias * scale
