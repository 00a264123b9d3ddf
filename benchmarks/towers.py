"""The towers against their own libraries, and the image tower's pace beside OpenVINO's.

python -m benchmarks.towers DATASETS [pace] [siglip] [bioclip] [bioclip-2]

BioCLIP's rows use random weights of its shape and file layout. They show that the graph is right,
and not how the real weights bear 8 bits.
"""

import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from benchmarks.common import leaves_of, parser, print_table
from benchmarks.speed import Rival
from leafset.arrays import Floats
from leafset.features.bulk.extraction import extract_many
from leafset.features.bulk.sources import LeafSource
from leafset.features.choice import chosen_spec
from leafset.features.encoders.built import discard_graph
from leafset.features.encoders.own.pictures import centre_picture
from leafset.features.encoders.own.spec import OwnEncoder, Towers
from leafset.features.encoders.towers.images import ImageTower
from leafset.features.encoders.towers.published import SIGLIP
from leafset.features.encoders.towers.texts import TextTower
from leafset.features.spec import spec_for
from leafset.system import available_cores

ROUNDS, PHOTOS, ROUND_PHOTOS = 3, 48, 16
# The architecture and the file of each repository.
OPEN_CLIP = {
    "bioclip": ("ViT-B-16", "open_clip_pytorch_model.bin"),
    "bioclip-2": ("ViT-L-14", "open_clip_model.safetensors"),
}
PARTS = ("pace", "siglip", *OPEN_CLIP)

Reference = Callable[[list[Image.Image], list[str]], tuple[Floats, Floats]]


def our_rate(paths: Sequence[Path]) -> float:
    """From the files to their features, as the rival's is."""
    sources = [LeafSource(path.name, path.read_bytes) for path in paths]
    start = time.perf_counter()
    list(extract_many(spec_for("default", "siglip"), sources))
    return len(paths) / (time.perf_counter() - start)


def pace_row(paths: Sequence[Path], python: str) -> Sequence[object]:
    assert SIGLIP.repository
    network = SIGLIP.repository.name, SIGLIP.repository.revision
    our_rate(paths[:4])
    with ExitStack() as cleanup:
        rival = Rival("OpenVINO", python, paths[:8], cleanup, network)
        rounds = [(our_rate(paths), rival.rate(paths)) for _ in range(ROUNDS)]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    return available_cores(), f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}", rival.settings


def parity_rows(
    name: str, encoder: OwnEncoder, reference: Reference, paths: Sequence[Path], texts: list[str]
) -> Iterator[Sequence[object]]:
    towers = encoder.network
    assert isinstance(towers, Towers)
    images = [Image.open(path).convert("RGB") for path in paths]
    pictures = [centre_picture(np.asarray(image), towers.preprocessing) for image in images]
    of_images, of_texts = reference(images, texts)

    def row(side: str, arithmetic: str, found: Sequence[Floats], expected: Floats) -> list[object]:
        cosines = (np.array(found) * expected[: len(found)]).sum(axis=1)
        return [name, side, arithmetic, len(found), f"{cosines.mean():.4f} / {cosines.min():.4f}"]

    for form in (replace(towers.image, arithmetic="floats"), towers.image):
        changed = replace(encoder, network=replace(towers, image=form))
        image_tower = ImageTower(changed, available_cores())
        some = pictures if form is towers.image else pictures[:2]
        yield row("image", form.arithmetic, list(map(image_tower.embed, some)), of_images)
        if changed != SIGLIP:
            discard_graph(changed.key)
    for in_floats in (True, False):
        text_tower = TextTower(encoder, in_floats=in_floats)
        found = list(map(text_tower.embed, texts[:6] if in_floats else texts))
        yield row("text", text_tower.form.arithmetic, found, of_texts)


def rows_of(name: str, paths: Sequence[Path], names: Sequence[str]) -> Iterator[Sequence[object]]:
    # Imported here, as the pace is measured without PyTorch in this process.
    import open_clip
    import torch

    from scripts.reference_towers import TEXTS, of_open_clip, of_siglip, save_open_clip

    torch.set_grad_enabled(False)
    torch.manual_seed(0)
    texts = [*TEXTS, *(f"a photo of {name}, a plant." for name in names)]
    if name == "siglip":
        assert SIGLIP.repository
        yield from parity_rows(
            name, SIGLIP, partial(of_siglip, SIGLIP.repository.name), paths, texts
        )
        return
    architecture, file = OPEN_CLIP[name]
    with TemporaryDirectory() as folder:
        config = open_clip.get_model_config(architecture)
        save_open_clip(Path(folder), open_clip.create_model(architecture), config, file)
        encoder = chosen_spec("default", folder).pinned_encoder
        assert encoder
        reference = partial(of_open_clip, Path(folder))
        yield from parity_rows(f"{name}, random weights", encoder, reference, paths[:3], texts[:12])


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    arguments.add_argument("--baseline-python", default=sys.executable)
    options = arguments.parse_args()
    folder, parts = options.datasets / "world-photos", options.parts or PARTS
    leaves = leaves_of(folder / "train.csv")
    leaves = leaves[:: len(leaves) // PHOTOS][:PHOTOS]
    paths, names = [folder / leaf.path for leaf in leaves], [str(leaf.species) for leaf in leaves]
    if "pace" in parts:
        row = pace_row(paths[:ROUND_PHOTOS], options.baseline_python)
        header = ["cores", "Leafset", "OpenVINO", "ratio", "its settings"]
        print_table("SigLIP: photos a second", header, [row])
    print_table(
        "Cosine to the source library, from the image or the text",
        ["", "tower", "arithmetic", "inputs", "mean / least"],
        (row for name in parts if name != "pace" for row in rows_of(name, paths, names)),
    )


if __name__ == "__main__":
    main()
