"""The paper's four histograms of a view (4.4): Hough, edge orientation, HSV and Fourier.

A leaf and its mirror image are the same species, so left and right share their bins.
"""

import functools
from functools import cached_property

import cv2
import numpy as np

from leafset.features.frames import View
from leafset.imaging.raster import Raster

_ORIENTATIONS = 8
_STRENGTHS = 8


class Histograms:
    """Histograms of one view. Each is flat, and holds the square roots of shares."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._side = len(view.blade)
        self._interior = cv2.erode(view.blade, np.ones((3, 3))) > 240

    def margin_orientations(self, rows: int) -> Raster:
        """Which way the margin faces, in `rows` bands along the frame."""
        y, _, angle, weight = self._margin_edges
        turn = angle / (2 * np.pi) * 2 * _ORIENTATIONS
        return _roots(_soft_counts(y * rows - 0.5, rows, turn, 2 * _ORIENTATIONS, weight))

    def hough(self, offsets: int) -> Raster:
        """The margin's tangent lines, by direction and by distance from the view's centre."""
        y, x, angle, weight = self._margin_edges
        distance = x * np.cos(angle) + (y - 0.5) * np.sin(angle)
        rank = (distance + 0.25) / 0.75 * offsets - 0.5
        return _roots(_soft_counts(rank, offsets, angle / (2 * np.pi) * 12, 12, weight))

    def vein_orientations(self, rows: int) -> Raster:
        """Which way edges run inside the blade, in `rows` bands along the frame."""
        y, _, angle, weight = _edges(cv2.GaussianBlur(self._relief, (5, 5), 0.8), self._interior)
        turn = angle / np.pi * _ORIENTATIONS
        return _roots(_soft_counts(y * rows - 0.5, rows, turn, _ORIENTATIONS, np.sqrt(weight)))

    def edge_strengths(self) -> Raster:
        """How strong the blade's pale and dark lines are, at three widths."""
        counts, finer = [], self._relief
        for blur in (1, 2, 4):
            coarser = cv2.GaussianBlur(self._relief, (0, 0), blur)
            detail = (finer - coarser)[self._interior]
            rank = np.arcsinh(detail / 0.012) * 2.4 + _STRENGTHS
            counts.append(_smooth_counts(rank, 2 * _STRENGTHS, 2))
            finer = coarser
        return _roots(np.concatenate(counts))

    def hsv(self) -> Raster:
        pixels = cv2.cvtColor(self._view.colour[::2, ::2], cv2.COLOR_RGB2HSV)
        hue, saturation, value = pixels[self._interior[::2, ::2]].T.astype(np.float32)
        # Leaves run from red through yellow to green: 0 to 80 of OpenCV's 180.
        ranks = ((hue + 10) % 180 / 90, saturation / 256, np.sqrt(value / 256))
        return _roots(np.concatenate([_smooth_counts(rank * 12, 12, 4) for rank in ranks]))

    def fourier(self) -> Raster:
        """The amplitude of the blade's texture by frequency, then by frequency and direction."""
        texture = self._relief * cv2.blur(self._interior.astype(np.float32), (3, 3))
        real, imaginary = cv2.split(cv2.dft(texture, flags=cv2.DFT_COMPLEX_OUTPUT))
        # cv2.magnitude rounds by memory alignment, and a repeated image must give the same bits.
        amplitude = np.sqrt(real * real + imaginary * imaginary)[: self._side // 2].ravel()
        bins, sizes = _spectrum_bins(self._side)
        means = (np.bincount(bins, amplitude, len(sizes)) / sizes)[:-1].reshape(6, 4)
        return _roots(means * np.geomspace(1, 8, 6)[:, None])

    @cached_property
    def _relief(self) -> Raster:
        """Brightness relative to the surrounding blade, and zero outside it."""
        inside = self._interior.astype(np.float32)
        grey = cv2.cvtColor(self._view.colour, cv2.COLOR_RGB2GRAY).astype(np.float32)
        levels = (grey + 20) * inside
        around = cv2.blur(levels, (15, 15)) / (cv2.blur(inside, (15, 15)) + 1e-4)
        return np.asarray(levels / (around + 1e-4) - inside)

    @cached_property
    def _margin_edges(self) -> tuple[Raster, Raster, Raster, Raster]:
        inside = cv2.GaussianBlur(self._view.blade, (3, 3), 0)
        return _edges(-inside.astype(np.float32), (inside > 10) & (inside < 245))


def _edges(picture: Raster, where: Raster) -> tuple[Raster, Raster, Raster, Raster]:
    """Depth (0 to 1), distance from the axis, direction and strength of the gradient."""
    side = len(picture)
    places = np.flatnonzero(where)
    y, x = np.divmod(places, side)
    x = (x + 0.5) / side - 0.5
    across = cv2.Scharr(picture, cv2.CV_32F, 1, 0).ravel()[places]
    along = cv2.Scharr(picture, cv2.CV_32F, 0, 1).ravel()[places]
    angle = np.arctan2(along, np.where(x < 0, -across, across))
    return (y + 0.5) / side, np.abs(x), angle, np.sqrt(across**2 + along**2)


def _soft_counts(rank: Raster, ranks: int, turn: Raster, turns: int, weight: Raster) -> Raster:
    """Counts by `rank` and circular `turn`, shared between neighbouring bins."""
    fine = 4
    row = np.clip(rank * fine + 0.5, 0, (ranks - 1) * fine).astype(np.intp)
    column = np.floor(turn * fine + 0.5).astype(np.intp) % (turns * fine)
    counts = np.bincount(row * turns * fine + column, weight, ranks * turns * fine**2)
    counts = counts.reshape(ranks * fine, turns * fine)
    return np.asarray(_tents(ranks, fine, False) @ counts @ _tents(turns, fine, True).T)


def _smooth_counts(rank: Raster, ranks: int, fine: int) -> Raster:
    index = np.clip(rank * fine, 0, (ranks - 1) * fine).astype(np.intp)
    return np.asarray(_tents(ranks, fine, False) @ np.bincount(index, minlength=ranks * fine))


@functools.cache
def _tents(bins: int, fine: int, circular: bool) -> Raster:
    """(bins, bins * fine): how much of each fine bin goes to each bin."""
    gap = np.abs(np.arange(bins)[:, None] - np.arange(bins * fine) / fine)
    return np.asarray(np.maximum(1 - (np.minimum(gap, bins - gap) if circular else gap), 0))


@functools.cache
def _spectrum_bins(side: int) -> tuple[Raster, Raster]:
    """Each frequency's bin, of six rings by four sectors and one for the rest; the bins' sizes."""
    across, along = np.meshgrid(np.abs(np.fft.fftfreq(side)), np.fft.fftfreq(side)[: side // 2])
    ring = np.digitize(np.hypot(across, along), np.geomspace(0.04, 0.4, 7)) - 1
    sector = np.minimum(np.arctan2(along, across) / (np.pi / 2) * 4, 3).astype(np.intp)
    bins = np.where((ring >= 0) & (ring < 6), ring * 4 + sector, 24).ravel()
    return bins, np.maximum(np.bincount(bins), 1)


def _roots(counts: Raster) -> Raster:
    return np.asarray(np.sqrt(counts.ravel() / (counts.sum() + 1e-9)))
