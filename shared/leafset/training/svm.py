"""Linear SVMs for many two-class problems on the same leaves, solved together (paper 4.4)."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from leafset.arrays import Flags, Floats, Ints
from leafset.system import available_cores

_MAX_ITERATIONS = 200
_TOLERANCE = 2e-4
# Roughly the share of leaves inside a node's margin. It affects only the speed of convergence.
_EXPECTED_SUPPORT = 0.05
# Problems are solved in blocks, which bounds the memory and lets the easy ones finish early.
_BLOCK = 48
# A block per core at a time, however many folds are being fitted.
_CORES = threading.Semaphore(available_cores())


def fit_svms(
    vectors: Floats,
    inside: Flags,
    costs: Floats,
    selected: Flags | None = None,
) -> tuple[Floats, Floats]:
    """Weights (D, T) and biases (T,) that minimise the squared hinge loss of each of T problems.

    `vectors` is (n, D), `inside` (n, T), and `costs` (n,) holds each leaf's C. `selected`, (D, T),
    limits each problem to some features. As in liblinear, the bias is penalised like a weight.
    """
    design = np.hstack([vectors, np.ones((len(vectors), 1))], dtype=np.float32)
    twice_costs = 2 * costs.astype(np.float32)
    allowed = np.ones((design.shape[1], inside.shape[1]), np.float32)
    if selected is not None:
        allowed[:-1] = selected
    precondition = _preconditioner(design, twice_costs, correlated=selected is not None)

    def solve(block: Ints) -> Floats:
        with _CORES:
            return _solve(design, inside[:, block], twice_costs, allowed[:, block], precondition)

    problems = np.arange(inside.shape[1])
    blocks = np.array_split(problems, -(-len(problems) // _BLOCK))
    with ThreadPoolExecutor(available_cores()) as pool:
        weights = np.hstack(list(pool.map(solve, blocks)))
    return weights[:-1], weights[-1]


def _solve(
    design: Floats,
    inside: Flags,
    twice_costs: Floats,
    allowed: Floats,
    precondition: Callable[[Floats], Floats],
) -> Floats:
    """Conjugate gradients on all problems at once, so an iteration is two matrix products."""
    signs = np.where(np.ascontiguousarray(inside), np.float32(1), np.float32(-1))
    weights: Floats = np.zeros_like(allowed)
    slack: Floats = np.ones_like(signs)
    direction: Floats = np.zeros_like(allowed)
    last_scaled = np.zeros_like(allowed)
    last_norm: Floats = np.full(signs.shape[1], np.inf, np.float32)
    for _ in range(_MAX_ITERATIONS):
        pull = twice_costs[:, None] * np.maximum(slack, 0)
        gradient = (weights - design.T @ (signs * pull)) * allowed
        scaled = precondition(gradient) * allowed
        norm = _column_dots(gradient, scaled)
        objective = (_column_dots(weights, weights) + _column_dots(pull, slack)) / 2
        if np.all(norm <= _TOLERANCE * objective):
            break
        momentum = np.maximum(norm - _column_dots(gradient, last_scaled), 0) / last_norm
        direction = momentum * direction - scaled
        last_scaled, last_norm = scaled, np.maximum(norm, np.float32(1e-30))

        gain = signs * (design @ direction)
        step = _line_search(weights, direction, slack, gain, twice_costs)
        weights += step * direction
        slack -= step * gain
    return weights


def _preconditioner(
    design: Floats, twice_costs: Floats, *, correlated: bool
) -> Callable[[Floats], Floats]:
    """Divides by the expected curvature. On principal axes its diagonal is enough."""
    if not correlated:
        diagonal = 1 + _EXPECTED_SUPPORT * np.einsum("n,nd,nd->d", twice_costs, design, design)
        return lambda gradient: gradient / diagonal[:, None]
    scatter = (design.T * twice_costs) @ design
    inverse = np.linalg.inv(np.eye(len(scatter), dtype=np.float32) + _EXPECTED_SUPPORT * scatter)
    return lambda gradient: inverse @ gradient


def _line_search(
    weights: Floats, direction: Floats, slack: Floats, gain: Floats, twice_costs: Floats
) -> Floats:
    """Newton's method along each column's direction, where the loss is piecewise quadratic."""
    along = _column_dots(weights, direction)
    length = _column_dots(direction, direction) + np.float32(1e-30)
    weighted_gain = twice_costs[:, None] * gain
    step = np.zeros_like(along)
    for _ in range(3):
        remaining = slack - step * gain
        active = weighted_gain * (remaining > 0)
        slope = along + step * length - _column_dots(active, remaining)
        step = step - slope / (length + _column_dots(active, gain))
    return step


def _column_dots(left: Floats, right: Floats) -> Floats:
    dots: Floats = np.einsum("ij,ij->j", left, right)
    return dots
