"""The rival: transformers and PyTorch on the whole 224 px image. It does not import Leafset.

Reads image paths, one per line, and prints leaves per second at its best batch size.
"""

import sys
import time

import torch
from PIL import Image
from transformers import AutoModel

MEAN = torch.tensor([0.485, 0.456, 0.406])
DEVIATION = torch.tensor([0.229, 0.224, 0.225])


def pixels(path: str) -> torch.Tensor:
    image = Image.open(path).convert("RGB").resize((224, 224), Image.Resampling.BICUBIC)
    values = torch.frombuffer(bytearray(image.tobytes()), dtype=torch.uint8).view(224, 224, 3)
    return ((values / 255 - MEAN) / DEVIATION).permute(2, 0, 1)


def main() -> None:
    repository, revision, threads = sys.argv[1:]
    paths = sys.stdin.read().splitlines()
    torch.set_num_threads(int(threads))
    model = AutoModel.from_pretrained(repository, revision=revision).eval()

    def rate(some: list[str], batch: int) -> float:
        start = time.perf_counter()
        for at in range(0, len(some), batch):
            model(pixel_values=torch.stack([pixels(path) for path in some[at : at + batch]]))
        return len(some) / (time.perf_counter() - start)

    with torch.inference_mode():
        rate(paths[:4], 2)
        print(rate(paths, max((1, 4, 16), key=lambda batch: rate(paths[:16], batch))))


if __name__ == "__main__":
    main()
