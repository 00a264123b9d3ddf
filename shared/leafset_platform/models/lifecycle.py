"""A deployment's models: their files, whose they are, which are active, and the way back.

What a client uploads, trains or activates holds for that client alone. Wherever `client_id` is
None, the operator is acting on the common models, which every client can use and starts with.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import sqlalchemy as sa

from leafset.errors import ModelError, OptionError
from leafset.features.spec import ExtractorSpec
from leafset.model.file import model_from_bytes
from leafset.model.model import Model
from leafset_platform.caching import FairCache
from leafset_platform.clients.submissions import check_same_request
from leafset_platform.db.database import Database
from leafset_platform.db.tables import (
    activations,
    batches,
    model_names,
    models,
    plants,
    spare_files,
    switches,
)
from leafset_platform.db.tables.training_tables import UNFINISHED_TRAINING, trainings
from leafset_platform.errors import Conflict, Forbidden, NotFound, Outage
from leafset_platform.ids import new_id
from leafset_platform.models import weights
from leafset_platform.models.activations import ACTIVE_ID, Histories
from leafset_platform.models.catalogue import NAME_PATTERN, NAMES, Catalogue
from leafset_platform.models.records import ModelSummary
from leafset_platform.storage.blobs import BlobStore, read_blob, write_blob

FOLDER = "models"
LOCK = "models"

# Each client that has a model of its own keeps one more in use.
_LOADED_MODELS = 8


@dataclass(frozen=True)
class Switch:
    """What an activation or a rollback does to `Histories.active`."""

    before: Mapping[str | None, str]
    after: Mapping[str | None, str]

    def for_client(self, client_id: str | None) -> tuple[str, str]:
        """The ids of its old and its new model."""
        old, new = (active.get(client_id) or active[None] for active in (self.before, self.after))
        return old, new


class _Request(NamedTuple):
    client_id: str | None
    idempotency_key: str | None
    fingerprint: str


class ModelRegistry:
    def __init__(self, database: Database, blobs: BlobStore) -> None:
        self._database = database
        self._blobs = blobs
        self._loaded: FairCache[Model] = FairCache(_LOADED_MODELS)
        self.spec_of = cache(self._spec_of)

    def load(self, model_id: str) -> Model:
        # An id is a hash of the content, so a loaded model is never stale.
        return self._loaded.get(model_id, lambda: (self._owner_of(model_id), self._load(model_id)))

    def add(
        self,
        data: bytes,
        name: str | None = None,
        client_id: str | None = None,
        *,
        rename: bool = False,
        offered: Sequence[weights.OfferedWeights] = (),
    ) -> tuple[str, bool]:
        """Validates and stores a model file. Gives its id, and whether it is new to the client.

        With `rename`, a model that the client has takes `name`, and answers to its old one too.
        `offered` has the files of its own encoder, or at least those that are not yet stored.
        """
        if name is not None and not re.fullmatch(NAME_PATTERN, name):
            raise OptionError("invalid_name", "name: use up to 64 letters, digits, . _ and -")
        model = model_from_bytes(data)
        weights.check_offered(model.spec, offered)
        if client_id and model.spec.own_encoder:
            weights.require_brought(model.spec, offered, self._specs_of(client_id))
        weights.require_weights(self._blobs, model.spec, offered)
        with self._database.transaction(exclusive=LOCK) as connection:
            self._note_as_spare(connection, {_blob(model.id), *weights.blobs_of(model.spec)})
        # Gigabytes take too long to hold the lock for, so the collector may come in between.
        weights.store_weights(self._blobs, weights.pinned_by(model.spec), offered)
        with self._database.transaction(exclusive=LOCK) as connection:
            collected = weights.missing_weights(self._blobs, model.spec)
            weights.store_weights(self._blobs, collected, offered)
            weights.require_weights(self._blobs, model.spec)
            catalogue = Catalogue.read(connection, client_id)
            known = catalogue.models.get(model.id)
            if not known or (rename and name and name != known.name):
                catalogue.enter(connection, model, name or model.id)
            write_blob(self._blobs, _blob(model.id), data)
        return model.id, not known

    def add_trained(
        self, connection: sa.Connection, model: Model, data: bytes, name: str, client_id: str
    ) -> None:
        """Within a transaction that holds `LOCK`. A name that is taken gets a number."""
        catalogue = Catalogue.read(connection, client_id)
        if model.id not in catalogue.models:
            catalogue.enter(connection, model, catalogue.unused_name(name))
        write_blob(self._blobs, _blob(model.id), data)

    def catalogue(self, client_id: str | None = None) -> Catalogue:
        return Catalogue(client_id, self._database.read(NAMES, {"client_id": client_id}))

    def page(
        self, after: str = "", limit: int | None = None, client_id: str | None = None
    ) -> list[ModelSummary]:
        found = sorted(self.catalogue(client_id).models.items())
        return [model for model_id, model in found if model_id > after][:limit]

    def find(self, id_or_name: str, client_id: str | None = None) -> ModelSummary:
        return self.catalogue(client_id).find(id_or_name)

    def active_id(self, client_id: str | None = None) -> str:
        """Without a client, that of the clients that have no choice of their own."""
        for row in self._database.read(ACTIVE_ID, {"client_id": client_id}):
            return str(row.model_id)
        raise Outage("model", "run `leafset migrate`")

    def histories(self) -> Histories:
        with self._database.connection() as connection:
            return Histories.read(connection)

    def activate(
        self,
        id_or_name: str,
        client_id: str | None = None,
        *,
        by_operator: bool = False,
        all_clients: bool = False,
        idempotency_key: str | None = None,
        dry_run: bool = False,
    ) -> Switch:
        """With `all_clients`, a common model also takes the place of every client's own choice."""
        command_id = new_id() if by_operator or client_id is None else None

        def change(connection: sa.Connection, histories: Histories) -> Histories:
            model = Catalogue.read(connection, client_id).find(id_or_name)
            weights.require_weights(self._blobs, self.spec_of(model.id))
            whose = {client_id, *(histories.by_client if all_clients else ())}
            return histories.activating(model.id, whose, command_id)

        request = _Request(client_id, idempotency_key, f"activate {id_or_name}")
        return self._switch(change, request, dry_run)

    def roll_back(
        self,
        client_id: str | None = None,
        *,
        idempotency_key: str | None = None,
        dry_run: bool = False,
    ) -> Switch:
        """Undoes a client's last change of model or, without a client, the operator's."""

        def change(_: sa.Connection, histories: Histories) -> Histories:
            return histories.rolled_back(*[client_id] if client_id else histories.last_commanded())

        return self._switch(change, _Request(client_id, idempotency_key, "rollback"), dry_run)

    def remove(self, id_or_name: str, client_id: str | None = None) -> None:
        """Takes the model from its owner. The collector removes a file that nobody has."""
        with self._database.transaction(exclusive=LOCK) as connection:
            catalogue = Catalogue.read(connection, client_id)
            model = catalogue.find(id_or_name)
            if client_id and not model.owner:
                raise Forbidden("not_your_model", f"only the operator can remove {model.name}")
            # Waits for identifications that are being accepted with this model.
            connection.execute(sa.select(models).where(models.c.id == model.id).with_for_update())
            names = model_names.c.model_id == model.id
            connection.execute(
                model_names.delete().where(names, model_names.c.client_id == client_id)
            )
            if client_id is None or model.id not in catalogue.common_ids:
                _withdraw(connection, model, client_id)
            needed = (
                sa.exists().where(table.c.model_id == model.id)
                for table in (model_names, plants, batches)
            )
            connection.execute(models.delete().where(models.c.id == model.id, ~sa.or_(*needed)))
            files = {_blob(model.id)}
            with suppress(Outage, ModelError):
                files |= weights.blobs_of(self.spec_of(model.id))
            self._note_as_spare(connection, files)

    def collect_files(self) -> None:
        """Removes the files of removed models and failed uploads, unless a model needs them."""
        with self._database.transaction(exclusive=LOCK) as connection:
            ids = connection.scalars(sa.select(models.c.id)).all()
            spare = set(connection.scalars(sa.select(spare_files))) - set(map(_blob, ids))
            if any(name.startswith(weights.FOLDER) for name in spare):
                spare = spare.difference(*(weights.blobs_of(self.spec_of(each)) for each in ids))
            self._blobs.remove(*spare)
            connection.execute(spare_files.delete())

    def read_file(self, model_id: str) -> bytes:
        try:
            return read_blob(self._blobs, _blob(model_id))
        except NotFound:
            raise Outage("model", f"the file of {model_id} is missing; upload it again") from None

    def _owner_of(self, model_id: str) -> str | None:
        """Any client can load all common models, so the one that is in use counts apart."""
        if self._database.read(ACTIVE_ID, {"client_id": None}) == [(model_id,)]:
            return model_id
        named = sa.select(model_names.c.client_id).where(model_names.c.model_id == model_id)
        return next((row.client_id for row in self._database.read(named.limit(1))), None)

    def _load(self, model_id: str) -> Model:
        return model_from_bytes(self.read_file(model_id))

    def _spec_of(self, model_id: str) -> ExtractorSpec:
        """Without crowding out the models that are in use."""
        return self._load(model_id).spec

    def _note_as_spare(self, connection: sa.Connection, names: set[str]) -> None:
        insert = self._database.upsert(spare_files).on_conflict_do_nothing()
        connection.execute(insert, [{"name": name} for name in names])

    def _specs_of(self, client_id: str) -> Iterator[ExtractorSpec]:
        """Of the models that the client can use, as far as their files can be read."""
        for model_id in self.catalogue(client_id).models:
            with suppress(Outage, ModelError):
                yield self.spec_of(model_id)

    def _switch(
        self,
        change: Callable[[sa.Connection, Histories], Histories],
        request: _Request,
        dry_run: bool,
    ) -> Switch:
        client_id, key, fingerprint = request
        repeated = (switches.c.client_id == client_id) & (switches.c.idempotency_key == key)
        with self._database.transaction(exclusive=LOCK) as connection:
            if earlier := connection.execute(switches.select().where(repeated)).first():
                check_same_request(earlier.fingerprint, fingerprint)
                return Switch({client_id: earlier.old_id}, {client_id: earlier.new_id})
            before = Histories.read(connection)
            after = change(connection, before)
            switch = Switch(before.active, after.active)
            if not dry_run:
                after.write(connection, before)
                if key:
                    old, new = switch.for_client(client_id)
                    row = {**request._asdict(), "old_id": old, "new_id": new}
                    connection.execute(switches.insert().values(row))
        return switch


