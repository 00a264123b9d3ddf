"""Histograms of the blade's whole margin: its teeth and lobes, which no one frame shows."""

import cv2
import numpy as np

from leafset.imaging.blade import evenly_spaced
from leafset.imaging.raster import Raster, contours

_POINTS = 512
_REACHES = np.array([2, 4, 8, 16, 32, 64])[:, None]
_AHEAD = (np.arange(_POINTS) + _REACHES) % _POINTS
_BEHIND = (np.arange(_POINTS) - _REACHES) % _POINTS
_TURNS = 14
_BANDS = np.array([1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 19, 24, 30, 38, 48, 60, 76, 96, 128, 170])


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
