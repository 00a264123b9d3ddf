"""The preprocessing that is stated beside an encoder: ours, transformers', OpenCLIP's or timm's."""

import json
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import TypeAdapter, ValidationError

from leafset.features.encoders.own import unusable
from leafset.features.encoders.own.spec import MAX_PATCHES, Interpolation, Preprocessing

OWN_FILE = "preprocessing.json"
_EXAMPLE = '{"size": 224, "mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}'
_OWN_KEYS = ("size", "resize", "interpolation", "mean", "std", "scale", "output")
_FILES = (OWN_FILE, "preprocessor_config.json", "open_clip_config.json", "config.json")
_OF_TRANSFORMERS = ("image_mean", "image_processor_type", "do_normalize")
_MARKS = ("mean", "size", "model_cfg", "preprocess_cfg", "pretrained_cfg", *_OF_TRANSFORMERS)
# From this size on, transformers' ConvNeXt and ResNet processor squashes instead of cropping.
_UNCROPPED_SIDE = 384
_STATED_AS = {"deviation": "std", "crop": "size"}
_OPEN_CLIP_COLOURS = {
    "mean": [0.48145466, 0.4578275, 0.40821073],
    "std": [0.26862954, 0.26130258, 0.27577711],
}

_Config = Mapping[str, Any]
_Value = TypeVar("_Value")


def read_json(path: Path) -> _Config:
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise unusable(path, f"this is not JSON ({error})") from None
    if not isinstance(content, dict):
        raise unusable(path, "this is not a JSON object")
    return content


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    name = next(part for part in fault["loc"] if isinstance(part, str))
    return f"{_STATED_AS.get(name, name)}: {fault['msg']}"


def stated_preprocessing(weights: Path) -> tuple[Preprocessing, str | None]:
    """And the name of the output to use, if that is stated."""
    if not (found := _find(weights)):
        raise unusable(
            weights,
            f"its preprocessing is not stated; put the model's preprocessor_config.json or "
            f"open_clip_config.json beside it, or a file {OWN_FILE} such as {_EXAMPLE}",
        )
    path, config = found
    try:
        stated = _in_our_terms(config)
        size = _pair(stated["size"])
        resize = stated.get("resize", size[0] if size[0] == size[1] else size)
        interpolation = stated.get("interpolation", "bicubic")
        preprocessing = TypeAdapter(Preprocessing).validate_python(
            {"resize": resize, "crop": size, "interpolation": interpolation, **_colours(stated)}
        )
        resized = _pair(preprocessing.resize)
        if any(side < cut for side, cut in zip(resized, preprocessing.crop, strict=True)):
            raise ValueError("resize is smaller than size")
    except (LookupError, TypeError, ValueError, ArithmeticError) as error:
        raise _unreadable(path, error) from None
    return preprocessing, stated.get("output")


def stated_colours(weights: Path) -> _Config:
    """The `mean` and the `deviation` that a checkpoint was tuned with, if they are stated."""
    return _stated(weights, _colours) or {}


