"""A DINOv2 checkpoint's shape, from its tensors and the configuration beside them."""

import math
import re
from collections import ChainMap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from leafset.features.encoders.own import unusable
from leafset.features.encoders.own.configs import first_fault, read_json, stated_colours
from leafset.features.encoders.own.naming import Checkpoint, not_dinov2
from leafset.features.encoders.spec import Transformer
from leafset.features.encoders.weights import Weights

_HEAD_WIDTH = 64
_CLASS = "embeddings.cls_token"
_REGISTERS = "embeddings.register_tokens"
_POSITIONS = "embeddings.position_embeddings"
_KERNEL = "embeddings.patch_embeddings.projection"
_OPTIONAL = re.compile(r".*\.(query|key|value)\.bias")

_Shapes = dict[str, tuple[int, ...]]


def read_transformer(paths: Sequence[Path]) -> Transformer:
    """In floats. Raises EncoderError unless every tensor has its place in DINOv2."""
    checkpoint = Checkpoint(paths)
    path, shapes = checkpoint.path, checkpoint.shapes
    config = _config(path.with_name("config.json"))
    if (activation := config.get("hidden_act", config.get("act_layer", "gelu"))) != "gelu":
        raise not_dinov2(path, f"its config.json gives the activation {activation}")
    try:
        width, _, _, side = shapes[_KERNEL + ".weight"]
        _, hidden = shapes["encoder.layer.0.mlp.fc2.weight"]
        gated = shapes["encoder.layer.0.mlp.fc1.weight"][0] == 2 * hidden
        _, rows, _ = shapes[_POSITIONS]
        _, registers, _ = shapes.get(_REGISTERS, (1, 0, width))
    except KeyError as error:
        raise not_dinov2(path, f"it lacks {error.args[0]}") from None
    except (ValueError, IndexError):
        raise not_dinov2(path, "its tensors have other shapes") from None
    stated = {
        "width": width,
        "layers": len({name.split(".")[2] for name in shapes if name.startswith("encoder.layer.")}),
        "heads": _heads(path, config, width),
        "patch_side": side,
        "arithmetic": "floats",
        "registers": registers,
        "gated": gated,
        "antialias": checkpoint.named_as_timm or registers > 0,
        "epsilon": config.get("layer_norm_eps", Transformer.epsilon),
        **stated_colours(path),
    }
    try:
        network = TypeAdapter(Transformer).validate_python(stated)
    except ValidationError as error:
        raise unusable(path, first_fault(error)) from None
    _check_tensors(checkpoint, _expected_shapes(network, hidden, rows))
    if not _leading_positions(rows, registers):
        raise not_dinov2(path, f"its {rows} positions make no square grid")
    return network


def graph_weights(paths: Sequence[Path]) -> Weights:
    """As the graph takes them: every bias is there, and the positions start with a class row."""
    checkpoint = Checkpoint(paths)
    positions = checkpoint[_POSITIONS]
    _, rows, width = positions.shape
    registers = checkpoint.get(_REGISTERS, np.zeros((1, 0, width), np.float32))
    leading = _leading_positions(rows, registers.shape[1])[0]
    class_row = positions[:, :1] if leading else np.zeros((1, 1, width), np.float32)
    changed = {
        _POSITIONS: np.concatenate([class_row, positions[:, leading:]], axis=1),
        _REGISTERS: registers + positions[:, 1:leading] if leading > 1 else registers,
    }
    for name in checkpoint:
        bias = name.removesuffix("weight") + "bias"
        if _OPTIONAL.fullmatch(bias) and bias not in checkpoint.shapes:
            changed[bias] = np.zeros(width, np.float32)
    return ChainMap(changed, checkpoint)  # type: ignore[arg-type]


def _config(path: Path) -> Mapping[str, Any]:
    config = read_json(path) if path.exists() else {}
    # timm's own arguments, and the backbone of one of transformers' larger models.
    inner = config.get("model_args") or config.get("backbone_config")
    return inner if isinstance(inner, dict) else config


def _heads(path: Path, config: Mapping[str, Any], width: int) -> int:
    """No tensor shows their number. Every published DINOv2 has one for each 64 of its width."""
    if config.get("hidden_size", width) != width:
        raise unusable(path, f"it is {width} wide, and the config.json beside it is another's")
    usual = None if width % _HEAD_WIDTH else width // _HEAD_WIDTH
    heads = config.get("num_attention_heads") or config.get("num_heads") or usual
    if not isinstance(heads, int) or heads < 1 or width % heads:
        raise unusable(
            path,
            f"its number of heads is not known; state one that divides {width} in a config.json "
            'beside it, such as {"num_attention_heads": 2}',
        )
    return heads


def _leading_positions(rows: int, registers: int) -> list[int]:
    """How many rows may come before a square grid: the class token's, none, or the registers' too.

    timm stores no class row with registers, as it adds that to the token itself.
    """
    counts = (count for count in (1, 0, 1 + registers) if count < rows)
    return [count for count in counts if math.isqrt(rows - count) ** 2 == rows - count]


def _expected_shapes(network: Transformer, hidden: int, rows: int) -> _Shapes:
    width, side = network.width, network.patch_side
    shapes: _Shapes = {_CLASS: (1, 1, width), _POSITIONS: (1, rows, width)}
    if network.registers:
        shapes[_REGISTERS] = (1, network.registers, width)
    shapes |= with_biases({_KERNEL: (width, 3, side, side), "layernorm": (width,)})
    for layer in range(network.layers):
        shapes |= layer_shapes(f"encoder.layer.{layer}.", width, hidden, network.gated)
    return shapes


def layer_shapes(prefix: str, width: int, hidden: int, gated: bool = False) -> _Shapes:
    parts = ("attention.query", "attention.key", "attention.value", "output.dense")
    matrices: _Shapes = {f"{prefix}attention.{part}": (width, width) for part in parts}
    matrices[prefix + "mlp.fc1"] = (hidden * (2 if gated else 1), width)
    matrices[prefix + "mlp.fc2"] = (width, hidden)
    norms: _Shapes = {f"{prefix}norm{number}": (width,) for number in (1, 2)}
    scales: _Shapes = {f"{prefix}layer_scale{number}.lambda1": (width,) for number in (1, 2)}
    return scales | with_biases(matrices | norms)


def with_biases(weights: Mapping[str, tuple[int, ...]]) -> _Shapes:
    shapes: _Shapes = {}
    for name, shape in weights.items():
        shapes |= {name + ".weight": shape, name + ".bias": shape[:1]}
    return shapes


def _check_tensors(checkpoint: Checkpoint, expected: Mapping[str, tuple[int, ...]]) -> None:
    """A tensor that the graph ignored, such as an adapter's, would change features unnoticed."""
    for name, shape in checkpoint.shapes.items():
        if name not in expected and 0 not in shape:
            raise not_dinov2(checkpoint.path, f"it has {name} (merge any adapter first)")
        if shape != expected.get(name, shape):
            raise not_dinov2(checkpoint.path, f"{name} has the shape {shape}, not {expected[name]}")
    for name in expected:
        if name not in checkpoint.shapes and not _OPTIONAL.fullmatch(name):
            raise not_dinov2(checkpoint.path, f"it lacks {name}")
