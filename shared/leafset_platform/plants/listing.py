"""A client's plants that match a filter, a page at a time, in one of several orders."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import accumulate, chain
from typing import Annotated, Any, Literal, NamedTuple, get_args

import sqlalchemy as sa
from pydantic import Field

from leafset.errors import OptionError
from leafset.names.resolver import Meaning, Resolver
from leafset.names.species import Rank, Species
from leafset.names.taxonomy import Taxonomy
from leafset.serialising import Json
from leafset_platform.clients.submissions import Text
from leafset_platform.db.database import Database
from leafset_platform.db.tables import LIVE_PLANT, QUEUED, leaves, plants
from leafset_platform.deployment import Deployment
from leafset_platform.plants.observations import seen_by
from leafset_platform.plants.records import PlantRecord, Status, has_status, load_plants
from leafset_platform.plants.review import (
    DETERMINED,
    ReasonName,
    Standing,
    read_cohorts,
    standing_with,
)
from leafset_platform.plants.search import matches

Order = Literal["newest", "oldest", "label_probability", "label_rank", "group"]

LARGEST_NUMBER = 999_999_999
"""Of a group or a rank."""

_EXPORT_PAGE = 50
# A plant may have a thousand leaves, so a page's memory is bounded by those too.
_LIST_LEAVES = 2000
_EXPORT_LEAVES = 250
_LEAF_COUNTS = (
    sa.select(leaves.c.plant_id, sa.func.count().label("leaves"))
    .where(leaves.c.plant_id.in_(sa.bindparam("ids", expanding=True)))
    .group_by(leaves.c.plant_id)
)
_RANK_DIGITS = 16
# Of the plants that have none.
_LAST_RANK = 1e30
_FIRST_SPECIES, _FIRST_FAMILY = (
    plants.c.result["confidence_set", 0, name].as_string() for name in ("species", "family")
)


@dataclass(frozen=True)
class Filters:
    """What a client can ask of a list. A filter that is None selects every plant."""

    q: Text | None = None
    external_id: Text | None = None
    observer: str | None = None
    batch_id: Text | None = None
    in_batch: bool | None = None
    status: Status | None = None
    needs_review: bool | None = None
    reason: ReasonName | None = None
    decision: Literal["accept", "review"] | None = None
    accepted_rank: Literal[Rank, "none"] | None = None
    accepted_taxon: Text | None = None
    group: Annotated[int, Field(ge=1, le=LARGEST_NUMBER)] | None = None
    label_agrees: bool | None = None
    determined: bool | None = None
    audit_pending: bool | None = None


@dataclass(frozen=True, kw_only=True)
class Selection(Filters):
    client_id: str
    order: Order = "oldest"
    finished: bool | None = None
    last_id: str | None = None
    without_audit_pending: bool = False
    species_sought: str | None = None
    """The species that `q` is another name for."""
    family_sought: Meaning | None = None
    """What `q` means among the plants' first species, if it is a family."""
    taxon_sought: Meaning | None = None
    """What `accepted_taxon` means among them."""
    determined_since: datetime | None = None
    determined_before: datetime | None = None
    standing: Standing = field(default_factory=Standing)

    @property
    def tells_of_answers(self) -> bool:
        """Whether a plant's presence or place in the list says something of what it may be."""
        of_review = (self.needs_review, self.reason, self.decision, self.determined)
        asked = (self.external_id, self.group, self.label_agrees, *of_review)
        is_named = bool(self.q or self.accepted_rank or self.accepted_taxon)
        return is_named or self.rank is not None or asked != (None,) * len(asked)

    @property
    def rank(self) -> sa.ColumnElement[Any] | None:
        """What the plants are ordered by, if it is not their age."""
        in_groups = sa.cast(plants.c.group_number, sa.Double) * LARGEST_NUMBER + plants.c.group_rank
        return {
            "label_probability": self.standing.label_probability,
            "label_rank": sa.cast(plants.c.label_rank, sa.Double),
            "group": in_groups,
        }.get(self.order)

    def recut(self, deployment: Deployment, changes: Json) -> "Selection":
        """With filters and an order that follow `changes` to the plants' options."""
        if not changes:
            return self
        wider = replace(self, accepted_rank=None, taxon_sought=None, label_agrees=None)
        unfiltered = replace(wider, needs_review=None, reason=None, decision=None).conditions()
        with deployment.database.connection() as connection:
            cohorts = read_cohorts(connection, deployment.shortlists.model_of, *unfiltered)
        return replace(self, standing=standing_with(changes, cohorts))

    def conditions(self) -> Iterator[sa.ColumnElement[bool]]:
        yield LIVE_PLANT
        for name in ("client_id", "external_id", "batch_id"):
            if (value := getattr(self, name)) is not None:
                yield plants.c[name] == value
        for wanted, holds in (
            (self.in_batch, plants.c.batch_id.is_not(None)),
            (self.finished, ~QUEUED),
            (self.needs_review, self.standing.needs_review),
            (self.label_agrees, self.standing.label_agrees),
            (self.determined, DETERMINED),
            (self.audit_pending, plants.c.audit_pending),
        ):
            if wanted is not None:
                yield holds if wanted else ~holds
        if self.q:
            sought = filter(None, (self.q, self.species_sought))
            found = [sa.and_(sa.true(), *matches(words)) for words in sought]
            if self.family_sought:
                found.append(_FIRST_SPECIES.in_(self.family_sought.classes))
            yield sa.or_(*found)
        if self.accepted_rank:
            yield self.standing.accepted_rank == self.accepted_rank
        if taxon := self.taxon_sought:
            ranks = get_args(Rank)
            within = ranks[: ranks.index(taxon.rank) + 1] if taxon.rank in ranks else ()
            yield _FIRST_SPECIES.in_(taxon.classes) & self.standing.accepted_rank.in_(within)
        if self.last_id is not None:
            yield plants.c.id <= self.last_id
        if self.group:
            yield plants.c.group_number == self.group
        if self.observer is not None:
            yield seen_by(plants, self.observer)
        if self.without_audit_pending:
            yield ~plants.c.audit_pending
        if self.status:
            yield has_status(self.status)
        if self.reason:
            yield self.standing.reasons[self.reason]
        if self.decision:
            not_accepted = self.standing.not_accepted
            yield self.standing.accepted if self.decision == "accept" else not_accepted
        if self.determined_since:
            yield plants.c.determined_at >= self.determined_since
        if self.determined_before:
            yield plants.c.determined_at < self.determined_before


