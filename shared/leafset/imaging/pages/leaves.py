"""Finding each separate leaf on a page."""

from itertools import combinations

import cv2
import numpy as np

from leafset.imaging.decode import RgbImage
from leafset.imaging.pages.artefacts import (
    is_artefact,
    is_geometric,
    is_green,
    is_grey,
    is_patch,
    is_rectangular,
    same_colour,
)
from leafset.imaging.pages.page import Page, read_page
from leafset.imaging.pages.pieces import Piece, find_pieces, united
from leafset.imaging.pages.surfaces import find_ground
from leafset.imaging.raster import contours, grown, reduced
from leafset.imaging.segment import MASK_SIDE
from leafset.imaging.sprigs import looks_crowded

_MIN_LENGTH = 20
# As a share of the page's long side.
_MIN_SPAN = 0.035
# Leaflets shorter than this, in pixels, have stalks too fine to see.
_SMALL_LEAFLET = 110


def find_leaves(image: RgbImage, *, known_plain: bool) -> list[Piece]:
    """The largest first. None are found among clutter, unless the background is `known_plain`."""
    if (ground := find_ground(image)) is None:
        return []
    page = read_page(image, ground)
    pieces = find_pieces(page)
    candidates = _rejoined(_without_artefacts(pieces))
    leaves = _plausible([piece for piece in candidates if _is_large_enough(piece)])
    if not (leaves and (known_plain or _is_plain(page, pieces, leaves))):
        return []
    if len(leaves) > 1:
        leaves = _pulled_apart(leaves)
    return sorted(leaves, key=lambda leaf: -leaf.area)


def is_crowded(piece: Piece) -> bool:
    return looks_crowded(reduced(piece.mask * np.uint8(255), MASK_SIDE) > 100)


def _is_large_enough(piece: Piece) -> bool:
    return piece.length >= max(_MIN_LENGTH, _MIN_SPAN * max(piece.page.solid.shape))


def _without_artefacts(pieces: list[Piece]) -> list[Piece]:
    """A leaf may touch a ruler, some tape or the edge of the sheet."""
    kept, artefacts = [], []
    for piece in pieces:
        if piece.length < _MIN_LENGTH:
            kept.append(piece)
            continue
        # The squares of a chart may hang together by narrow necks.
        bodies = [piece] if len(piece.bodies) > 1 and is_rectangular(piece) else piece.bodies
        leafy = [body for body in bodies if not is_artefact(body)]
        foreign = [body for body in bodies if body not in leafy and not _is_leaflet(body, leafy)]
        artefacts += foreign
        if leafy:
            kept.append(united([b for b in bodies if b not in foreign]) if foreign else piece)
    artefacts = [piece for piece in artefacts if piece.width > 8]
    return [piece for piece in kept if not is_patch(piece, artefacts)]


def _is_leaflet(body: Piece, leafy: list[Piece]) -> bool:
    """One may be round, or run out of the picture, but is never a square of a green chart."""
    return not _is_square(body) and any(same_colour(body, leaf) for leaf in leafy)


def _is_square(body: Piece) -> bool:
    return body.width > 20 and is_rectangular(body)


def _is_man_made(piece: Piece) -> bool:
    return is_geometric(piece) or sum(map(_is_square, piece.bodies)) > 2


def _rejoined(pieces: list[Piece]) -> list[Piece]:
    """Puts together the leaflets and fragments of each leaf."""
    groups = {piece: [piece] for piece in pieces}
    for first, second in combinations(pieces, 2):
        if groups[first] is not groups[second] and _belong_together(first, second):
            merged = groups[first] + groups[second]
            groups.update(dict.fromkeys(merged, merged))
    return [united(group) for piece, group in groups.items() if piece is group[0]]


def _belong_together(first: Piece, second: Piece) -> bool:
    small, large = (first, second) if first.area < second.area else (second, first)
    if not first.may_be_within(second, max(10, 0.25 * small.length)):
        return False
    if small.length < _SMALL_LEAFLET:
        reach = 6 if small.length < _SMALL_LEAFLET / 2 else 3.5
        if small.distances(large, reach).min() <= reach and (
            min(small.width, large.width) < 6 or same_colour(small, large)
        ):
            return True
    if large.width < 30 and large.solidity < 0.7 and same_colour(small, large):
        reach = min(0.6 * large.width, 10)
        return bool(small.distances(large, reach).min() <= reach)
    return _is_large_enough(small) and same_colour(small, large) and _are_halves(small, large)


