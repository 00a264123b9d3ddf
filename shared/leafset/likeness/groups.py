"""Groups of plants that look like one species."""

import numpy as np

from leafset.arrays import Floats, Ints, unit_length

_JOINED_BELOW = 4


def find_groups(vectors: Floats) -> list[Ints]:
    """Rows of `vectors`, from typical to doubtful. The largest group comes first."""
    points = unit_length(vectors - vectors.mean(axis=0))
    members = [np.array([at]) for at in range(len(points))]
    limit = None
    while len(members) > 1:
        centres = np.stack([points[own].mean(axis=0) for own in members])
        sizes, lengths = np.array(list(map(len, members))), (centres**2).sum(axis=1)
        costs = lengths[:, None] + lengths - 2 * centres @ centres.T
        costs /= 1 / sizes[:, None] + 1 / sizes
        np.fill_diagonal(costs, np.inf)
        nearest, least = costs.argmin(axis=1), costs.min(axis=1)
        limit = limit or _JOINED_BELOW * np.median(least)
        pairs = [(a, b) for a, b in enumerate(nearest) if a < b and nearest[b] == a]
        if not (pairs := [(a, b) for a, b in pairs if least[a] <= limit]):
            break
        for a, b in pairs:
            members[a], members[b] = np.concatenate([members[a], members[b]]), members[b][:0]
        members = [own for own in members if len(own)]
    ordered = (own[np.argsort(-points[own] @ points[own].mean(axis=0))] for own in members)
    return sorted(ordered, key=len, reverse=True)