class _RankedCursor(NamedTuple):
    """The last plant of a page that is ordered by rank. The other orders need only its id."""

    rank: float
    plant_id: str

    def __str__(self) -> str:
        return struct.pack(">d", self.rank).hex() + self.plant_id

    @classmethod
    def parse(cls, text: str) -> "_RankedCursor":
        try:
            [rank] = struct.unpack(">d", bytes.fromhex(text[:_RANK_DIGITS]))
        except (ValueError, struct.error):
            raise OptionError("invalid_request", "cursor: it is not from this list") from None
        return cls(rank, text[_RANK_DIGITS:])


def read_page(
    database: Database,
    selection: Selection,
    cursor: str | None,
    limit: int,
    max_leaves: int = _LIST_LEAVES,
) -> tuple[list[PlantRecord], str | None]:
    """The plants after `cursor`, and the cursor of the next page if there is one."""
    ranked, newest = selection.rank is not None, selection.order == "newest"
    rank = sa.func.coalesce(selection.rank, _LAST_RANK, type_=sa.Double)
    query = sa.select(plants.c.id, rank.label("rank")).where(*selection.conditions())
    if ranked:
        query = query.order_by(rank)
    if cursor and ranked:
        query = query.where(sa.tuple_(rank, plants.c.id) > _RankedCursor.parse(cursor))
    elif cursor:
        query = query.where(plants.c.id < cursor if newest else plants.c.id > cursor)
    query = query.order_by(plants.c.id.desc() if newest else plants.c.id)
    rows = database.read(query.limit(limit + 1))
    ids = within_leaves(database, [row.id for row in rows[:limit]], max_leaves)
    found = load_plants(database, ids)
    if len(ids) == len(rows):
        return found, None
    last = rows[len(ids) - 1]
    return found, str(_RankedCursor(last.rank, last.id)) if ranked else last.id


def among_first_species(
    database: Database, selection: Selection, name: str, taxonomy: Taxonomy
) -> Meaning:
    """What a name means among the first species of the plants, whichever models gave them."""
    own = Selection(client_id=selection.client_id, batch_id=selection.batch_id, status="done")
    query = sa.select(_FIRST_SPECIES, _FIRST_FAMILY).where(*own.conditions()).distinct()
    return Resolver((Species(*row) for row in database.read(query)), taxonomy).resolve(name)


def read_plants(database: Database, selection: Selection) -> Iterator[PlantRecord]:
    """Reads the first page at once, so that an outage is an error and not an empty file."""
    pages = read_pages(database, selection)
    return chain(next(pages), chain.from_iterable(pages))


def read_in_steps(database: Database, ids: list[str]) -> Iterator[list[PlantRecord]]:
    """Those of the plants that exist, a few at a time."""
    start = 0
    while some := ids[start : start + _EXPORT_PAGE]:
        some = within_leaves(database, some, _EXPORT_LEAVES)
        yield load_plants(database, some)
        start += len(some)


def own_columns(database: Database, selection: Selection) -> list[str]:
    """The user's columns. Plants of one batch share theirs, so one plant of each is read."""
    samples = sa.select(sa.func.min(plants.c.id)).where(*selection.conditions())
    sampled = plants.c.id.in_(samples.group_by(plants.c.batch_id).correlate(None))
    rows = database.read(sa.select(plants.c.passthrough).where(sampled))
    return list(dict.fromkeys(name for row in rows for name in row.passthrough or ()))


def read_pages(database: Database, selection: Selection) -> Iterator[list[PlantRecord]]:
    cursor = None
    while True:
        found, cursor = read_page(database, selection, cursor, _EXPORT_PAGE, _EXPORT_LEAVES)
        yield found
        if cursor is None:
            return


def within_leaves(database: Database, ids: list[str], max_leaves: int) -> list[str]:
    """The first plants that have at most `max_leaves` between them, and at least one plant."""
    counts = {row.plant_id: row.leaves for row in database.read(_LEAF_COUNTS, {"ids": ids})}
    totals = accumulate(counts.get(plant_id, 0) for plant_id in ids)
    return ids[: max(1, sum(total <= max_leaves for total in totals))]
