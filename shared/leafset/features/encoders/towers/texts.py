"""Running a text tower, which only training needs."""

from dataclasses import replace
from typing import BinaryIO

import numpy as np

from leafset.arrays import Floats, unit_length
from leafset.features.encoders.built import built_graph
from leafset.features.encoders.own import unusable
from leafset.features.encoders.own.precision import after_trial
from leafset.features.encoders.own.spec import OwnEncoder, Towers
from leafset.features.encoders.runtime import start_session
from leafset.features.encoders.spec import Tower
from leafset.features.encoders.towers.configs import check_tensors
from leafset.features.encoders.towers.files import tower_files
from leafset.features.encoders.towers.graph import TextGraph
from leafset.features.encoders.towers.tokens import tokenizer_of
from leafset.features.encoders.towers.weights import POSITIONS, WORDS, TowerWeights
from leafset.features.encoders.weights import Weights

_PROBES = (
    "a photo of Quercus robur, a plant.",
    "a photo of Papaver rhoeas.",
    "Plantae Tracheophyta Liliopsida Poales Poaceae Briza media",
    "a fern",
    "the yellow flowers of a dandelion in a meadow",
)


class TextTower:
    """Safe between threads. A call takes one core, and its result depends on its text alone."""

    def __init__(self, encoder: OwnEncoder, *, in_floats: bool = False) -> None:
        towers = encoder.network
        assert isinstance(towers, Towers)
        self._weights = TowerWeights(tower_files(encoder, "text"), "text")
        check_tensors(towers, self._weights, "text")
        # SigLIP's table is most of its file, and names use few of the rows.
        self._words = self._weights.view(WORDS)
        self.tokens = tokenizer_of(encoder, len(self._weights.view(POSITIONS)))
        exact, fast = towers.text, replace(towers.text, arithmetic="8-bit balanced")
        self._names = {exact: f"{encoder.key}-text-floats", fast: f"{encoder.key}-text"}
        forms = {name: form for form, name in self._names.items()}
        self._start(exact if in_floats else after_trial(forms, self._probed, encoder.title))

    def embed(self, text: str) -> Floats:
        """At unit length."""
        tokens = self.tokens(text)
        if max(tokens) >= len(self._words):
            raise unusable(self._weights.path, "its tokenizer has words that its text tower lacks")
        inputs = {
            "words": np.asarray(self._words[None, tokens], np.float32),
            "positions": self._positions[None, : len(tokens)],
        }
        return unit_length(np.ravel(self._session.run(None, inputs)[0]))

    def _start(self, form: Tower) -> None:
        def written(weights: Weights, data: BinaryIO, location: str) -> bytes:
            return TextGraph(form, weights, data, location).build()

        built = built_graph(self._names[form], lambda: self._weights, written)
        self.form, self._positions, self._session = form, built.positions, start_session(built, 1)

    def _probed(self, form: Tower) -> Floats:
        self._start(form)
        embeddings = np.array([self.embed(text) for text in _PROBES])
        del self._session
        return embeddings
