"""A client's stored plants, as other options or another checklist would conclude them."""

from contextlib import suppress
from dataclasses import replace

from leafset.model.model import Model
from leafset.serialising import Json
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Outage
from leafset_platform.plants.provisional import as_read
from leafset_platform.plants.records import PlantRecord
from leafset_platform.plants.renaming import has_stale_check, in_language, rechecked, renamed
from leafset_platform.taxonomy.records import taxonomy_of


class Reading:
    """`changes` are options, and `checklist`: a list's name, or "" for none. Nothing is stored.

    `usual_language` is for the plants that were sent with none, unless `changes` name one.
    """

    def __init__(
        self,
        deployment: Deployment,
        client_id: str,
        changes: Json,
        usual_language: str | None = None,
    ) -> None:
        self.taxonomy = taxonomy_of(deployment.database, client_id)
        self._shortlists = deployment.shortlists
        self._models = deployment.models
        self._client_id = client_id
        self._options = dict(changes)
        self._checklist: str | None = self._options.pop("checklist", None)
        self._language: str | None = self._options.pop("language", None)
        self._usual_language = usual_language
        # A long export keeps the list that it began with.
        self._narrowed: dict[str, Model] = {}

    def of(self, plant: PlantRecord) -> PlantRecord:
        """In the names of the client's taxonomy."""
        plant = self._concluded(plant)
        language = self._language or plant.options.language or self._usual_language
        if language and language != plant.options.language:
            # A record can be read while its model's file is out of reach.
            with suppress(Outage):
                plant = in_language(plant, self._models.load(plant.model_id), language)
        return renamed(plant, self.taxonomy)

    def model(self, plant: PlantRecord) -> Model:
        """The one that cuts the plant's sets."""
        if not self._checklist:
            kept = plant.checklist_id if self._checklist is None else None
            return self._shortlists.model_of(plant.model_id, kept)
        if plant.model_id not in self._narrowed:
            self._narrowed[plant.model_id] = self._shortlists.narrowed(
                self._client_id, self._checklist, plant.model_id
            )
        return self._narrowed[plant.model_id]

    def _concluded(self, plant: PlantRecord) -> PlantRecord:
        options = as_read(plant.options, self._options) if self._options else plant.options
        if options == plant.options and self._checklist is None:
            is_stale = has_stale_check(plant, self.taxonomy)
            return rechecked(plant, self.model(plant), self.taxonomy) if is_stale else plant
        changed = replace(plant, options=options)
        if options.unknown_share != plant.options.unknown_share:
            changed = replace(changed, share_basis="given")
        if self._checklist is not None:
            changed = replace(changed, checklist=self._checklist or None)
        return changed.concluded(self.model(plant), self.taxonomy) if plant.result else changed
