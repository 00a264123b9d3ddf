"""Drawn leaves, for the demo and for tests. They look plausible but are of no real species."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from leafset.observations.marks import Marks

Shape = Literal["ovate", "lanceolate", "cordate", "lobed", "palmate", "round"]
SHAPES: tuple[Shape, ...] = get_args(Shape)

Colour = tuple[int, int, int]
_Points = NDArray[np.float64]

_OVERSAMPLING = 2
_MARGIN_POINTS = 400
_PETIOLE_COLOUR = (118, 112, 58)


@dataclass(frozen=True)
class _Form:
    """A blade of length 1, with its base at the origin and its apex at (0, 1)."""

    half_width: float
    widest_at: float
    colour: Colour
    petiole: float
    veins: int
    bluntness: float = 1.0
    teeth: int = 0
    lobes: int = 0
    notch: float = 0.0
    palmate: bool = False


_FORMS: dict[Shape, _Form] = {
    "ovate": _Form(0.30, 0.38, (66, 112, 48), petiole=0.16, veins=9, teeth=26),
    "lanceolate": _Form(0.10, 0.48, (78, 104, 66), petiole=0.06, veins=14),
    "cordate": _Form(0.50, 0.36, (84, 128, 58), petiole=0.32, veins=5, bluntness=1.3, notch=0.3),
    "lobed": _Form(0.33, 0.60, (58, 96, 40), petiole=0.08, veins=5, bluntness=1.6, lobes=5),
    "palmate": _Form(0.70, 0.40, (70, 116, 44), petiole=0.55, veins=5, palmate=True),
    "round": _Form(0.47, 0.48, (96, 126, 52), petiole=0.40, veins=6, bluntness=1.9, teeth=13),
}


@dataclass(frozen=True, eq=False)
class DrawnLeaf:
    """An RGB image, shape (H, W, 3), with the true mask of its blade and its true marks."""

    image: NDArray[np.uint8]
    mask: NDArray[np.bool_]
    marks: Marks

    def encode(self, format: str = "JPEG") -> bytes:
        """The image as a file in any format that Pillow writes."""
        return _encoded(self.image, format)


@dataclass(frozen=True, eq=False)
class DrawnPage:
    """An RGB image of several leaves, with each one alone and its marks on the page."""

    image: NDArray[np.uint8]
    leaves: tuple[DrawnLeaf, ...]
    marks: tuple[Marks, ...]

    def encode(self, format: str = "JPEG") -> bytes:
        """The image as a file in any format that Pillow writes."""
        return _encoded(self.image, format)


def draw_leaf(
    shape: Shape = "ovate",
    *,
    plant: int = 0,
    leaf: int = 0,
    size: tuple[int, int] = (360, 480),
    paper: Colour = (248, 247, 243),
    angle: float | None = None,
) -> DrawnLeaf:
    """Draw a leaf on plain paper. Leaves of one `plant` look more alike than those of two.

    `size` is (width, height), and `angle` is in degrees clockwise from apex up.
    """
    form = _FORMS[shape]
    of_plant = np.random.default_rng([SHAPES.index(shape), plant])
    of_leaf = np.random.default_rng([SHAPES.index(shape), plant, leaf + 1])
    slimness = of_plant.normal(1, 0.07) * of_leaf.normal(1, 0.03)
    colour = np.array(form.colour) + of_plant.normal(0, 7, 3) + of_leaf.normal(0, 3, 3)
    bend, tilt = of_leaf.normal(0, 0.05), of_leaf.normal(0, 7)
    turn = np.radians(tilt if angle is None else angle)

    margin, veins = _palmate_blade(form) if form.palmate else _pinnate_blade(form, of_leaf)
    blade = np.vstack([margin, margin[::-1] * (-of_leaf.normal(1, 0.03), 1)])
    veins += [vein * (-1, 1) for vein in veins]
    midrib = np.column_stack([np.zeros(30), np.linspace(0, 0.98, 30)])
    petiole = midrib * -form.petiole

    def posed(points: _Points) -> _Points:
        x, y = points[:, 0] * slimness + bend * points[:, 1] ** 2, points[:, 1]
        cos, sin = np.cos(turn), np.sin(turn)
        return np.column_stack([x * cos + y * sin, x * sin - y * cos])

    canvas = np.array(size) * _OVERSAMPLING
    extent = posed(np.vstack([blade, petiole]))
    low, high = extent.min(axis=0), extent.max(axis=0)
    scale = (canvas / (high - low)).min() * of_leaf.uniform(0.74, 0.86)

    def pixels(points: _Points) -> list[tuple[float, float]]:
        return [(x, y) for x, y in (posed(points) - (low + high) / 2) * scale + canvas / 2]

    tissue = _mottled(colour, (int(canvas[0]), int(canvas[1])), of_leaf)
    pen, vein_colour = ImageDraw.Draw(tissue), tuple(int(value) for value in colour * 1.3 + 14)
    for vein in veins:
        pen.line(pixels(vein), vein_colour, max(1, round(scale * 0.004)))
    pen.line(pixels(midrib), vein_colour, max(1, round(scale * 0.009)))

    mask = Image.new("L", tissue.size)
    ImageDraw.Draw(mask).polygon(pixels(blade), 255)
    page = Image.new("RGB", tissue.size, paper)
    ImageDraw.Draw(page).line(pixels(petiole), _PETIOLE_COLOUR, max(1, round(scale * 0.016)))
    page.paste(tissue, mask=mask)

    marked = np.array([(0, 0), (0, 1), margin[margin[:, 0].argmax()]])
    base, apex, edge = ((float(x), float(y)) for x, y in np.array(pixels(marked)) / canvas)
    return DrawnLeaf(
        image=np.array(page.reduce(_OVERSAMPLING)),
        mask=np.array(mask.reduce(_OVERSAMPLING)) > 127,
        marks=Marks(base, apex, edge),
    )


def draw_page(
    shapes: Sequence[Shape] = ("ovate",) * 3,
    *,
    plant: int = 0,
    leaf_size: tuple[int, int] = (300, 400),
    paper: Colour = (248, 247, 243),
) -> DrawnPage:
    """Draw separate leaves in rows. The nth is `draw_leaf`'s leaf n of that shape and `plant`."""
    columns = math.ceil(math.sqrt(len(shapes)))
    grid = np.array([columns, math.ceil(len(shapes) / columns)])
    width, height = (grid * leaf_size).tolist()
    page = Image.new("RGB", (width, height), paper)
    leaves, marks = [], []
    for number, shape in enumerate(shapes):
        leaf = draw_leaf(shape, plant=plant, leaf=number, size=leaf_size, paper=paper)
        row, column = divmod(number, columns)
        page.paste(Image.fromarray(leaf.image), (column * leaf_size[0], row * leaf_size[1]))
        points = np.add([leaf.marks.base, leaf.marks.apex, leaf.marks.edge], (column, row)) / grid
        base, apex, edge = ((x, y) for x, y in points.tolist())
        leaves.append(leaf)
        marks.append(Marks(base, apex, edge))
    return DrawnPage(np.array(page), tuple(leaves), tuple(marks))


