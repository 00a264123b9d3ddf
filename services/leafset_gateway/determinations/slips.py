"""Slips in a sheet's names. Nobody looks at each row, and a training would learn them."""

import re
from collections import defaultdict
from difflib import get_close_matches
from functools import cache

from leafset.errors import OptionError
from leafset.model.model import Model
from leafset.names.parsing import NameIndex
from leafset.names.taxonomy import Taxonomy
from leafset.results.result import Notice

# A spreadsheet's error or formula, a tick, a ditto mark, or a word that stands for one of those.
_NO_NAME = re.compile(
    r"[#=].*|[\W\d_]+|(x|y|ok|yes|no|true|false|correct|confirmed|same|id|idem|do|ditto)\.?",
    re.IGNORECASE,
)
_SHORT_GENUS = re.compile(r"[A-Z][a-z]?\. ?[a-z]{3}.*")
_SIMILAR_ABOVE = 0.85
# Only names that begin alike are compared, as a sheet and a model may both have thousands.
_SAME_START = 3


class Proofreader:
    def __init__(self, model: Model, taxonomy: Taxonomy) -> None:
        self._taxonomy = taxonomy
        self._known = NameIndex((species.name for species in model.species), taxonomy)
        self._by_start: dict[str, list[str]] = defaultdict(list)
        for name in (taxonomy.spelling(species.name) for species in model.species):
            self._by_start[name[:_SAME_START]].append(name)
        self.warning = cache(self._warning)

    def _warning(self, name: str | None) -> Notice | None:
        """For a name that is new. Raises OptionError for one that can be no species' name."""
        if name is None or self._known.find(name) or self._taxonomy.find(name):
            return None
        if _NO_NAME.fullmatch(name):
            raise OptionError("not_a_name", f"{name} is no name; write the species out")
        if _SHORT_GENUS.fullmatch(name):
            raise OptionError("not_a_name", f"{name} could be of several genera; write it out")
        alike = self._by_start.get(name[:_SAME_START].capitalize(), [])
        near = get_close_matches(name, alike, 1, _SIMILAR_ABOVE)
        where = "the model and your taxonomy lack" if self._taxonomy.taxa else "the model lacks"
        return Notice("new_name", f"{where} this name" + (f"; is it {near[0]}?" if near else ""))
