"""Checklists matched to models. Accepted work keeps a copy of its match, whatever comes later."""

import hashlib
import json
import threading
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from weakref import WeakValueDictionary

import sqlalchemy as sa

from leafset.errors import OptionError
from leafset.model.model import Model
from leafset.model.shortlist import Shortlist
from leafset.names.checklist import Checklist
from leafset.names.parsing import Synonyms
from leafset_platform.checklists.records import ChecklistSummary, find_checklist, read_checklist
from leafset_platform.db.database import Database, Row
from leafset_platform.db.tables import checklist_copies, now
from leafset_platform.errors import NotFound
from leafset_platform.models.lifecycle import ModelRegistry
from leafset_platform.taxonomy.records import taxonomy_of

_CACHED_MATCHES = 16
_CACHED_SHORTLISTS = 64
_CACHED_COUNTS = 4096


@dataclass(frozen=True, eq=False)
class Match:
    """What one model makes of a client's checklist."""

    client_id: str
    checklist: Checklist
    known: tuple[str, ...]
    """The model's species that are listed, as it spells them."""
    missing: tuple[str, ...]
    """The listed names that it lacks."""
    shortlist: Shortlist | None
    """None if it knows none of them."""

    @cached_property
    def id(self) -> str:
        content = [self.client_id, vars(self.checklist), self.known, self.missing]
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:32]

    def usable(self) -> "Match":
        if self.shortlist is None:
            raise OptionError(
                "checklist_without_species",
                f"checklist: the model knows none of the species on {self.checklist.name}; "
                "use another checklist or model",
            )
        return self


class Shortlists:
    def __init__(self, database: Database, models: ModelRegistry) -> None:
        self._database = database
        self._models = models
        # A long list is slow to match, so requests that come together wait for the first one's.
        self._locks: WeakValueDictionary[tuple[str, str], threading.Lock] = WeakValueDictionary()
        # Versions and copies never change, so no cache is ever stale.
        self._matched = lru_cache(_CACHED_MATCHES)(self._match_version)
        self._counted = lru_cache(_CACHED_COUNTS)(lambda *key: len(self._matched(*key).known))
        self._kept = lru_cache(_CACHED_SHORTLISTS)(self._read_shortlist)

    def match(self, client_id: str, name: str, model_id: str) -> Match:
        """With the list as it is now. Raises NotFound."""
        version = find_checklist(self._database, client_id, name).version
        synonyms = taxonomy_of(self._database, client_id)
        with self._locks.setdefault((client_id, name), threading.Lock()):
            return self._matched(client_id, name, version, model_id, synonyms)

    def count_known(self, client_id: str, checklist: ChecklistSummary, model_id: str) -> int:
        """How many of the model's species are listed."""
        synonyms = taxonomy_of(self._database, client_id)
        return self._counted(client_id, checklist.name, checklist.version, model_id, synonyms)

    def narrowed(self, client_id: str, name: str, model_id: str) -> Model:
        """The model that cuts its sets among the list as it is now. Raises OptionError."""
        shortlist = self._named_in_request(client_id, name, model_id).shortlist
        return replace(self._models.load(model_id), shortlist=shortlist)

    def keep(self, client_id: str, name: str | None, model_id: str) -> str | None:
        """Stores a copy of the list as it is now, and gives its id. Raises OptionError."""
        return self._store(self._named_in_request(client_id, name, model_id)) if name else None

    def keep_for_model(self, copy_id: str, model_id: str) -> str:
        """Stores a copy's names as matched to another model. Raises OptionError."""
        copy = self._read_copy(copy_id, "client_id", "name", "species")
        checklist = Checklist(copy.name, tuple(copy.species))
        synonyms = taxonomy_of(self._database, copy.client_id)
        return self._store(self._match(copy.client_id, checklist, model_id, synonyms).usable())

    def model_of(self, model_id: str, copy_id: str | None) -> Model:
        """The model that work was accepted with, which cuts its sets among the copy's species."""
        model = self._models.load(model_id)
        return replace(model, shortlist=self._kept(model_id, copy_id)) if copy_id else model

    def _named_in_request(self, client_id: str, name: str, model_id: str) -> Match:
        try:
            return self.match(client_id, name, model_id).usable()
        except NotFound as error:
            raise OptionError(error.code, f"checklist: {error.message}") from None

    def _match_version(
        self, client_id: str, name: str, _version: str, model_id: str, synonyms: Synonyms
    ) -> Match:
        checklist = read_checklist(self._database, client_id, name)
        return self._match(client_id, checklist, model_id, synonyms)

    def _match(
        self, client_id: str, checklist: Checklist, model_id: str, synonyms: Synonyms
    ) -> Match:
        model = self._models.load(model_id)
        try:
            shortlist = model.within(checklist, synonyms).shortlist
        except OptionError:
            return Match(client_id, checklist, (), checklist.names, None)
        assert shortlist
        return Match(client_id, checklist, shortlist.species, shortlist.missing, shortlist)

    def _store(self, match: Match) -> str:
        copy = checklist_copies.c
        touch = checklist_copies.update().where(copy.id == match.id).values(used_at=now())
        if not self._database.write(touch.returning(copy.id)):
            self._database.write(
                self._database.upsert(checklist_copies).on_conflict_do_nothing(),
                {
                    "id": match.id,
                    "client_id": match.client_id,
                    "name": match.checklist.name,
                    "used_at": now(),
                    "known": match.known,
                    "missing": match.missing,
                    "species": match.checklist.names,
                },
            )
        return match.id

    def _read_shortlist(self, model_id: str, copy_id: str) -> Shortlist:
        copy = self._read_copy(copy_id, "name", "known", "missing")
        narrowed = self._models.load(model_id).within(Checklist(copy.name, tuple(copy.known)))
        assert narrowed.shortlist
        return replace(narrowed.shortlist, missing=tuple(copy.missing))

    def _read_copy(self, copy_id: str, *columns: str) -> Row:
        query = sa.select(*checklist_copies.c[columns]).where(checklist_copies.c.id == copy_id)
        [copy] = self._database.read(query)
        return copy