def _encoded(image: NDArray[np.uint8], format: str) -> bytes:
    file = io.BytesIO()
    Image.fromarray(image).save(file, format, quality=90)
    return file.getvalue()


def _pinnate_blade(form: _Form, rng: np.random.Generator) -> tuple[_Points, list[_Points]]:
    """The right margin from base to apex, and the veins that run to it from the midrib."""
    along = (1 - np.cos(np.linspace(0, np.pi, _MARGIN_POINTS))) / 2
    skewed = along ** (np.log(0.5) / np.log(form.widest_at))
    width = form.half_width * np.abs(np.sin(np.pi * skewed)) ** (1 / form.bluntness)
    if form.lobes:
        phase = np.pi * form.lobes * along + rng.normal(0, 0.15)
        width *= 0.5 + 0.5 * np.abs(np.sin(phase)) ** 0.7
    if form.teeth:
        width += 0.05 * width * ((along * (form.teeth + rng.normal(0, 1))) % 1)
    sag = form.notch * (width / form.half_width) ** 0.7 * (1 - along) ** 3
    margin = np.column_stack([width, along - sag])

    veins, reach = [], np.linspace(0, 1, 12)
    for height in (np.arange(form.veins) + 0.55) / form.veins:
        x, y = margin[np.searchsorted(along, height)]
        start = max(0.0, y - 0.7 * x)
        veins.append(np.column_stack([0.95 * x * reach, start + (y - start) * reach**1.25]))
    return margin, veins


def _palmate_blade(form: _Form) -> tuple[_Points, list[_Points]]:
    """The right margin from base to apex, and the veins that fan out from the base."""
    lobe_angles = np.arange(form.veins // 2 + 1) * 0.85
    lobe_lengths = 1 - 0.14 * lobe_angles**2
    angles = np.linspace(2.6, 0, _MARGIN_POINTS)
    nearness = np.clip(1 - np.abs(angles[:, None] - lobe_angles) / 0.95, 0, 1)
    radius = (lobe_lengths * nearness).max(axis=1)
    margin = np.column_stack([radius * np.sin(angles), radius * np.cos(angles)])
    tips = lobe_lengths[:, None] * np.column_stack([np.sin(lobe_angles), np.cos(lobe_angles)])
    return margin, [np.linspace((0, 0), 0.97 * tip, 12) for tip in tips[1:]]


def _mottled(colour: _Points, size: tuple[int, int], rng: np.random.Generator) -> Image.Image:
    def noise(cells: int, spread: float) -> NDArray[np.float32]:
        coarse = Image.fromarray(rng.normal(0, spread, (cells, cells)).astype(np.float32))
        return np.asarray(coarse.resize(size, Image.Resampling.BICUBIC), np.float32)

    shade = 1 + noise(5, 0.06) + noise(140, 0.04)
    tissue = np.clip(shade[..., None] * colour.astype(np.float32), 0, 255).astype(np.uint8)
    return Image.fromarray(tissue)
