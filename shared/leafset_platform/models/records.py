"""Models as read from SQL, and how often people's answers were in the sets of each."""

import re
from collections import defaultdict
from datetime import datetime

import sqlalchemy as sa
from pydantic import BaseModel, Field

from leafset.model.model import Model
from leafset.options import RecipeName
from leafset_platform.clients.roles import Caller
from leafset_platform.db.database import Database
from leafset_platform.db.tables import LIVE_PLANT, plants
from leafset_platform.plants.review import DETERMINED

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


_SHOWN_FIRST = plants.c.shown_result["confidence_set", 0, "species"].as_string()
_ANSWERS = (
    sa.select(
        # The plant may have been identified again since, with another model.
        plants.c.shown_result["model"].as_string().label("model_id"),
        plants.c.determined_in_set.label("in_set"),
        (plants.c.determined_species == _SHOWN_FIRST).label("first_choice"),
        plants.c.determined_species.is_(None).label("none_of_these"),
    )
    .where(
        plants.c.client_id == sa.bindparam("client_id"),
        DETERMINED,
        plants.c.shown_result.is_not(None),
        LIVE_PLANT,
    )
    .subquery()
)
_COUNTS = sa.select(
    _ANSWERS.c.model_id,
    sa.func.count().label("determined"),
    *(
        sa.func.count().filter(_ANSWERS.c[name]).label(name)
        for name in ("in_set", "first_choice", "none_of_these")
    ),
).group_by(_ANSWERS.c.model_id)


def agreement_by_model(database: Database, caller: Caller) -> defaultdict[str, Agreement | None]:
    """An identify key is public, so it learns nothing of its client's records."""
    if caller.role == "identify":
        return defaultdict(lambda: None)
    rows = database.read(_COUNTS, {"client_id": caller.client_id})
    return defaultdict(
        Agreement,
        {
            row.model_id: Agreement(**row._asdict(), rate=row.in_set / row.determined)
            for row in rows
        },
    )
