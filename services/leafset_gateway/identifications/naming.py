"""What a person means by a name or an id, in a client's taxonomy or else in the model's names."""

import re
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field

from leafset.errors import OptionError
from leafset.model.model import Model
from leafset.names.parsing import Name, as_typed, parse_name
from leafset.names.resolver import Resolver, resolver_for
from leafset.names.species import Species
from leafset.names.taxonomy import Taxonomy
from leafset_platform.clients.submissions import Text
from leafset_platform.deployment import Deployment
from leafset_platform.plants.determinations import Answer
from leafset_platform.taxonomy.records import taxonomy_of

# A number, an address, a prefixed key or a UUID. "Sp. 2" and "M-12" are working names.
_LOOKS_LIKE_ID = re.compile(
    r"#?\d[\d.-]*|(https?://|urn:)\S+|[a-z_]+:\S*\d+|wfo-\d+|[0-9a-f]{8}(-?[0-9a-f]{4}){6}",
    re.IGNORECASE,
)

_TextOrNumber = Annotated[
    Text, BeforeValidator(lambda value: str(value) if type(value) is int else value, int | str)
]


class NameInput(BaseModel):
    species: Text | None = Field(
        None, description="Or a genus, a family or a synonym. Null for no name."
    )
    taxon_id: _TextOrNumber | None = Field(
        None, description="In place of `species`: an id of your taxonomy, or else of the model."
    )
    determined_by: Text | None = Field(None, description="Who gave the answer.")

    @property
    def says_species(self) -> bool:
        return "species" in self.model_fields_set or self.taxon_id is not None


def resolver_of(deployment: Deployment, client_id: str, model_id: str | None = None) -> Resolver:
    """With the client's taxonomy, and by default its active model."""
    model = deployment.models.load(model_id or deployment.models.active_id(client_id))
    return resolver_for(model.species, taxonomy_of(deployment.database, client_id))


class Namer:
    def __init__(self, model: Model, taxonomy: Taxonomy) -> None:
        self._model = model
        self._taxonomy = taxonomy
        self._classes = {species.name: species for species in model.species}
        self.resolver = resolver_for(model.species, taxonomy)

    def answer(self, given: NameInput) -> Answer:
        """Words for no name, such as "don't know", give no species and are kept as typed.

        Raises OptionError for an id that nothing has, or that is another species'.
        """
        signed = as_typed(given.determined_by or "") or None
        typed, taxon_id = given.species, given.taxon_id and given.taxon_id.strip()
        for field, text in (("species", typed), ("taxon_id", taxon_id)):
            if text is not None and not text.strip():
                raise OptionError("invalid_request", f"{field}: it is blank")
        if typed is not None and self.resolver.resolve(typed).rank is None:
            if taxon_id is None:
                return Answer(typed=typed, determined_by=signed)
        elif typed is not None:
            species = self._named(typed)
            return Answer(species.name, self._agreed_id(species, taxon_id), typed, signed)
        if taxon_id is None:
            return Answer(determined_by=signed)
        if not (found := self._with_id(taxon_id)):
            raise self._unknown_id("taxon_id", taxon_id)
        return Answer(found.name, found.taxon_id or taxon_id, found.name, signed)

    def _named(self, typed: str) -> Species:
        text = as_typed(typed)
        if text not in self._classes and not self._taxonomy.find(text):
            if found := self._with_id(text):
                return found
            if _LOOKS_LIKE_ID.fullmatch(text):
                raise self._unknown_id("species", text)
        return self._accepted(text if self._taxonomy.find(text) else self._tidied(typed))

    def _agreed_id(self, species: Species, taxon_id: str | None) -> str | None:
        if taxon_id is None:
            return species.taxon_id
        owner = self._with_id(taxon_id)
        if owner is None and self._taxonomy.has_ids:
            raise self._unknown_id("taxon_id", taxon_id)
        if owner and owner.name != species.name:
            raise OptionError(
                "conflicting_answer",
                f"taxon_id: {taxon_id} is {owner.name}, not {species.name}; change or clear one",
            )
        # With no list of ids to check it against, the caller's own is kept beside the name.
        return (owner and owner.taxon_id) or taxon_id

    def _with_id(self, taxon_id: str) -> Species | None:
        if self._taxonomy.has_ids:
            taxon = self._taxonomy.with_id(taxon_id)
            return Species(taxon.name, taxon_id=taxon.taxon_id) if taxon else None
        species = self._model.species
        owners = [each for each in species if each.taxon_id == taxon_id] or [
            each for each in species if taxon_id in (each.gbif_id, each.col_id)
        ]
        return self._accepted(owners[0].name) if len(owners) == 1 else None

    def _accepted(self, name: str) -> Species:
        return self._taxonomy.rename_species(self._classes.get(name) or Species(name))

    def _tidied(self, typed: str) -> str:
        """Only letter case and authors are tidied away. A doubt, a subspecies or a typo stays."""
        text, name = as_typed(typed), parse_name(typed)
        meaning = self.resolver.resolve(typed)
        if name.qualifier:
            return text
        if meaning.name.key != name.key:
            return meaning.species or self._taxonomy.spelling(meaning.name.canonical)
        if (known := meaning.species) and parse_name(known).key == name.key:
            return text if parse_name(known).qualifier else known
        without_authors = Name(text.removesuffix(name.authorship or ""))
        # "Downy Oak" would pass for a Latin name too.
        is_latin = name.rank and " " in name.canonical and not without_authors.canonical.istitle()
        is_tidy = (is_latin or meaning.is_genus_or_family) and without_authors.key == name.key
        return name.canonical if is_tidy else text

    def _unknown_id(self, field: str, taxon_id: str) -> OptionError:
        where = "your taxonomy" if self._taxonomy.has_ids else "the model"
        return OptionError(
            "unknown_taxon_id",
            f"{field}: no species of {where} has the id {taxon_id}; "
            "give its name, or add it to your taxonomy",
        )
