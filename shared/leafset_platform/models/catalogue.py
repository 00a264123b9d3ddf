"""The models that one client can use, and what it calls them: its own, and the operator's.

A client's names come first, so nothing that is added later changes what one of them means.
Wherever `client_id` is None, the catalogue is that of the operator's models alone.
"""

import re
from collections.abc import Sequence
from itertools import chain, count

import sqlalchemy as sa

from leafset.model.file import STARTERS
from leafset.model.model import Model
from leafset_platform.db.database import Row
from leafset_platform.db.tables import clients, model_names, models
from leafset_platform.errors import Conflict, NotFound
from leafset_platform.models.activations import ACTIVE_ID
from leafset_platform.models.records import ModelSummary

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"

_LONGEST_STEM = 56
_COMMON = model_names.c.client_id.is_(None)
NAMES = (
    sa.select(
        models,
        *model_names.c["name", "former", "created_at"],
        clients.c.name.label("owner"),
        models.c.id.is_not_distinct_from(ACTIVE_ID.scalar_subquery()).label("active"),
    )
    .select_from(model_names.join(models).outerjoin(clients))
    .where(_COMMON | (model_names.c.client_id == sa.bindparam("client_id", type_=sa.Text)))
    .order_by(_COMMON)
)


class Catalogue:
    def __init__(self, client_id: str | None, rows: Sequence[Row]) -> None:
        """`rows` are those of `NAMES`."""
        self.client_id = client_id
        self.models: dict[str, ModelSummary] = {}
        self.common_ids = {row.id for row in rows if row.owner is None}
        self._ids = {row.id: row.id for row in rows}
        self._taken = {*self._ids, *(row.name for row in rows if not row.former)}
        for row in rows:
            # A model whose name means another one to this client goes by its id.
            name = row.name if self._ids.setdefault(row.name, row.id) == row.id else row.id
            if not row.former and row.id not in self.models:
                self.models[row.id] = ModelSummary(**{**row._asdict(), "name": name})

    @classmethod
    def read(cls, connection: sa.Connection, client_id: str | None) -> "Catalogue":
        return cls(client_id, connection.execute(NAMES, {"client_id": client_id}).all())

    @property
    def names(self) -> dict[str, str]:
        """By id."""
        return {model.id: model.name for model in self.models.values()}

    def __contains__(self, id_or_name: str) -> bool:
        return id_or_name in self._ids

    def find(self, id_or_name: str) -> ModelSummary:
        if id_or_name in self:
            return self.models[self._ids[id_or_name]]
        advice = f"; `leafset models upload {id_or_name}` adds it" if id_or_name in STARTERS else ""
        raise NotFound("model_not_found", f"there is no model {id_or_name}{advice}")

    def require_free(self, name: str, model_id: str | None = None) -> None:
        """A name that another model only used to have can be taken."""
        if name in self._taken and self._ids[name] != model_id:
            raise Conflict("model_name_taken", f"name: another model is called {name}")

    def unused_name(self, text: str) -> str:
        """`text` as a model's name, with a number if another model has that."""
        stem = re.sub(r"[^A-Za-z0-9._-]+", "-", text).strip("._-")[:_LONGEST_STEM] or "model"
        first = text if re.fullmatch(NAME_PATTERN, text) else stem
        names = chain([first], (f"{stem}-{number}" for number in count(2)))
        return next(name for name in names if name not in self._taken)

    def enter(self, connection: sa.Connection, model: Model, name: str) -> None:
        """Adds the model under this name. It still answers to any name that it had."""
        self.require_free(name, model.id)
        if not connection.scalar(sa.select(models.c.id).where(models.c.id == model.id)):
            connection.execute(
                models.insert().values(
                    id=model.id,
                    description=model.description.replace("\0", ""),
                    recipe=model.spec.recipe,
                    species_count=len(model.species),
                )
            )
        own, known = model_names.c.client_id == self.client_id, self.models.get(model.id)
        connection.execute(model_names.delete().where(own, model_names.c.name == name))
        connection.execute(
            model_names.update().where(own, model_names.c.model_id == model.id).values(former=True)
        )
        row = {"client_id": self.client_id, "name": name, "model_id": model.id}
        since = {"created_at": known.created_at} if known else {}
        connection.execute(model_names.insert().values(**row, **since))
