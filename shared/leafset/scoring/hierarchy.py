"""The binary tree of look-alike species (paper 3.1)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leafset.arrays import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """Nodes 0 to S-1 are the species. Row i of `merges`, (S-1, 2), joins two nodes into node S+i.

    The last node is the root. It has no score, so there are T = 2S-2 scored nodes.
    """

    merges: Ints
    heights: Floats

    @property
    def species_count(self) -> int:
        return len(self.merges) + 1

    @property
    def root(self) -> int:
        return 2 * len(self.merges)

    @cached_property
    def parents(self) -> Ints:
        """The parent of each scored node, (T,)."""
        parents = np.empty(self.root, np.int64)
        parents[self.merges] = np.arange(self.species_count, self.root + 1)[:, None]
        return parents

    @property
    def scored_parents(self) -> Ints:
        """As `parents`, but the root's children, whose parent has no score, stand for their own."""
        return np.where(self.parents == self.root, np.arange(self.root), self.parents)

    @cached_property
    def membership(self) -> Flags:
        """Whether each node, the root too, holds each species: (T+1, S)."""
        holds = np.eye(self.root + 1, self.species_count, dtype=np.bool_)
        for node, (left, right) in enumerate(self.merges, self.species_count):
            holds[node] = holds[left] | holds[right]
        return holds

    def members(self, node: int) -> Ints:
        return np.flatnonzero(self.membership[node])

    def path_to_root(self, node: int) -> list[int]:
        path = [node]
        while path[-1] != self.root:
            path.append(int(self.parents[path[-1]]))
        return path

    def node_posteriors(self, probabilities: Floats) -> Floats:
        """Equation 2: each node's mass, (T+1,), from the species' posteriors, (S,)."""
        # A matrix product would first copy the flags as floats, which is slow for a large flora.
        masses: Floats = np.einsum("ts,s->t", self.membership, probabilities)
        return masses
