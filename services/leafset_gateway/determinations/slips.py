"""Slips in a sheet's names. Nobody looks at each row."""

import re
from functools import cache

from leafset.errors import OptionError
from leafset.model.model import Model
from leafset.names.resolver import resolver_for
from leafset.names.taxonomy import Taxonomy
from leafset.results.result import Notice

# A spreadsheet's error or formula, a tick, a ditto mark, or a word that stands for one of those.
_NO_NAME = re.compile(
    r"[#=].*|[\W\d_]+|(x|y|ok|yes|no|true|false|correct|confirmed|same|id|idem|do|ditto)\.?",
    re.IGNORECASE,
)
_SHORT_GENUS = re.compile(r"[A-Z][a-z]?\. ?[a-z]{3}.*")


class Proofreader:
    def __init__(self, model: Model, taxonomy: Taxonomy) -> None:
        self._taxonomy = taxonomy
        self._resolver = resolver_for(model.species, taxonomy)
        self.warning = cache(self._warning)

    def _warning(self, name: str | None) -> Notice | None:
        """For a name that is new or doubted. Raises OptionError for one that is no name."""
        if name is None:
            return None
        meaning = self._resolver.resolve(name)
        if meaning.name.qualifier:
            return Notice("doubtful_name", "the name is in doubt, so no training will learn it")
        if meaning.known_as or meaning.in_taxonomy or meaning.is_genus_or_family:
            return None
        if _NO_NAME.fullmatch(name):
            raise OptionError("not_a_name", f"{name} is no name; write the species out")
        if _SHORT_GENUS.fullmatch(name):
            raise OptionError("not_a_name", f"{name} could be of several genera; write it out")
        near = self._resolver.resembling(meaning)
        where = "the model and your taxonomy lack" if self._taxonomy.count else "the model lacks"
        return Notice("new_name", f"{where} this name" + (f"; is it {near}?" if near else ""))
