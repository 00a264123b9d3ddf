"""The species that clients gain and lose when their active model changes."""

from dataclasses import dataclass

from leafset.errors import ModelError
from leafset.evaluation.comparison import species_only_in
from leafset.names.taxonomy import NO_TAXONOMY
from leafset.results.result import Notice
from leafset.wording import counted, listed
from leafset_platform.clients.records import all_client_ids
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Outage
from leafset_platform.models.lifecycle import Switch
from leafset_platform.taxonomy.records import taxonomy_of

_MOST_NAMED = 20


@dataclass(frozen=True)
class SpeciesChange:
    """For one client, in its names. The species are None if a model's file cannot be read."""

    old: str
    new: str
    """The names of the models."""
    gained: tuple[str, ...] | None
    lost: tuple[str, ...] | None

    @property
    def warning(self) -> Notice | None:
        if self.lost is None:
            message = f"a model's file cannot be read, so {self.new} may lack species of {self.old}"
            return Notice("species_not_compared", message)
        if not self.lost:
            return None
        number = counted(len(self.lost), "species", "species")
        message = f"the change from {self.old} to {self.new} loses {number}: "
        return Notice("species_lost", message + listed(self.lost, _MOST_NAMED))


def species_changes(deployment: Deployment, switch: Switch) -> dict[str | None, SpeciesChange]:
    """By the id of each client whose model changes, or under None while there is no client."""
    changes: dict[str | None, SpeciesChange] = {}
    client_ids: list[str | None] = [*all_client_ids(deployment.database)]
    for client_id in client_ids or [None]:
        old, new = (stack.active_for(client_id) for stack in (switch.before, switch.after))
        if old and new and old != new:
            changes[client_id] = _change(deployment, client_id, old, new)
    return changes


def _change(
    deployment: Deployment, client_id: str | None, old_id: str, new_id: str
) -> SpeciesChange:
    models = deployment.models
    names = models.find(old_id).name, models.find(new_id).name
    try:
        old, new = models.load(old_id), models.load(new_id)
    except (Outage, ModelError):
        # Activating another model is the way out of that trouble, so it must not fail.
        return SpeciesChange(*names, None, None)
    taxonomy = taxonomy_of(deployment.database, client_id) if client_id else NO_TAXONOMY
    gained, lost = (
        tuple(dict.fromkeys(map(taxonomy.spelling, species_only_in(*pair, taxonomy))))
        for pair in ((new, old), (old, new))
    )
    return SpeciesChange(*names, gained, lost)
