"""`make demo`: draws a few leaves into a folder, with a manifest, for `leafset identify`."""

import sys
from pathlib import Path

from leafset.files.outputs import write_output
from leafset.imaging.drawing import SHAPES, draw_leaf
from leafset_cli.terminal.messages import say

_LEAVES_PER_PLANT = 2


def write_demo(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    rows = ["path,plant_id"]
    for shape in SHAPES:
        for leaf in range(1, _LEAVES_PER_PLANT + 1):
            name = f"drawn-{shape}-{leaf}.jpg"
            write_output(folder / name, draw_leaf(shape, leaf=leaf, size=(600, 800)).encode())
            rows.append(f"{name},{shape}")
    write_output(folder / "manifest.csv", "".join(f"{row}\n" for row in rows).encode())
    say(
        f"Drew {len(rows) - 1} leaves in {folder}/. They are drawn, not real, and of no species: "
        "the sets show what they resemble, and some may be flagged as unfamiliar."
    )


if __name__ == "__main__":
    write_demo(Path(sys.argv[1]))
