"""The species that a client gains and loses when its active model changes."""

from dataclasses import dataclass

from leafset.errors import ModelError
from leafset.evaluation.comparison import species_only_in
from leafset.names.taxonomy import NO_TAXONOMY
from leafset.results.result import Notice
from leafset.wording import counted, listed
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Outage
from leafset_platform.models.lifecycle import Switch
from leafset_platform.models.records import ModelSummary
from leafset_platform.taxonomy.records import taxonomy_of

_MOST_NAMED = 20


@dataclass(frozen=True)
class SpeciesChange:
    """For one client, in its names. The species are None if a model's file cannot be read."""

    old_name: str
    new: ModelSummary
    gained: tuple[str, ...] | None
    lost: tuple[str, ...] | None

    @property
    def warning(self) -> Notice | None:
        old, new = self.old_name, self.new.name
        if self.lost is None:
            message = f"a model's file cannot be read, so {new} may lack species of {old}"
            return Notice("species_not_compared", message)
        if not self.lost:
            return None
        number = counted(len(self.lost), "species", "species")
        message = f"the change from {old} to {new} loses {number}: "
        return Notice("species_lost", message + listed(self.lost, _MOST_NAMED))


def species_change(deployment: Deployment, switch: Switch, client_id: str | None) -> SpeciesChange:
    models, (old_id, new_id) = deployment.models, switch.for_client(client_id)
    catalogue = models.catalogue(client_id)
    # A retry may come after the old model was removed.
    old_name = catalogue.find(old_id).name if old_id in catalogue else old_id
    between = old_name, catalogue.find(new_id)
    if old_id == new_id:
        return SpeciesChange(*between, (), ())
    try:
        old, new = models.load(old_id), models.load(new_id)
    except (Outage, ModelError):
        # Activating another model is the way out of that trouble, so it must not fail.
        return SpeciesChange(*between, None, None)
    taxonomy = taxonomy_of(deployment.database, client_id) if client_id else NO_TAXONOMY
    gained, lost = (
        tuple(dict.fromkeys(map(taxonomy.spelling, species_only_in(*pair, taxonomy))))
        for pair in ((new, old), (old, new))
    )
    return SpeciesChange(*between, gained, lost)
