"""A deployment's models: their files, which one is active, and the way back."""

import re
from collections.abc import Iterable
from functools import lru_cache

import sqlalchemy as sa

from leafset.errors import OptionError
from leafset.model.file import model_from_bytes
from leafset.model.model import Model
from leafset_platform.db.database import Database, Row
from leafset_platform.db.tables import activations, batches, former_names, models, plants
from leafset_platform.errors import Conflict, NotFound, Outage
from leafset_platform.models.records import ModelSummary
from leafset_platform.storage.blobs import BlobStore, read_blob, write_blob

FOLDER = "models"
LOCK = "models"
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"

_ACTIVE = sa.select(activations.c.model_id).order_by(activations.c.number.desc()).limit(1)
_ALL = sa.select(
    models, models.c.id.is_not_distinct_from(_ACTIVE.scalar_subquery()).label("active")
)


class ModelRegistry:
    def __init__(self, database: Database, blobs: BlobStore) -> None:
        self._database = database
        self._blobs = blobs
        # An id is a hash of the content, so a loaded model is never stale.
        self.load = lru_cache(maxsize=3)(self._load)

    def add(
        self, data: bytes, name: str | None = None, *, rename: bool = False
    ) -> tuple[str, bool]:
        """Validates and stores a model file. Gives its id, and whether it is new.

        With `rename`, a model that is already stored takes `name`, and answers to its old one too.
        """
        if name is not None and not re.fullmatch(NAME_PATTERN, name):
            raise OptionError("invalid_name", "name: use up to 64 letters, digits, . _ and -")
        model = model_from_bytes(data)
        with self._database.transaction(exclusive=LOCK) as connection:
            its_row = models.c.id == model.id
            old_name = connection.scalar(sa.select(models.c.name).where(its_row))
            if old_name is None:
                name = name or model.id
                _free_name(connection, name, model.id)
                connection.execute(
                    models.insert().values(
                        id=model.id,
                        name=name,
                        description=model.description.replace("\0", ""),
                        recipe=model.spec.recipe,
                        species_count=len(model.species),
                    )
                )
            elif rename and name and name != old_name:
                _free_name(connection, name, model.id)
                connection.execute(models.update().where(its_row).values(name=name))
                connection.execute(former_names.insert().values(name=old_name, model_id=model.id))
            write_blob(self._blobs, f"{FOLDER}/{model.id}", data)
        return model.id, old_name is None

    def page(self, after: str = "", limit: int | None = None) -> list[ModelSummary]:
        query = _ALL.where(models.c.id > after).order_by(models.c.id).limit(limit)
        return [ModelSummary(**row._asdict()) for row in self._database.read(query)]

    def find(self, id_or_name: str) -> ModelSummary:
        return _first(self._database.read(_named(id_or_name)), id_or_name)

    def active_id(self) -> str:
        for row in self._database.read(_ACTIVE):
            return str(row.model_id)
        raise Outage("model", "run `leafset migrate`")

    def activate(self, id_or_name: str) -> None:
        with self._database.transaction(exclusive=LOCK) as connection:
            model = _first(connection.execute(_named(id_or_name)).all(), id_or_name)
            if not model.active:
                connection.execute(activations.insert().values(model_id=model.id))

    def roll_back(self) -> None:
        """Activates the model that was active before this one."""
        with self._database.transaction(exclusive=LOCK) as connection:
            earlier = connection.scalar(
                sa.select(sa.func.max(activations.c.number)).where(
                    activations.c.model_id != connection.scalar(_ACTIVE)
                )
            )
            if earlier is None:
                raise Conflict("no_earlier_model", "no other model was active before this one")
            connection.execute(activations.delete().where(activations.c.number > earlier))

    def remove(self, id_or_name: str) -> None:
        """Removes the record. The collector removes the file."""
        with self._database.transaction(exclusive=LOCK) as connection:
            model = _first(connection.execute(_named(id_or_name)).all(), id_or_name)
            if model.active:
                raise Conflict("model_in_use", f"{model.name} is active; activate another first")
            # Waits for identifications that are being accepted with this model.
            connection.execute(sa.select(models).where(models.c.id == model.id).with_for_update())
            used = (sa.exists().where(table.c.model_id == model.id) for table in (plants, batches))
            if connection.scalar(sa.select(sa.or_(*used))):
                raise Conflict("model_in_use", f"identifications made with {model.name} remain")
            connection.execute(models.delete().where(models.c.id == model.id))

    def _load(self, model_id: str) -> Model:
        try:
            return model_from_bytes(read_blob(self._blobs, f"{FOLDER}/{model_id}"))
        except NotFound:
            raise Outage("model", f"the file of {model_id} is missing; upload it again") from None


def _named(id_or_name: str) -> sa.Executable:
    renamed = sa.select(former_names.c.model_id).where(former_names.c.name == id_or_name)
    return _ALL.where(
        (models.c.id == id_or_name) | (models.c.name == id_or_name) | models.c.id.in_(renamed)
    )


def _free_name(connection: sa.Connection, name: str, model_id: str) -> None:
    """A name that another model only used to have can be taken."""
    connection.execute(former_names.delete().where(former_names.c.name == name))
    if any(other.id != model_id for other in connection.execute(_named(name)).all()):
        raise Conflict("model_name_taken", f"name: another model is called {name}")


def _first(rows: Iterable[Row], id_or_name: str) -> ModelSummary:
    for row in rows:
        return ModelSummary(**row._asdict())
    raise NotFound("model_not_found", f"there is no model {id_or_name}")