def is_model_blob(name: str) -> bool:
    return re.fullmatch(_blob("[0-9a-f]{16}"), name) is not None


def _blob(model_id: str) -> str:
    return f"{FOLDER}/{model_id}"


def _withdraw(connection: sa.Connection, model: ModelSummary, client_id: str | None) -> None:
    """Takes a model out of the histories of those who no longer have it, unless they use it."""
    owners = sa.select(model_names.c.client_id).where(model_names.c.model_id == model.id)
    keeping = connection.scalars(owners).all()

    def of_losers(table: sa.Table) -> sa.ColumnElement[bool]:
        whose = table.c.client_id
        return whose == client_id if client_id else whose.is_(None) | whose.not_in(keeping)

    active = Histories.read(connection).active
    entries = of_losers(activations) & (activations.c.model_id == model.id)
    for loser in connection.scalars(sa.select(activations.c.client_id).where(entries)).all():
        if active[loser] == model.id:
            whose = "" if loser == client_id else " for a client that chose it"
            raise Conflict("model_in_use", f"{model.name} is active{whose}; activate another first")
    for table in (plants, batches):
        if connection.scalar(
            sa.select(sa.exists().where(of_losers(table), table.c.model_id == model.id))
        ):
            raise Conflict("model_in_use", f"identifications made with {model.name} remain")
    extending = (of_losers(trainings), UNFINISHED_TRAINING, trainings.c.base_id == model.id)
    if connection.scalar(sa.select(sa.exists().where(*extending))):
        raise Conflict("model_in_use", f"a training is extending {model.name}")
    connection.execute(activations.delete().where(entries))
