"""The paper's four histograms of a view (4.4): Hough, edge orientation, HSV and Fourier.

A leaf and its mirror image are the same species, so left and right share their bins.
Others are of the blade's whole margin: its teeth and lobes, which no one frame shows.
"""

import functools
from functools import cached_property

import cv2
import numpy as np

from leafset.features.vantage.frames import View
from leafset.imaging.blade import evenly_spaced
from leafset.imaging.raster import Raster, contours, square

_ORIENTATIONS = 8
_FINE = 4
_STRENGTHS = 16
_RING_GAINS = np.geomspace(1, 8, 6)[:, None]
_POINTS = 512
_REACHES = np.array([2, 4, 8, 16, 32, 64])[:, None]
_AHEAD = (np.arange(_POINTS) + _REACHES) % _POINTS
_BEHIND = (np.arange(_POINTS) - _REACHES) % _POINTS
_TURNS = 14
_BANDS = np.array([1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 19, 24, 30, 38, 48, 60, 76, 96, 128, 170])


class Histograms:
    """Histograms of one view. Each is flat, and holds the square roots of shares."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._side = len(view.blade)
        self._interior = cv2.erode(view.blade, square(3)) > 240

    def margin_orientations(self, rows: int) -> Raster:
        """Which way the margin faces, in `rows` bands along the frame."""
        places, angle, weight = self._margin_edges
        bands = _bands(self._side, rows)[places]
        return _roots(_soft_counts(bands, rows, angle / (2 * np.pi), 2 * _ORIENTATIONS, weight))

    def hough(self, offsets: int) -> Raster:
        """The margin's tangent lines, by direction and by distance from the view's centre."""
        places, angle, weight = self._margin_edges
        y, x = _positions(self._side)
        distance = x[places] * np.cos(angle) + (y[places] - 0.5) * np.sin(angle)
        rank = _fine_ranks((distance + 0.25) / 0.75, offsets)
        return _roots(_soft_counts(rank, offsets, angle / (2 * np.pi), 12, weight))

    def vein_orientations(self, rows: int) -> Raster:
        """Which way edges run inside the blade, in `rows` bands along the frame."""
        places, angle, weight = _edges(cv2.GaussianBlur(self._relief, (5, 5), 0.8), self._interior)
        bands = _bands(self._side, rows)[places]
        return _roots(_soft_counts(bands, rows, angle / np.pi, _ORIENTATIONS, np.sqrt(weight)))

    def edge_strengths(self) -> Raster:
        """How strong the blade's pale and dark lines are, at three widths."""
        counts, finer = [], self._relief
        for blur in (1, 2, 4):
            coarser = cv2.GaussianBlur(self._relief, (0, 0), blur)
            detail = (finer - coarser)[self._interior]
            rank = np.arcsinh(detail / 0.012) * 2.4 + _STRENGTHS / 2
            halves = (rank * 2).clip(0, 2 * _STRENGTHS - 2).astype(np.intp)
            counts.append(_tents(_STRENGTHS, 2, False) @ np.bincount(halves, None, 2 * _STRENGTHS))
            finer = coarser
        return _roots(np.concatenate(counts))

    def hsv(self) -> Raster:
        pixels = cv2.cvtColor(self._view.colour[::2, ::2], cv2.COLOR_RGB2HSV)
        channels = pixels.reshape(-1, 3).compress(self._interior[::2, ::2].ravel(), axis=0).T
        counts = [
            bins @ np.bincount(levels, minlength=256)
            for bins, levels in zip(_hsv_bins(), channels, strict=True)
        ]
        return _roots(np.concatenate(counts))

    def fourier(self) -> Raster:
        """The amplitude of the blade's texture by frequency, then by frequency and direction."""
        texture = self._relief * cv2.blur(self._interior.astype(np.float32), (3, 3))
        squares = cv2.dft(texture, flags=cv2.DFT_COMPLEX_OUTPUT)[: self._side // 2] ** 2
        # cv2.magnitude rounds by memory alignment, and a repeated image must give the same bits.
        amplitude = np.sqrt(squares[..., 0] + squares[..., 1]).ravel()
        bins, sizes = _spectrum_bins(self._side)
        means = (np.bincount(bins, amplitude, len(sizes)) / sizes)[:-1].reshape(6, 4)
        return _roots(means * _RING_GAINS)

    @cached_property
    def _relief(self) -> Raster:
        """Brightness relative to the surrounding blade, and zero outside it."""
        inside = self._interior.astype(np.float32)
        grey = cv2.cvtColor(self._view.colour, cv2.COLOR_RGB2GRAY).astype(np.float32)
        levels = (grey + 20) * inside
        around = cv2.blur(levels, (15, 15)) / (cv2.blur(inside, (15, 15)) + 1e-4)
        return np.asarray(levels / (around + 1e-4) - inside)

    @cached_property
    def _margin_edges(self) -> tuple[Raster, Raster, Raster]:
        inside = cv2.GaussianBlur(self._view.blade, (3, 3), 0)
        return _edges(-inside.astype(np.float32), (inside > 10) & (inside < 245))


def _edges(picture: Raster, where: Raster) -> tuple[Raster, Raster, Raster]:
    """The flat indices of `where`, and the gradient's direction and strength at them."""
    (places,) = where.ravel().nonzero()
    across = (cv2.Scharr(picture, cv2.CV_32F, 1, 0) * _outward(len(picture))).ravel()[places]
    along = cv2.Scharr(picture, cv2.CV_32F, 0, 1).ravel()[places]
    return places, np.arctan2(along, across), np.sqrt(across**2 + along**2)


def _soft_counts(row: Raster, ranks: int, turn: Raster, turns: int, weight: Raster) -> Raster:
    """Counts by fine `row` and by `turn`, a share of a circle, spread to neighbouring bins."""
    columns = turns * _FINE
    column = np.floor(turn * columns + 0.5).astype(np.intp) % columns
    counts = np.bincount(row * columns + column, weight, ranks * _FINE * columns)
    counts = counts.reshape(-1, columns)
    return np.asarray(_tents(ranks, _FINE, False) @ counts @ _tents(turns, _FINE, True).T)


def _fine_ranks(share: Raster, ranks: int) -> Raster:
    """The nearest fine bin, where `ranks` bins cover the shares from 0 to 1."""
    fine = (share * ranks - 0.5) * _FINE + 0.5
    return np.asarray(fine.clip(0, (ranks - 1) * _FINE), np.intp)


@functools.cache
def _positions(side: int) -> tuple[Raster, Raster]:
    """Each pixel's depth, from 0 to 1, and its distance from the axis."""
    y, x = (np.indices((side, side)).reshape(2, -1) + 0.5) / side
    return y, np.abs(x - 0.5)


@functools.cache
def _outward(side: int) -> Raster:
    """-1 to the left of the axis, and 1 to its right."""
    return np.tile(np.where(np.arange(side) < side // 2, -1, 1), (side, 1)).astype(np.float32)


@functools.cache
def _bands(side: int, rows: int) -> Raster:
    return _fine_ranks(_positions(side)[0], rows)


@functools.cache
def _hsv_bins() -> list[Raster]:
    """For each channel, (12, 256): how much of each level goes to each bin."""
    level = np.arange(256, dtype=np.float32)
    # Leaves run from red through yellow to green: 0 to 80 of OpenCV's 180.
    shares = ((level + 10) % 180 / 90, level / 256, np.sqrt(level / 256))
    fine = (np.minimum(share * 12 * _FINE, 11 * _FINE).astype(np.intp) for share in shares)
    return [_tents(12, _FINE, False)[:, index] for index in fine]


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


def trace_margin(blade: Raster) -> Raster:
    """Evenly spaced complex points around a view's blade."""
    parts = contours(blade > 127) or [np.zeros((1, 1, 2))]
    points: Raster = max(parts, key=len)[:, 0].astype(np.float32)
    # Smoothing takes out the pixel steps, which would depend on how the leaf lay.
    wrapped = points.take(np.arange(-2, len(points) + 2), axis=0, mode="wrap")
    points = cv2.GaussianBlur(wrapped.T, (5, 1), 0).T[2:-2]
    return np.asarray(evenly_spaced(points, _POINTS) @ (1, 1j))


def turning_histogram(margin: Raster) -> Raster:
    """How the margin's direction changes over short and long stretches."""
    turn = np.angle((margin[_AHEAD] - margin) * (margin - margin[_BEHIND]).conj())
    rank = (np.arcsinh(turn * 4) / np.arcsinh(4 * np.pi) + 1) / 2 * (_TURNS - 1)
    low = np.minimum(rank.astype(np.intp), _TURNS - 2)
    share = (rank - low).ravel()
    bins, size = (low + _TURNS * np.arange(len(low))[:, None]).ravel(), _TURNS * len(low)
    counts = np.bincount(bins, 1 - share, size) + np.bincount(bins + 1, share, size)
    return np.asarray(np.sqrt(counts / turn.size))


def margin_spectrum(margin: Raster) -> Raster:
    """The logarithm of the Fourier amplitudes of the distance from the centre, in bands."""
    distance = np.abs(margin - margin.mean()) + 1e-6
    power = np.abs(np.fft.rfft(distance / distance.mean()) / _POINTS) ** 2
    bands = np.add.reduceat(power, _BANDS)[:-1] * _BANDS[:-1] ** 2
    return np.asarray(np.log(bands + 1e-4) / 20)
