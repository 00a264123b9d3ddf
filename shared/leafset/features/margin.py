"""Histograms of the blade's whole margin: its teeth and lobes, which no one frame shows."""

import cv2
import numpy as np

from leafset.imaging.blade import evenly_spaced
from leafset.imaging.raster import Raster, contours

_POINTS = 512
_REACHES = (2, 4, 8, 16, 32, 64)
_TURNS = 14
_BANDS = np.array([1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 19, 24, 30, 38, 48, 60, 76, 96, 128, 170])


def trace_margin(blade: Raster) -> Raster:
    """Evenly spaced complex points around a view's blade."""
    parts = contours(blade > 127) or [np.zeros((1, 1, 2))]
    points: Raster = max(parts, key=len)[:, 0].astype(np.float32)
    # Smoothing takes out the pixel steps, which would depend on how the leaf lay.
    points = cv2.GaussianBlur(np.pad(points, ((2, 2), (0, 0)), "wrap"), (1, 5), 0)[2:-2]
    return np.asarray(evenly_spaced(points, _POINTS) @ (1, 1j))


def turning_histogram(margin: Raster) -> Raster:
    """How the margin's direction changes over short and long stretches."""
    rows = []
    for reach in _REACHES:
        step = np.roll(margin, -reach) - margin
        turn = np.angle(step * np.roll(step, reach).conj())
        rank = (np.arcsinh(turn * 4) / np.arcsinh(4 * np.pi) + 1) / 2 * (_TURNS - 1)
        low = np.minimum(rank.astype(np.intp), _TURNS - 2)
        share = rank - low
        rows.append(np.bincount(low, 1 - share, _TURNS) + np.bincount(low + 1, share, _TURNS))
    return np.asarray(np.sqrt(np.concatenate(rows) / (_POINTS * len(_REACHES))))


def margin_spectrum(margin: Raster) -> Raster:
    """The logarithm of the Fourier amplitudes of the distance from the centre, in bands."""
    distance = np.abs(margin - margin.mean()) + 1e-6
    power = np.abs(np.fft.rfft(distance / distance.mean()) / _POINTS) ** 2
    bands = np.add.reduceat(power, _BANDS)[:-1] * _BANDS[:-1] ** 2
    return np.asarray(np.log(bands + 1e-4) / 20)
