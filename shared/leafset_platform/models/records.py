"""Models as read from SQL, and how often people's answers were in the sets of each."""

import re
from collections import defaultdict
from datetime import datetime

from pydantic import BaseModel, Field

from leafset.model.model import Model
from leafset.options import RecipeName
from leafset_platform.clients.roles import Caller
from leafset_platform.db.database import Database
from leafset_platform.db.tables.count_tables import name_counts, total, totals

STARTER_NAME = "starter"


class ModelSummary(BaseModel):
    id: str = Field(description="A hash of the model's content.")
    name: str = Field(examples=["starter"])
    active: bool = Field(description="For your client.")
    owner: str | None = Field(
        description="Your client, if the model is its own. Null for one that all clients have."
    )
    description: str
    recipe: RecipeName
    species_count: int = Field(examples=[71])
    created_at: datetime

    @property
    def named_as_starter(self) -> bool:
        """Of this release or of an earlier one."""
        return re.fullmatch(STARTER_NAME + r"(-[0-9a-f]{8})?", self.name) is not None


def why_not_extendable(row: ModelSummary, model: Model) -> str | None:
    if model.why_not_extendable and row.named_as_starter:
        return (
            "an earlier release's starter model carries no training features; "
            "`leafset models add-starter --activate` brings one that does"
        )
    return model.why_not_extendable


class Agreement(BaseModel):
    """Not coverage: people saw the set before they chose, and review the doubtful plants most."""

    determined: int = Field(
        default=0, description="Your client's plants that had a set and an answer."
    )
    in_set: int = 0
    first_choice: int = Field(default=0, description="The answer was the set's first species.")
    none_of_these: int = Field(
        default=0, description="No species was given. These are outside the set."
    )
    rate: float | None = Field(default=None, description="`in_set` over `determined`.")


_NAMES = name_counts.c
# The plant may have been identified again since, with another model.
_COUNTS = totals(name_counts, "shown_model_id").add_columns(
    total(_NAMES.plants, _NAMES.in_set == 1).label("in_set"),
    total(_NAMES.plants, _NAMES.first_choice == 1).label("first_choice"),
    total(_NAMES.plants, _NAMES.species == "").label("none_of_these"),
)


def agreement_by_model(database: Database, caller: Caller) -> defaultdict[str, Agreement | None]:
    """An identify key is public, so it learns nothing of its client's records."""
    if caller.role == "identify":
        return defaultdict(lambda: None)
    rows = database.read(_COUNTS.where(_NAMES.client_id == caller.client_id))
    return defaultdict(
        Agreement,
        {
            row.shown_model_id: Agreement(
                **row._asdict(), determined=row.plants, rate=row.in_set / row.plants
            )
            for row in rows
        },
    )
