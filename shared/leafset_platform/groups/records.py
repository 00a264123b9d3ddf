"""Groups as read from their plants' rows, so that a determination or a deletion shows at once."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import Literal

import sqlalchemy as sa
from pydantic import BaseModel, Field

from leafset.likeness.sorting import Names, Suggestion, suggest
from leafset.names.resolver import resolver_for
from leafset_platform.batches.records import find_batch_row
from leafset_platform.db.tables import plants
from leafset_platform.db.tables.likeness_tables import STALE_GROUPING, groupings, likenesses
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Conflict, NotFound
from leafset_platform.plants.cards import CARDS, Card, read_cards
from leafset_platform.plants.review import DETERMINED, Standing
from leafset_platform.taxonomy.records import taxonomy_of

PLANTS_PER_PAGE = 500
"""A page of groups holds at most this many. A larger group's name is suggested by as many."""

_COUNTED = {
    "determined": DETERMINED,
    "needs_review": Standing().needs_review,
    "labels_to_confirm": Standing().label_to_confirm,
}


class Group(BaseModel):
    number: int
    size: int
    determined: int
    needs_review: int
    labels_to_confirm: int = Field(description="Undetermined plants whose labels agree.")
    withheld: int = Field(description="Further plants, which wait for the blind audit.")
    suggestion: Suggestion | None
    typical: Card
    plants: list[Card] = Field(description="From typical to doubtful.")
    next_cursor: str | None = Field(description="For the rest of a large group, at its `/plants`.")


class Grouping(BaseModel):
    status: Literal["pending", "done", "failed"] = Field(
        default="pending", description="`pending` until the batch has ended and has been grouped."
    )
    updating: bool = Field(default=False, description="Plants have changed; ranks will follow.")
    version: str | None = Field(default=None, description="Changes when a plant joins a group.")


class Groups:
    """Those of one batch. If `blind`, they are without the plants that wait for the audit."""

    def __init__(self, deployment: Deployment, client_id: str, batch_id: str, blind: bool) -> None:
        self._database = deployment.database
        self.batch = find_batch_row(self._database, client_id, batch_id)
        self._taxonomy = taxonomy_of(self._database, client_id)
        species = deployment.models.load(self.batch.model_id).species
        self._resolver = resolver_for(species, self._taxonomy)
        self._grouped = (plants.c.batch_id == batch_id) & plants.c.group_number.is_not(None)
        self._shown = ~plants.c.audit_pending if blind else sa.true()

    def state(self) -> Grouping:
        query = sa.select(*groupings.c["status", "version"], STALE_GROUPING.label("updating"))
        found = self._database.read(query.where(groupings.c.id == self.batch.id))
        return Grouping(**found[0]._asdict()) if found else Grouping()

    def page(self, after: int, limit: int) -> tuple[list[Group], int | None]:
        """Whole groups, in the order of their numbers; and the last number, if more follow."""
        number = plants.c.group_number
        sizes = sa.select(number, sa.func.count().label("size")).where(
            self._grouped, number > after
        )
        found = self._database.read(sizes.group_by(number).order_by(number).limit(limit + 1))
        if not found:
            return [], None
        totals = accumulate(row.size for row in found[:limit])
        last = found[max(1, sum(total <= PLANTS_PER_PAGE for total in totals)) - 1].group_number
        on_page = (number > after) & (number <= last)
        members = defaultdict(list)
        for card, names in self._cards(on_page, PLANTS_PER_PAGE):
            members[card.group].append((card, names))
        counts = sa.select(
            number.label("number"),
            sa.func.count().filter(self._shown).label("size"),
            sa.func.count().filter(~self._shown).label("withheld"),
            *(sa.func.count().filter(self._shown, its).label(x) for x, its in _COUNTED.items()),
        )
        counts = counts.where(self._grouped, on_page).group_by(number).order_by(number)
        groups = [
            self._group(row._asdict(), members[row.number])
            for row in self._database.read(counts)
            if row.number in members
        ]
        return groups, last if last < found[-1].group_number else None

    def plants(self, number: int, after: int, limit: int) -> list[Card]:
        """From the one after the `group_rank` of `after`."""
        rest = (plants.c.group_number == number) & (plants.c.group_rank > after)
        if not (found := self._cards(rest, limit)) and not after:
            raise _group_not_found()
        return [card for card, _ in found]

    def suggestion(self, number: int) -> Suggestion | None:
        members = self._cards(plants.c.group_number == number, PLANTS_PER_PAGE)
        return suggest([names for _, names in members], self._resolver)

    def member_ids(self, number: int, version: str | None) -> list[str]:
        """All of them, even those that wait for the audit. Refused if `version` is out of date."""
        query = sa.select(plants.c.id).where(self._grouped, plants.c.group_number == number)
        ids = sorted(row.id for row in self._database.read(query))
        state = self.state()
        if state.status == "pending":
            raise Conflict("not_grouped", "the batch has no groups yet")
        if version not in (None, state.version):
            raise Conflict("groups_changed", "version: plants have joined groups; look again")
        if not ids:
            raise _group_not_found()
        return ids

    def vectors(self, after: str) -> tuple[dict[str, bytes], str | None]:
        """A page of likenesses, by their plants' ids; and the last id, if more may follow."""
        vector = sa.select(likenesses.c.vector).where(likenesses.c.id == plants.c.id)
        query = sa.select(plants.c.id, vector.scalar_subquery().label("vector"))
        query = query.where(plants.c.batch_id == self.batch.id, plants.c.id > after)
        rows = self._database.read(query.order_by(plants.c.id).limit(PLANTS_PER_PAGE))
        found = {row.id: row.vector for row in rows if row.vector}
        return found, rows[-1].id if len(rows) == PLANTS_PER_PAGE else None

    def _cards(self, among: sa.ColumnElement[bool], limit: int) -> list[tuple[Card, Names]]:
        query = CARDS.where(self._grouped, self._shown, among)
        query = query.order_by(*plants.c["group_number", "group_rank"]).limit(limit)
        return read_cards(self._database, query, self._taxonomy)

    def _group(self, counts: dict[str, int], members: Sequence[tuple[Card, Names]]) -> Group:
        cards = [card for card, _ in members]
        return Group(
            **counts,
            suggestion=suggest([names for _, names in members], self._resolver),
            typical=cards[0],
            plants=cards,
            next_cursor=str(cards[-1].group_rank) if len(cards) < counts["size"] else None,
        )


def _group_not_found() -> NotFound:
    return NotFound("group_not_found", "the batch has no such group")
