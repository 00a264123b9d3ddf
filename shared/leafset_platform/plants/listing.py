"""A client's plants that match a filter, a page at a time, in one of several orders."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import accumulate, chain
from typing import Annotated, Literal, get_args

import sqlalchemy as sa
from pydantic import Field

from leafset.errors import OptionError
from leafset.names.resolver import Meaning, Resolver
from leafset.names.species import Rank, Species
from leafset.names.taxonomy import Taxonomy
from leafset.observations.observation import stated
from leafset.serialising import Json
from leafset_platform.clients.submissions import Text
from leafset_platform.db.database import Database
from leafset_platform.db.tables import LIVE_PLANT, QUEUED, batches, leaves, plants
from leafset_platform.db.tables.count_tables import answer_counts, total, totals
from leafset_platform.db.tables.indexed import (
    FIRST_SPECIES,
    GROUP_SPAN,
    LONGEST_KEY,
    OBSERVER,
    RANKS,
    STATE,
)
from leafset_platform.deployment import Deployment
from leafset_platform.plants.counts import counted_in, states_with
from leafset_platform.plants.observations import seen_by
from leafset_platform.plants.records import PlantRecord, Status, has_status, load_plants
from leafset_platform.plants.review import (
    DETERMINED,
    Condition,
    ReasonName,
    Standing,
    read_cohorts,
    standing_with,
)
from leafset_platform.plants.search import matches
from leafset_platform.plants.walking import Narrowing, Place, Route

Order = Literal["newest", "oldest", "label_probability", "label_rank", "group"]

LARGEST_NUMBER = GROUP_SPAN
"""Of a group or a rank."""

_EXPORT_PAGE = 50
_EXPORT_IDS, _SORTED_IDS = 1000, 100_000
# A plant may have a thousand leaves, so a page's memory is bounded by those too.
_LIST_LEAVES = 2000
_EXPORT_LEAVES = 250
_LEAF_COUNTS = (
    sa.select(leaves.c.plant_id, sa.func.count().label("leaves"))
    .where(leaves.c.plant_id.in_(sa.bindparam("ids", expanding=True)))
    .group_by(leaves.c.plant_id)
)
_RANK_DIGITS = 16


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
        return is_named or self.order in RANKS or asked != (None,) * len(asked)

    def recut(self, deployment: Deployment, changes: Json) -> "Selection":
        """With filters and an order that follow `changes` to the plants' options."""
        if not changes:
            return self
        wider = replace(self, accepted_rank=None, taxon_sought=None, label_agrees=None)
        unfiltered = replace(wider, needs_review=None, reason=None, decision=None).conditions()
        with deployment.database.connection() as connection:
            counted = counted_in(self.client_id, self.batch_id)
            cohorts = read_cohorts(connection, deployment.shortlists.model_of, counted, *unfiltered)
        return replace(self, standing=standing_with(changes, cohorts))

    def route(self) -> Route:
        rank, lowest = RANKS.get(self.order), (self.group or 0) * GROUP_SPAN
        is_rescaled = self.order == "label_probability" and self.standing.is_recut
        route = Route(
            self.client_id,
            self.batch_id,
            list(self.conditions()),
            self._narrowings,
            sa.func.coalesce(self.standing.label_probability, 1e30) if is_rescaled else rank,
            is_indexed=not is_rescaled,
            backwards=self.order == "newest",
            is_search=bool(self.q),
        )
        if self.group and self.order == "group":
            return replace(route, rank_range=(lowest, lowest + GROUP_SPAN - 1))
        return route

    def conditions(self) -> Iterator[Condition]:
        # First, as SQLite can test the words without reading the plant's row.
        if self.q:
            sought = filter(None, (self.q, self.species_sought))
            found = [sa.and_(sa.true(), *matches(words)) for words in sought]
            if self.family_sought:
                found.append(FIRST_SPECIES.in_(self.family_sought.classes))
            yield sa.or_(*found)
        yield from self._of_state()
        yield from self._of_standing()
        yield LIVE_PLANT
        for name in ("client_id", "external_id", "batch_id"):
            if (value := getattr(self, name)) is not None:
                yield plants.c[name] == value
        if self.taxon_sought:
            yield FIRST_SPECIES.in_(self.taxon_sought.classes)
        if self.last_id is not None:
            yield plants.c.id <= self.last_id
        if self.group:
            yield plants.c.group_number == self.group
        if self.observer is not None:
            yield seen_by(plants, self.observer)
        if self.status in ("queued", "running"):
            yield has_status(self.status)
        if self.determined_since:
            yield plants.c.determined_at >= self.determined_since
        if self.determined_before:
            yield plants.c.determined_at < self.determined_before

    def _of_state(self) -> Iterator[Condition]:
        yield from _as_wanted(
            (self.in_batch, plants.c.batch_id.is_not(None)),
            (self.finished, ~QUEUED),
            (self.determined, DETERMINED),
            (self.audit_pending, plants.c.audit_pending),
        )
        if self.without_audit_pending:
            yield ~plants.c.audit_pending
        if self.status:
            yield QUEUED if self.status in ("queued", "running") else has_status(self.status)

    def _of_standing(self) -> Iterator[Condition]:
        """These too rest on the plant's state, unless it is cut again."""
        standing = self.standing
        yield from _as_wanted(
            (self.needs_review, standing.needs_review), (self.label_agrees, standing.label_agrees)
        )
        if self.accepted_rank:
            yield standing.accepted_rank == self.accepted_rank
        if taxon := self.taxon_sought:
            ranks = get_args(Rank)
            within = ranks[: ranks.index(taxon.rank) + 1] if taxon.rank in ranks else ()
            yield standing.accepted_rank.in_(within)
        if self.reason:
            yield standing.reasons[self.reason]
        if self.decision:
            yield standing.accepted if self.decision == "accept" else standing.not_accepted

    def _narrowings(self, connection: sa.Connection) -> Iterator[Narrowing]:
        """Those that are likely to be narrowest come first."""
        if self.external_id is not None:
            yield Narrowing(plants.c.external_id, [self.external_id])
        if self.observer is not None:
            yield Narrowing(OBSERVER, [(stated(self.observer) or "")[:LONGEST_KEY]])
        if self.group:
            yield Narrowing(plants.c.group_number, [self.group])
        if self.taxon_sought:
            species = list(self.taxon_sought.classes)
            count = sa.select(total(answer_counts.c.plants)).where(
                answer_counts.c.client_id == self.client_id, answer_counts.c.species.in_(species)
            )
            yield Narrowing(FIRST_SPECIES, species, connection.scalar(count) or 0)
        if asked := [*self._of_state(), *(() if self.standing.is_recut else self._of_standing())]:
            scope = counted_in(self.client_id, self.batch_id)
            states = states_with(scope, {"matches": sa.and_(*asked)})
            found = connection.execute(sa.select(states)).all()
            if len(own := {row.state: row.plants for row in found if row.matches}) < len(found):
                yield Narrowing(STATE, list(own), sum(own.values()))


