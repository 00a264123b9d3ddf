"""The rivals: a network on the whole 224 px image, in PyTorch or OpenVINO, without Leafset.

Each line that it reads is a JSON list of image paths. It answers with a line that has the leaves
per second and its settings, which are the best of several on the first list. Files are decoded on
every core, and at reduced size where the format allows.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pillow_heif
import torch
from numpy.typing import NDArray
from PIL import Image
from transformers import AutoModel

MEAN = np.array([0.485, 0.456, 0.406], np.float32)[:, None, None]
DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)[:, None, None]
SHAPE = (3, 224, 224)
TRIAL_IMAGES = 16

Run = Callable[[Sequence[str]], None]


def pixels(path: str) -> NDArray[np.float32]:
    with Image.open(path) as image:
        image.draft("RGB", SHAPE[1:])
        colours = image if image.mode == "RGB" else image.convert("RGB")
        resized = colours.resize(SHAPE[1:], Image.Resampling.BICUBIC, reducing_gap=2)
    planes = np.ascontiguousarray(np.asarray(resized).transpose(2, 0, 1), np.float32)
    return np.asarray((planes / 255 - MEAN) / DEVIATION)


def batches(paths: Sequence[str], size: int, threads: int) -> Iterator[NDArray[np.float32]]:
    with ThreadPoolExecutor(threads) as pool:
        decoded = pool.map(pixels, paths)
        while batch := list(islice(decoded, size)):
            yield np.stack(batch)


def in_pytorch(model: Any, threads: int) -> dict[str, Run]:
    torch.set_num_threads(threads)

    def run(batch: int, paths: Sequence[str]) -> None:
        with torch.inference_mode():
            for images in batches(paths, batch, threads):
                model(pixel_values=torch.from_numpy(images))

    return {f"{torch.__version__}, batch {size}": partial(run, size) for size in (1, 4, 16)}


def in_openvino(model: Any, threads: int) -> dict[str, Run]:
    """It takes bfloat16 by itself where the processor has that. Decoding overlaps with it."""
    import openvino

    def run(queue: Any, batch: int, paths: Sequence[str]) -> None:
        for images in batches(paths, batch, threads):
            queue.start_async([images])
        queue.wait_all()

    version, runs = openvino.get_version().split("-")[0], dict[str, Run]()
    for batch in (1, 4):
        shape = [batch, *SHAPE]
        # Given a plain module, OpenVINO would call `torch.jit.trace`, which PyTorch has dropped.
        exported = torch.export.export(model, (torch.zeros(shape),))
        graph = openvino.convert_model(exported, input=shape)
        for streams in sorted({1, threads}):
            settings = {"NUM_STREAMS": streams, "INFERENCE_NUM_THREADS": threads}
            compiled = openvino.Core().compile_model(graph, "CPU", settings)
            precision = compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name()
            name = f"{version}, {precision}, streams {streams}, batch {batch}"
            runs[name] = partial(run, openvino.AsyncInferQueue(compiled, streams + 1), batch)
    return runs


def rate(run: Run, paths: Sequence[str]) -> float:
    start = time.perf_counter()
    run(paths)
    return len(paths) / (time.perf_counter() - start)


def main() -> None:
    rival, repository, revision, threads = sys.argv[1:]
    pillow_heif.register_heif_opener()
    model = AutoModel.from_pretrained(repository, revision=revision).eval()
    model = getattr(model, "vision_model", model)
    runs = {"PyTorch": in_pytorch, "OpenVINO": in_openvino}[rival](model, int(threads))
    best = None
    for line in sys.stdin:
        paths = json.loads(line)
        if best is None:
            for run in runs.values():
                run(paths[: TRIAL_IMAGES // 2])
            best = max(runs, key=lambda name: rate(runs[name], paths[:TRIAL_IMAGES]))
        print(json.dumps([rate(runs[best], paths), best]), flush=True)


if __name__ == "__main__":
    main()
