"""Records transformers' output for a fixed pattern, so that parity is tested without PyTorch.

uv run --group bench python scripts/reference_tokens.py tests/leafset/features/reference.npz
"""

import sys

import numpy as np
import torch
from transformers import AutoModel

from leafset.features.encoders.spec import DINOV2_SMALL


def main() -> None:
    # Three patches by five, so that rows and columns cannot be swapped unnoticed.
    down, across, channel = np.ogrid[:42, :70, :3]
    image = (127 + 120 * np.sin(down / (3 + channel)) * np.cos(across**2 / 400)).astype(np.uint8)
    normalised = (image / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    model = AutoModel.from_pretrained(
        DINOV2_SMALL.repository, revision=DINOV2_SMALL.revision
    ).eval()
    with torch.inference_mode():
        pixels = torch.tensor(normalised).float().permute(2, 0, 1)[None]
        output = model(pixel_values=pixels, output_hidden_states=True)
        earlier = model.layernorm(output.hidden_states[-2])
    tokens, earlier_tokens = output.last_hidden_state[0].numpy(), earlier[0].numpy()
    np.savez_compressed(sys.argv[1], image=image, tokens=tokens, earlier_tokens=earlier_tokens)


if __name__ == "__main__":
    main()