def _as_wanted(*choices: tuple[bool | None, Condition]) -> Iterator[Condition]:
    return (holds if wanted else ~holds for wanted, holds in choices if wanted is not None)


def read_page(
    database: Database,
    selection: Selection,
    cursor: str | None,
    limit: int,
    max_leaves: int = _LIST_LEAVES,
) -> tuple[list[PlantRecord], str | None]:
    """The plants after `cursor`, and the cursor of the next page if there may be one."""
    after = _place_at(cursor, selection.order) if cursor else None
    places, resume = selection.route().find(database, after, limit + 1)
    ids = within_leaves(database, [place.id for place in places[:limit]], max_leaves)
    last = resume if len(ids) == len(places) else places[len(ids) - 1]
    return load_plants(database, ids), cursor_of(last, selection.order) if last else None


def cursor_of(place: Place, order: Order) -> str:
    return struct.pack(">d", place.rank).hex() + place.id if order in RANKS else place.id


def _place_at(cursor: str, order: Order) -> Place:
    if order not in RANKS:
        return Place(0, cursor)
    try:
        [rank] = struct.unpack(">d", bytes.fromhex(cursor[:_RANK_DIGITS]))
    except (ValueError, struct.error):
        raise OptionError("invalid_request", "cursor: it is not from this list") from None
    return Place(rank, cursor[_RANK_DIGITS:])


def among_first_species(
    database: Database, selection: Selection, name: str, taxonomy: Taxonomy
) -> Meaning:
    """What a name means among the first species of the client's plants, whatever their models."""
    query = totals(answer_counts, "species", "family")
    found = database.read(query.where(answer_counts.c.client_id == selection.client_id))
    return Resolver((Species(x.species, x.family or None) for x in found), taxonomy).resolve(name)


def read_plants(database: Database, selection: Selection) -> Iterator[PlantRecord]:
    """Reads the first page at once, so that an outage is an error and not an empty file."""
    pages = read_pages(database, selection)
    return chain(next(pages, []), chain.from_iterable(pages))


def read_in_steps(database: Database, ids: list[str]) -> Iterator[list[PlantRecord]]:
    """Those of the plants that exist, a few at a time."""
    start = 0
    while some := ids[start : start + _EXPORT_PAGE]:
        some = within_leaves(database, some, _EXPORT_LEAVES)
        yield load_plants(database, some)
        start += len(some)


def own_columns(database: Database, selection: Selection) -> list[str]:
    """The user's columns, from each batch that has a plant in the list."""
    query = sa.select(*batches.c["id", "passthrough"]).order_by(batches.c.id)
    columns: dict[str, None] = {}
    for batch_id, its_columns in database.read(query.filter_by(client_id=selection.client_id)):
        if selection.batch_id in (None, batch_id) and set(its_columns or ()) - set(columns):
            route = replace(selection, batch_id=batch_id, order="oldest").route()
            if any(route.all_ids(database, 1)):
                columns |= dict.fromkeys(its_columns)
    return list(columns)


def read_pages(database: Database, selection: Selection) -> Iterator[list[PlantRecord]]:
    """The plants are found many at a time, and so are tested again when their turn comes."""
    route = selection.route()
    for ids in route.all_ids(database, _EXPORT_IDS if route.is_indexed else _SORTED_IDS):
        for start in range(0, len(ids), _EXPORT_PAGE):
            some = route.among(database, ids[start : start + _EXPORT_PAGE])
            yield from read_in_steps(database, some)


def within_leaves(database: Database, ids: list[str], max_leaves: int) -> list[str]:
    """The first plants that have at most `max_leaves` between them, and at least one plant."""
    counts = {row.plant_id: row.leaves for row in database.read(_LEAF_COUNTS, {"ids": ids})}
    totals = accumulate(counts.get(plant_id, 0) for plant_id in ids)
    return ids[: max(1, sum(total <= max_leaves for total in totals))]
