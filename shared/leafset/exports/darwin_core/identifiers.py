"""Each occurrence's id. GBIF indexes no archive that repeats one, and follows a record by it."""

import uuid
from collections.abc import Mapping
from pathlib import PureWindowsPath

from leafset.results.outcome import PlantOutcome


def occurrence_id(outcome: PlantOutcome, users: Mapping[str, str]) -> str:
    """The user's own, or else one that is the same wherever the images lie."""
    return users.get("occurrenceID") or outcome.plant_id or _made_up(outcome)


class OccurrenceIds:
    """Those of one archive."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def unique(self, wanted: str, outcome: PlantOutcome) -> str:
        """A repeat gets a suffix that depends on its plant, and not on its position."""
        if self._take(wanted) == 1:
            return wanted
        stem = f"{wanted}#{_made_up(outcome)[-8:]}"
        uses = self._take(stem)
        # Only copies of one image come so far.
        return stem if uses == 1 else self.unique(f"{stem}-{uses}", outcome)

    def _take(self, text: str) -> int:
        """How often it has now been asked for. Portals ignore letter case and spacing."""
        key = " ".join(text.casefold().split())
        self._uses[key] = self._uses.get(key, 0) + 1
        return self._uses[key]


def _made_up(outcome: PlantOutcome) -> str:
    if outcome.id and not outcome.images_digest:
        return outcome.id
    names = " ".join(PureWindowsPath(path).name for path in outcome.paths)
    return uuid.uuid5(uuid.NAMESPACE_OID, outcome.images_digest or names).urn