def stated_patches(weights: Path, side: int) -> int:
    """How many patches of that side a picture had when the checkpoint was tuned, or else 0."""

    def count(stated: _Config) -> int:
        height, width = _pair(stated.get("size", 0))
        if not 0 <= (patches := int(height // side * (width // side))) <= MAX_PATCHES:
            raise ValueError(f"a picture may have up to {MAX_PATCHES:,} patches")
        return patches

    return _stated(weights, count) or 0


def _stated(weights: Path, read: Callable[[_Config], _Value]) -> _Value | None:
    if not (found := _find(weights)):
        return None
    path, config = found
    try:
        return read(_in_our_terms(config))
    except (LookupError, TypeError, ValueError, ArithmeticError) as error:
        raise _unreadable(path, error) from None


def _find(weights: Path) -> tuple[Path, _Config] | None:
    # On Hugging Face, exports lie in a folder `onnx` below the configuration.
    folders = weights.absolute().parents[: 2 if weights.absolute().parent.name == "onnx" else 1]
    own = [weights.with_suffix(".json"), weights.with_name(weights.name + ".json")]
    for path in [*own, *(folder / name for folder in folders for name in _FILES)]:
        if path.is_file():
            config = read_json(path)
            if path.name == OWN_FILE or any(mark in config for mark in _MARKS):
                return path, config
    return None


def _unreadable(path: Path, error: Exception) -> Exception:
    cause = str(error)
    if isinstance(error, ValidationError):
        cause = first_fault(error)
    elif isinstance(error, KeyError):
        cause = f"it lacks {error.args[0]}"
    return unusable(
        path, f"the preprocessing is not understood: {cause}. A valid {OWN_FILE} is {_EXAMPLE}"
    )


def _in_our_terms(config: _Config) -> _Config:
    if "model_cfg" in config or "preprocess_cfg" in config:
        return _of_open_clip(config)
    if "pretrained_cfg" in config:
        return _of_timm(config["pretrained_cfg"], config.get("model_args", {}))
    if any(key in config for key in _OF_TRANSFORMERS):
        return _of_transformers(config)
    if unknown := [key for key in config if key not in _OWN_KEYS]:
        raise ValueError(f"{unknown[0]} is none of {', '.join(_OWN_KEYS)}")
    return config


def _of_open_clip(config: _Config) -> _Config:
    stated: dict[str, Any] = _OPEN_CLIP_COLOURS | config.get("preprocess_cfg", {})
    size = stated.get("size") or config["model_cfg"]["vision_cfg"]["image_size"]
    mode = stated.get("resize_mode", "shortest")
    if mode not in ("shortest", "squash"):
        raise ValueError(f"the resize_mode {mode} is not supported")
    return stated | {"size": size} | ({"resize": _pair(size)} if mode == "squash" else {})


def _of_timm(config: _Config, arguments: _Config) -> _Config:
    # A network that was built for another size still has its architecture's `input_size`.
    size = _pair(arguments.get("img_size") or config["input_size"][1:])
    mode = config.get("crop_mode", "center")
    if mode not in ("center", "squash"):
        raise ValueError(f"the crop_mode {mode} is not supported")
    resize = [math.floor(side / config.get("crop_pct", 0.875)) for side in size]
    kept_aspect = mode == "center" and size[0] == size[1]
    return {**config, "size": size, "resize": resize[0] if kept_aspect else resize}


def _of_transformers(config: _Config) -> _Config:
    if config.get("do_flip_channel_order"):
        raise ValueError("the channels must be in the order RGB")
    resize = _side_or_pair(config["size"])
    if config.get("do_center_crop", "crop_size" in config):
        size = _side_or_pair(config["crop_size"])
    elif "crop_pct" in config and isinstance(resize, int) and resize < _UNCROPPED_SIDE:
        size, resize = resize, int(resize / config["crop_pct"])
    else:
        size = resize = _pair(resize)
    normalised = config.get("do_normalize", True)
    return {
        "size": size,
        "resize": resize,
        "interpolation": get_args(Interpolation)[config.get("resample", 3)],
        "scale": config.get("rescale_factor", 1 / 255) if config.get("do_rescale", True) else 1,
        "mean": config["image_mean"] if normalised else 0,
        "std": config["image_std"] if normalised else 1,
    }


def _colours(stated: _Config) -> _Config:
    """For values from 0 to 1. Those stated are for bytes times `scale`."""
    white = 255 * float(stated.get("scale", 1 / 255))
    mean, deviation = (
        tuple(float(each) / white for each in (value if isinstance(value, list) else [value] * 3))
        for value in (stated["mean"], stated["std"])
    )
    if not all(0 <= each <= 1 for each in mean) or not all(0 < each <= 1 for each in deviation):
        raise ValueError('mean and std are for values from 0 to 1; for 0 to 255, add "scale": 1')
    return {"mean": mean, "deviation": deviation}


def _side_or_pair(size: Any) -> Any:
    if isinstance(size, dict):
        return size.get("shortest_edge") or (size["height"], size["width"])
    return size


def _pair(size: Any) -> tuple[Any, Any]:
    height, width = size if isinstance(size, list | tuple) else (size, size)
    return height, width