def _are_halves(small: Piece, large: Piece) -> bool:
    """Whether they are one blade, torn or crossed by tape: pushed together, they leave no bay."""
    reach = 0.25 * small.length
    if (gap := small.distances(large, reach).min()) > reach:
        return False
    towards = large.boundary.mean(axis=0) - small.boundary.mean(axis=0)
    moved = small.hull + gap * towards / (np.linalg.norm(towards) + 1e-6)
    both = cv2.convexHull(np.concatenate([moved, large.hull]).astype(np.float32))
    small_area, large_area = cv2.contourArea(small.hull), cv2.contourArea(large.hull)
    return (
        abs(cv2.contourArea(both) - small_area - large_area) < 0.1 * small_area
        and large.area > 0.8 * large_area
        # A whole leaf may lie in the bay of another.
        and cv2.intersectConvexConvex(small.hull, large.hull)[0] < 0.05 * small_area
    )


def _plausible(pieces: list[Piece]) -> list[Piece]:
    """Those that could be leaves beside the most leaf-like of them."""
    if len(pieces) < 2:
        return pieces
    best = max(pieces, key=lambda piece: piece.area * (0.3 if is_grey(piece) else 1))
    return [piece for piece in pieces if piece is best or _could_lie_beside(piece, best)]


def _could_lie_beside(piece: Piece, best: Piece) -> bool:
    share, alike = piece.area / best.area, same_colour(piece, best)
    # Writing, wires and loose stalks.
    if piece.fullness < 0.4 * best.fullness or piece.width < min(
        0.3 * best.width, 0.04 * piece.length
    ):
        return share > 0.08 and is_green(piece)
    if _reaches_in(piece) and not (share > 0.2 and (alike or is_green(piece))):
        return False
    if is_grey(piece) and not is_grey(best):
        return share > 0.25
    if not (alike or is_green(piece)):
        # What is small, stubby and of another colour is more often a coin or a seal.
        return share > (0.04 if piece.length > 1.4 * piece.width else 0.3)
    # Crumbs are ragged, and a small leaf is not.
    return share > (0.012 if piece.solidity > 0.7 else 0.04)


def _reaches_in(piece: Piece) -> bool:
    """As fingers and clips do from outside, ending bluntly. A leaf may just graze the edge."""
    if piece.cut_off <= 0.12:
        return False
    box = np.prod(cv2.minAreaRect(piece.hull)[1])
    return bool(piece.cut_off > 0.2 or piece.area > 0.76 * box)


def _is_plain(page: Page, pieces: list[Piece], leaves: list[Piece]) -> bool:
    """Foliage against the sky or a wall runs out of the picture, and leaves scraps around it."""
    area = sum(leaf.area for leaf in leaves)
    foliage = sum(
        piece.area
        for piece in pieces
        if (is_green(piece) or any(same_colour(piece, leaf) for leaf in leaves[:3]))
        and (piece.solidity < 0.8 or not piece.cut_off)
        and not (_is_large_enough(piece) and _is_man_made(piece))
    )
    ground = page.ground
    covered = cv2.resize(page.solid * np.uint8(255), ground.bare.shape[::-1]) > 0
    open_ground = ground.inside & ~grown(covered, 2)
    return bool(
        foliage < 1.3 * area + 0.01 * page.inside.size
        and np.count_nonzero(open_ground & ground.bare) > 0.75 * np.count_nonzero(open_ground)
        and np.average([leaf.cut_off for leaf in leaves], weights=[leaf.area for leaf in leaves])
        < 0.1
    )


def _pulled_apart(clumps: list[Piece]) -> list[Piece]:
    """On a page, blades that touch at a point are leaves, unless they lie as leaflets do."""
    leaves = []
    for clump in clumps:
        others = [other for other in clumps if other is not clump]
        leaves += clump.bodies if _holds_whole_leaves(clump, others) else [clump]
    return leaves


def _holds_whole_leaves(clump: Piece, others: list[Piece]) -> bool:
    bodies = clump.bodies
    if len(bodies) < 2 or len(clump.outlines) > 1 or clump.branched:
        return False
    share = min(body.area for body in bodies) / np.median([other.area for other in others])
    if share < 0.15 or not all(map(_is_large_enough, bodies)):
        return False
    if np.mean([same_colour(*pair) for pair in combinations(bodies, 2)]) < 0.4:
        return True
    solid = contours(clump.mask & clump.page.solid[clump.window])
    apart = sum(cv2.contourArea(outline) > 0.5 * min(b.area for b in bodies) for outline in solid)
    blades = all(body.solidity > 0.6 and body.length > _SMALL_LEAFLET for body in bodies)
    if blades and apart == len(bodies) == 2:
        return True
    among_simple = sum(len(other.bodies) == 1 for other in others) > max(1, len(others) / 2)
    return bool(
        share > 0.3 and ((blades and among_simple and _in_a_row(bodies)) or is_crowded(clump))
    )


def _in_a_row(bodies: list[Piece]) -> bool:
    """Each touches only the next. Three leaflets or more would meet at one point."""
    touching = sum(one.distances(other, 8).min() <= 8 for one, other in combinations(bodies, 2))
    return bool(touching < len(bodies))
