"""Fit a `KernelSvm`: a linear SVM on a Nyström approximation of the Gaussian kernel."""

from dataclasses import replace

import numpy as np
from sklearn.cluster import MiniBatchKMeans
from sklearn.svm import LinearSVC

from leafset.imaging.kernel_svm import KernelSvm
from leafset.imaging.raster import Raster


def fit_kernel_svm(features: Raster, labels: Raster, centres: int, cost: float) -> KernelSvm:
    """`features` is (n, F); `labels` is (n, outputs), each 1, -1, or 0 to leave a row out."""
    mean = features.mean(axis=0).astype(np.float32)
    scale = (features.std(axis=0) * np.sqrt(features.shape[1]) + 1e-6).astype(np.float32)
    points = (features - mean) / scale
    positive = (labels > 0).any(axis=1)
    # Half of the centres go to the positives, however rare they are.
    basis = np.vstack(
        [
            MiniBatchKMeans(centres // 2, random_state=0).fit(points[rows]).cluster_centers_
            for rows in (positive, ~positive)
        ]
    ).astype(np.float32)
    unfitted = KernelSvm(mean, scale, basis, np.empty(0, np.float32), np.empty(0, np.float32))

    values, vectors = np.linalg.eigh(unfitted.kernel(basis * scale + mean).astype(np.float64))
    whitening = vectors / np.sqrt(np.maximum(values, 1e-4))
    mapped = unfitted.kernel(features) @ whitening
    svms = [
        LinearSVC(C=cost, dual=False, tol=1e-3).fit(mapped[column != 0], column[column != 0])
        for column in labels.T
    ]
    return replace(
        unfitted,
        weights=np.column_stack([whitening @ svm.coef_[0] for svm in svms]).astype(np.float32),
        bias=np.array([svm.intercept_[0] for svm in svms], np.float32),
    )
