"""One tower's tensors, under the names that the graph knows."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from leafset.features.encoders.own import unusable
from leafset.features.encoders.towers.tensors import Tensor, float_tensors
from leafset.features.encoders.weights import Weights

Side = Literal["image", "text"]

POSITIONS = "embeddings.position_embeddings"
KERNEL = "embeddings.patch_embeddings.projection"
WORDS = "embeddings.words"
ROLES = ("query", "key", "value")

_IMAGE = ("visual.", "vision_model.")
_SHARED = ("logit_scale", "logit_bias")
_RENAMED = (
    (r"^(visual|vision_model|text|text_model)\.", ""),
    (r"^(transformer\.resblocks|encoder\.layers)\.", "encoder.layer."),
    (r"^(conv1|embeddings\.patch_embedding)\.", KERNEL + "."),
    (r"^(positional_embedding|embeddings\.position_embedding\.weight)$", POSITIONS),
    (r"^(embeddings\.)?token_embedding\.weight$", WORDS),
    (r"^class_embedding$", "embeddings.cls_token"),
    (r"^ln_pre\.", "first_norm."),
    (r"^(ln_post|ln_final|post_layernorm|final_layer_norm)\.", "layernorm."),
    (r"^(proj|text_projection)$", "projection.transposed"),
    (r"^(head|text_projection)\.(?=weight|bias)", "projection."),
    (r"^head\.layernorm\.", "head.norm2."),
    (r"\.(ln_|layer_norm)([12])\.", r".norm\2."),
    (r"\.(attn|attention)\.in_proj_", ".attention.attention.joined."),
    (r"\.(attn|self_attn|attention)\.out_proj\.", ".attention.output.dense."),
    *((rf"\.self_attn\.{role[0]}_proj\.", f".attention.attention.{role}.") for role in ROLES),
    (r"\.ls_([12])\.gamma$", r".layer_scale\1.lambda1"),
    (r"\.c_fc\.", ".fc1."),
    (r"\.c_proj\.", ".fc2."),
)


def of_side(tensors: Mapping[str, Tensor], side: Side) -> dict[str, Tensor]:
    """A checkpoint's tensors for that tower, and the two numbers that belong to both."""
    return {
        name: tensor
        for name, tensor in tensors.items()
        if name in _SHARED or name.startswith(_IMAGE) == (side == "image")
    }


class TowerWeights(Weights):
    """Reads a tensor when it is asked for. As with DINOv2, the positions start with a class row."""

    def __init__(self, paths: Sequence[Path], side: Side) -> None:
        self.path = paths[0]
        self._views: dict[str, Callable[[], NDArray[Any]]] = {}
        for path in paths:
            with path.open("rb") as file:
                tensors = of_side(float_tensors(file, path), side)
            for stored, tensor in tensors.items():
                self._add(_renamed(stored), partial(tensor.mapped, path))
        for name in (KERNEL, "projection"):
            if name + ".weight" in self._views:
                self._views.setdefault(name + ".bias", partial(self._no_bias, name))

    def view(self, name: str) -> NDArray[Any]:
        """As it is stored, and without reading it."""
        return self._views[name]()

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        values = np.array(self.view(name), np.float32)
        if not np.isfinite(values).all():
            raise unusable(self.path, f"{name} has values that are not finite")
        if name == POSITIONS and "embeddings.cls_token" not in self._views:
            values = np.vstack([np.zeros_like(values[:1]), values])
        if name in (POSITIONS, "embeddings.cls_token"):
            return values.reshape(1, -1, values.shape[-1])
        return values

    def __contains__(self, name: object) -> bool:
        return name in self._views

    def __iter__(self) -> Iterator[str]:
        return iter(self._views)

    def __len__(self) -> int:
        return len(self._views)

    def _add(self, name: str, view: Callable[[], NDArray[Any]]) -> None:
        if name == "projection.transposed":
            self._views["projection.weight"] = lambda: view().T
        elif ".joined." in name:
            for number, role in enumerate(ROLES):
                self._views[name.replace("joined", role)] = partial(_third, view, number)
        else:
            self._views[name] = view

    def _no_bias(self, name: str) -> NDArray[np.float32]:
        return np.zeros(self.view(name + ".weight").shape[:1], np.float32)


def _third(view: Callable[[], NDArray[Any]], number: int) -> NDArray[Any]:
    return np.array_split(np.atleast_1d(view()), len(ROLES))[number]


def _renamed(name: str) -> str:
    for pattern, replacement in _RENAMED:
        name = re.sub(pattern, replacement, name)
    return name
