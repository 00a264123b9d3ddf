"""The towers' shapes, from the configuration beside a checkpoint, checked against its tensors."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from leafset.features.encoders.own import unusable
from leafset.features.encoders.own.checkpoint import layer_shapes, with_biases
from leafset.features.encoders.own.configs import first_fault, read_json, stated_preprocessing
from leafset.features.encoders.own.spec import Towers
from leafset.features.encoders.spec import Tower
from leafset.features.encoders.towers.weights import KERNEL, POSITIONS, WORDS, Side, TowerWeights

OPEN_CLIP_CONFIG = "open_clip_config.json"
TOKENIZER = "tokenizer.json"
TOKENIZER_CONFIG = "tokenizer_config.json"

_Config = Mapping[str, Any]
_Shapes = dict[str, tuple[int, ...]]

# What OpenCLIP can vary without a tensor that would give it away, and the values that are computed.
_USUAL: _Config = {
    "vision_cfg": {"pool_type": "tok", "pos_embed_type": "learnable", "timm_model_name": None},
    "text_cfg": {
        "pool_type": "argmax",
        "text_arch": "clip",
        **dict.fromkeys(["no_causal_mask", "embed_cls", "hf_model_name", "hf_tokenizer_name"]),
        **dict.fromkeys(["tokenizer_kwargs", "tokenizer_type"]),
    },
}
_IN_NEITHER = ("act_kwargs", "norm_kwargs", "scaled_cosine_attn")


def towers_config(folder: Path) -> Path | None:
    """The file in it that describes two towers, if there is one."""
    if (folder / OPEN_CLIP_CONFIG).is_file():
        return folder / OPEN_CLIP_CONFIG
    path = folder / "config.json"
    return path if path.is_file() and read_json(path).get("model_type") == "siglip" else None


def read_shapes(config: Path) -> tuple[Tower, Tower]:
    """Of the image tower and the text tower, in floats. Raises EncoderError."""
    read = _of_open_clip if config.name == OPEN_CLIP_CONFIG else _of_siglip
    try:
        image, text = TypeAdapter(list[Tower]).validate_python(read(read_json(config)))
        if image.width % image.heads or text.width % text.heads:
            raise ValueError("the heads do not divide the width")
    except ValidationError as error:
        raise _unsupported(config, first_fault(error)) from None
    except KeyError as error:
        raise _unsupported(config, f"it lacks {error.args[0]}") from None
    except (TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise _unsupported(config, str(error)) from None
    return image, text


def read_towers(config: Path, weights: TowerWeights) -> Towers:
    """In floats. `weights` are the image tower's. Raises EncoderError."""
    image, text = read_shapes(config)
    # OpenCLIP's own file thus comes before any that transformers left beside it.
    preprocessing, _ = stated_preprocessing(config)
    try:
        last = "projection.weight" if image.family == "openclip" else "layernorm.weight"
        towers = TypeAdapter(Towers).validate_python(
            {
                "image": image,
                "text": text,
                "preprocessing": preprocessing,
                "patch_side": weights.view(KERNEL + ".weight").shape[-1],
                "dimensions": len(weights.view(last)),
                "logit_scale": round(math.exp(weights["logit_scale"].item()), 4),
                "padding": _padding(config) if image.family == "siglip" else "",
            }
        )
    except KeyError as error:
        raise _unsupported(weights.path, f"it lacks {error.args[0]}") from None
    except (TypeError, ValueError, IndexError, ArithmeticError):
        raise _unsupported(weights.path, "its tensors have other shapes") from None
    check_tensors(towers, weights, "image")
    return towers


def check_tensors(towers: Towers, weights: TowerWeights, side: Side) -> None:
    """A tensor that the graph ignored would change the embeddings unnoticed."""
    shapes = {name: weights.view(name).shape for name in weights if not name.startswith("logit_")}
    hidden = len(weights.get("encoder.layer.0.mlp.fc1.bias", ()))
    if side == "image":
        tower, expected = towers.image, _image_shapes(towers, hidden)
    else:
        tower, expected = towers.text, _text_shapes(towers, shapes)
    expected |= with_biases({"layernorm": (tower.width,)})
    for layer in range(tower.layers):
        expected |= layer_shapes(f"encoder.layer.{layer}.", tower.width, hidden)
    for name, shape in shapes.items():
        if name not in expected:
            raise _unsupported(weights.path, f"its {side} tower has {name}")
        if shape != expected[name]:
            cause = f"its configuration gives {name} the shape {expected[name]}, and it has {shape}"
            raise unusable(weights.path, cause)
    for name in expected:
        if name not in shapes and "layer_scale" not in name:
            raise _unsupported(weights.path, f"its {side} tower lacks {name}")


def _image_shapes(towers: Towers, hidden: int) -> _Shapes:
    width, side = towers.image.width, towers.patch_side
    patches = math.prod(length // side for length in towers.preprocessing.crop)
    shapes = with_biases({KERNEL: (width, 3, side, side)})
    if towers.image.family == "openclip":
        shapes |= {POSITIONS: (1 + patches, width), "embeddings.cls_token": (width,)}
        last = {"first_norm": (width,), "projection": (towers.dimensions, width)}
        return shapes | with_biases(last)
    head = layer_shapes("head.", width, hidden)
    shapes |= {name: shape for name, shape in head.items() if ".norm1." not in name}
    return shapes | {POSITIONS: (patches, width), "head.probe": (1, 1, width)}


def _text_shapes(towers: Towers, found: _Shapes) -> _Shapes:
    width = towers.text.width
    tables = {name: (*found.get(name, ())[:1], width) for name in (WORDS, POSITIONS)}
    return tables | with_biases({"projection": (towers.dimensions, width)})


def _of_open_clip(config: _Config) -> list[_Config]:
    model = config["model_cfg"]
    for part, usual in _USUAL.items():
        for key, value in (usual | dict.fromkeys(_IN_NEITHER)).items():
            if (model[part].get(key, value) or None) != value:
                raise ValueError(f"its {key} is {model[part][key]}")
    image = {"width": 768, "layers": 12, "head_width": 64} | model["vision_cfg"]
    text = {"width": 512, "layers": 12, "heads": 8} | model["text_cfg"]
    activation = "quick_gelu" if model.get("quick_gelu") else "gelu"
    both = {"family": "openclip", "activation": activation, "epsilon": 1e-5}
    return [image | both | {"heads": image["width"] // image["head_width"]}, text | both]


def _of_siglip(config: _Config) -> list[_Config]:
    """transformers leaves out what has its default."""
    return [
        {
            "family": "siglip",
            "width": tower.get("hidden_size", 768),
            "layers": tower.get("num_hidden_layers", 12),
            "heads": tower.get("num_attention_heads", 12),
            "activation": tower.get("hidden_act", "gelu_pytorch_tanh"),
            "epsilon": tower.get("layer_norm_eps", 1e-6),
        }
        for tower in (config.get("vision_config", {}), config.get("text_config", {}))
    ]


def _padding(config: Path) -> Any:
    path = config.with_name(TOKENIZER_CONFIG)
    token = read_json(path).get("pad_token", "<pad>") if path.is_file() else "<pad>"
    return token["content"] if isinstance(token, dict) else token


def _unsupported(path: Path, cause: str) -> Exception:
    return unusable(
        path,
        f"this is not SigLIP or a plain OpenCLIP transformer, as {cause}; "
        "export any other network to ONNX",
    )
