"""Checklists matched to models. Accepted work keeps a copy of its match, whatever comes later."""

import hashlib
import json
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import compress
from weakref import WeakValueDictionary

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from leafset.errors import OptionError
from leafset.model.model import Model
from leafset.model.shortlist import Shortlist
from leafset.names.checklist import Checklist
from leafset.names.resolver import resolver_for
from leafset.names.taxonomy import Taxonomy
from leafset_platform.caching import FairCache
from leafset_platform.checklists.packing import PackedChecklist
from leafset_platform.checklists.records import (
    REPORTED_NAMES,
    Replaced,
    find_checklist,
    read_version,
)
from leafset_platform.db.database import Database, Row
from leafset_platform.db.tables import checklist_copies, now
from leafset_platform.errors import NotFound
from leafset_platform.models.lifecycle import ModelRegistry
from leafset_platform.pacing import Pace, paced
from leafset_platform.taxonomy.records import taxonomy_of

_CACHED_MATCHES = 1024
_CACHED_SHORTLISTS = 64
# Changing a copy's time writes all of its names again.
_STALE_USE = timedelta(hours=1)
_UNPACED_SECONDS = 0.1


@dataclass(frozen=True, eq=False)
class Match:
    """What one model makes of a checklist. It is small, as it holds few of the list's names."""

    id: str
    """That of its copy."""
    client_id: str
    name: str
    known: tuple[str, ...]
    """The model's species that are listed, as it spells them."""
    lacking: NDArray[np.uint8]
    """A bit for each listed name: whether the model lacks it."""
    first_missing: tuple[str, ...]
    missing_count: int
    further_known: tuple[str, ...]
    """The accepted names in the packed part of the list that the model knows."""

    def missing(self, checklist: Checklist) -> list[str]:
        return list(compress(checklist.names, np.unpackbits(self.lacking).tobytes()))

    def usable(self) -> "Match":
        if not self.known:
            raise OptionError(
                "checklist_without_species",
                f"checklist: the model knows none of the species on {self.name}; "
                "use another checklist or model",
            )
        return self


