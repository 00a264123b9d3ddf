"""The encoders that read names, and are known by a short name."""

from dataclasses import replace

from leafset.features.encoders.own.spec import (
    OwnEncoder,
    Preprocessing,
    Repository,
    Towers,
    WeightsFile,
)
from leafset.features.encoders.spec import Tower

_BASE = Tower(
    family="siglip", width=768, layers=12, heads=12, activation="gelu_pytorch_tanh", epsilon=1e-6
)
SIGLIP = OwnEncoder(
    files=(
        WeightsFile(
            "model.safetensors",
            "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
            1_500_800_904,
        ),
        WeightsFile(
            "tokenizer.json",
            "cb9140fae3ac5122c972d37adf83e1248471a38147ad76f8215c8872c6fd8322",
            34_363_039,
        ),
    ),
    network=Towers(
        image=replace(_BASE, arithmetic="8-bit balanced"),
        text=_BASE,
        preprocessing=Preprocessing((224, 224), (224, 224), "bilinear", (0.5,) * 3, (0.5,) * 3),
        patch_side=16,
        dimensions=768,
        logit_scale=112.6689,
        padding="<pad>",
    ),
    repository=Repository(
        "google/siglip2-base-patch16-224",
        revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
        image_sha256="ce5c6a4fd31f7d4b47f9744baf9714b5a68ac8db40f470ba57cfd175a9aeb55c",
        text_sha256="c9251dd927ea7791face65bea5b60b2c26eaa2f6a90d659ba5cbb2b154c2e67d",
    ),
)
REPOSITORIES = {"bioclip": "imageomics/bioclip", "bioclip-2": "imageomics/bioclip-2"}
"""These are pinned when a model is trained, as any other repository is."""
