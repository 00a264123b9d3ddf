"""Records transformers' output for a fixed pattern, so that parity is tested without PyTorch.

uv run --group bench python scripts/reference_tokens.py tests/leafset/features/reference.npz
"""

import sys

import numpy as np
import torch
from transformers import AutoModel

from leafset.arrays import Floats
from leafset.features.encoders.spec import DINOV2_BASE, DINOV2_SMALL, EncoderSpec
from leafset.imaging.decode import RgbImage
from leafset.imaging.drawing import draw_leaf


def tokens_of(spec: EncoderSpec, image: RgbImage) -> tuple[Floats, Floats]:
    """Of the last layer, and of the one before."""
    normalised = (image / 255 - spec.mean) / spec.deviation
    model = AutoModel.from_pretrained(spec.repository, revision=spec.revision).eval()
    with torch.inference_mode():
        pixels = torch.tensor(normalised).float().permute(2, 0, 1)[None]
        output = model(pixel_values=pixels, output_hidden_states=True)
        earlier = model.layernorm(output.hidden_states[-2])
    return output.last_hidden_state[0].numpy(), earlier[0].numpy()


def main() -> None:
    # Three patches by five, so that rows and columns cannot be swapped unnoticed.
    down, across, channel = np.ogrid[:42, :70, :3]
    image = (127 + 120 * np.sin(down / (3 + channel)) * np.cos(across**2 / 400)).astype(np.uint8)
    tokens, earlier_tokens = tokens_of(DINOV2_SMALL, image)
    # Base's outliers, which 8 bits must survive, appear only on a picture with a background.
    leaf = draw_leaf(size=(140, 168)).image
    last, earlier = tokens_of(DINOV2_BASE, leaf)
    np.savez_compressed(
        sys.argv[1],
        image=image,
        tokens=tokens,
        earlier_tokens=earlier_tokens,
        leaf=leaf,
        base_features=np.stack([last[0], earlier[1:].mean(axis=0)]),
    )


if __name__ == "__main__":
    main()