class Shortlists:
    """Versions and copies never change, so no cache is ever stale."""

    def __init__(self, database: Database, models: ModelRegistry) -> None:
        self._database = database
        self._models = models
        self._matches: FairCache[Match] = FairCache(_CACHED_MATCHES)
        self._shortlists: FairCache[Shortlist] = FairCache(_CACHED_SHORTLISTS)
        self._copying: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()

    def match(self, client_id: str, name: str, model_id: str) -> Match:
        """With the list as it is now. Raises NotFound."""
        while True:
            version = find_checklist(self._database, client_id, name).version
            with suppress(Replaced):
                return self._match_version(client_id, name, version, model_id)

    def compare(self, client_id: str, name: str, model_id: str) -> tuple[PackedChecklist, Match]:
        """The same, with the list's names."""
        while True:
            version = find_checklist(self._database, client_id, name).version
            with suppress(Replaced):
                match = self._match_version(client_id, name, version, model_id)
                return read_version(self._database, client_id, name, version), match

    def narrowed(self, client_id: str, name: str, model_id: str) -> Model:
        """The model that cuts its sets among the list as it is now. Raises OptionError."""
        model, match = self._models.load(model_id), self._requested(client_id, name, model_id)

        def make() -> tuple[str, Shortlist]:
            missing = match.first_missing, match.missing_count
            return client_id, _shortlist(model, name, match.known, *missing)

        return replace(model, shortlist=self._shortlists.get((model_id, match.id), make))

    def keep(self, client_id: str, name: str | None, model_id: str) -> str | None:
        """Stores a copy of the list as it is now, and gives its id. Raises OptionError."""
        if not name:
            return None
        # After a change of model or taxonomy, it is an upload that has the list matched again.
        with Pace(client_id, _UNPACED_SECONDS).applied():
            match = self._requested(client_id, name, model_id)
        # Uploads that come together would each read all of the names.
        with self._copying.setdefault(client_id, threading.Lock()):
            if not self._renew(match):
                checklist, match = self.compare(client_id, name, model_id)
                self._store(checklist, match.usable())
        return match.id

    def keep_for_model(self, copy_id: str, model_id: str) -> str:
        """Stores a copy's names as matched to another model. Raises OptionError."""
        copy = self._read_copy(copy_id, "client_id", "name", "species", "synonyms", "rest")
        checklist = PackedChecklist(
            copy.name, tuple(copy.species), synonyms=copy.synonyms or {}, rest=copy.rest or b""
        )
        taxonomy = taxonomy_of(self._database, copy.client_id)
        match = self._match(copy.client_id, checklist, model_id, taxonomy).usable()
        if not self._renew(match):
            self._store(checklist, match)
        return match.id

    def model_of(self, model_id: str, copy_id: str | None) -> Model:
        """The model that work was accepted with, which cuts its sets among the copy's species."""
        model = self._models.load(model_id)
        if not copy_id:
            return model

        def read() -> tuple[str, Shortlist]:
            copy = self._read_copy(
                copy_id, "client_id", "name", "known", "missing", "missing_count"
            )
            missing = copy.missing, copy.missing_count or len(copy.missing)
            return copy.client_id, _shortlist(model, copy.name, copy.known, *missing)

        return replace(model, shortlist=self._shortlists.get((model_id, copy_id), read))

    def _requested(self, client_id: str, name: str, model_id: str) -> Match:
        try:
            return self.match(client_id, name, model_id).usable()
        except NotFound as error:
            raise OptionError(error.code, f"checklist: {error.message}") from None

    def _match_version(self, client_id: str, name: str, version: str, model_id: str) -> Match:
        taxonomy = taxonomy_of(self._database, client_id)

        def make() -> tuple[str, Match]:
            checklist = read_version(self._database, client_id, name, version)
            return client_id, self._match(client_id, checklist, model_id, taxonomy)

        return self._matches.get((version, model_id, taxonomy.version), make)

    def _match(
        self, client_id: str, checklist: PackedChecklist, model_id: str, taxonomy: Taxonomy
    ) -> Match:
        species = self._models.load(model_id).species
        resolver = resolver_for(species, taxonomy)
        meant = {x: its for x in paced(checklist.names) if (its := resolver.classes_of(x))}
        found, missing = set().union(*meant.values()), checklist.missing(meant)
        further_known, missing_count = [], len(missing)
        for names in paced(checklist.further_taxa()):
            related = filter(resolver.shares_genus, names)
            if classes := [x for name in related for x in resolver.classes_of(name)]:
                found.update(classes)
                further_known.append(names[0])
            else:
                missing_count += 1
        known = tuple(each.name for each in species if each.name in found)
        synonyms = sorted(checklist.synonyms.items())
        content = json.dumps(
            [client_id, checklist.name, checklist.names, known, missing, *synonyms]
        )
        digest = hashlib.sha256(content.encode())
        digest.update(checklist.rest)
        return Match(
            digest.hexdigest()[:32],
            client_id,
            checklist.name,
            known,
            np.packbits(list(map(set(missing).__contains__, checklist.names))),
            missing[:REPORTED_NAMES],
            missing_count,
            tuple(further_known),
        )

    def _renew(self, match: Match) -> bool:
        """Keeps its copy from being collected. False if it has none."""
        its_row = checklist_copies.c.id == match.id
        found = self._database.read(sa.select(checklist_copies.c.used_at).where(its_row))
        if found and found[0].used_at < now() - _STALE_USE:
            touch = checklist_copies.update().where(its_row).values(used_at=now())
            found = self._database.write(touch.returning(checklist_copies.c.id))
        return bool(found)

    def _store(self, checklist: PackedChecklist, match: Match) -> None:
        self._database.write(
            self._database.upsert(checklist_copies).on_conflict_do_nothing(),
            {
                "id": match.id,
                "client_id": match.client_id,
                "name": match.name,
                "used_at": now(),
                "known": match.known,
                "missing": match.missing(checklist),
                "missing_count": match.missing_count,
                "species": checklist.names,
                "rest": checklist.rest,
                "synonyms": checklist.synonyms,
            },
        )

    def _read_copy(self, copy_id: str, *columns: str) -> Row:
        query = sa.select(*checklist_copies.c[columns]).where(checklist_copies.c.id == copy_id)
        [copy] = self._database.read(query)
        return copy


def _shortlist(
    model: Model, name: str, known: Sequence[str], missing: Sequence[str], missing_count: int
) -> Shortlist:
    shortlist = model.within(Checklist(name, tuple(known))).shortlist
    assert shortlist
    return replace(shortlist, missing=tuple(missing[:REPORTED_NAMES]), missing_count=missing_count)
