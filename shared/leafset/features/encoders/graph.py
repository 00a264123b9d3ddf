"""A DINOv2 encoder as an ONNX graph that takes any number of patches."""

from onnx import helper

from leafset.features.encoders.layers import ALL, RUNTIME, Layers, patches_input, with_gain_folded
from leafset.features.encoders.spec import Transformer


class Graph(Layers[Transformer]):
    """Inputs: `patches`, as bytes (1, n, side*side*3), and their `positions` (1, n, width).

    Output: `tokens`, (1, 1+n, width), the class token first.
    """

    def build(self) -> bytes:
        placed = self.placed_patches(self.spec.mean, self.spec.deviation)
        tokens = self.transformer(self.after_leading(placed, self.spec.registers))
        patches = patches_input(self.spec.patch_side)
        return self.serialised("dinov2", patches, self.norm(tokens, "layernorm"))

    def transformer(self, tokens: str) -> str:
        """Only the class token passes the last layer, which changes the others little."""
        for layer in range(self.spec.layers - 1):
            tokens = self.layer(tokens, layer) if layer else self.first_layer(tokens)
        first = self.last_layer(tokens, 0, 1)
        return self.op("Concat", first, self.rows(tokens, 1 + self.spec.registers, ALL), axis=1)

    def first_layer(self, tokens: str) -> str:
        """Its input has outliers 25 times the usual range, and later layers amplify its errors."""
        if self.spec.arithmetic in ("8-bit", "8-bit by token"):
            # Most of that range comes from the gains, which can be moved into the matrix.
            first = "encoder.layer.0."
            self.weights = with_gain_folded(self.weights, first + "norm2", [first + "mlp.fc1"])
            return self.layer(tokens, 0)
        quantised, self.quantised = self.quantised, False
        tokens = self.layer(tokens, 0)
        self.quantised = quantised
        return tokens

    def activated(self, hidden: str) -> str:
        if not self.spec.gated:
            return self.op("Gelu", hidden, domain=RUNTIME)
        gate, value = f"{hidden}.gate", f"{hidden}.value"
        self.nodes.append(helper.make_node("Split", [hidden], [gate, value], axis=2))
        return self.op("Mul", self.op("Mul", gate, self.op("Sigmoid", gate)), value)
