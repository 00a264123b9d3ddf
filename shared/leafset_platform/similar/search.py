"""A plant's nearest look-alikes, and what the determined ones among them are called."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

import numpy as np
import sqlalchemy as sa
from pydantic import BaseModel, Field

from leafset.likeness.space import pieces
from leafset_platform.db.database import Row
from leafset_platform.db.tables import plants
from leafset_platform.db.tables.likeness_tables import NAMED, UNFILED, likenesses
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Conflict
from leafset_platform.plants.cards import CARDS, Card, read_cards
from leafset_platform.plants.likenesses import Likeness, as_matrix, likeness_of
from leafset_platform.plants.records import PlantRecord
from leafset_platform.similar.cells import read_cells
from leafset_platform.similar.filing import missing, supply_some
from leafset_platform.taxonomy.records import taxonomy_of

COMPARED = 3000
"""Up to this many plants are all compared. Of more, about this many are, from the nearest cells."""
_COMPARED_NAMED = 500
_FIRST_CELLS = 4
_ROWS_AT_ONCE = 128
_NAMED_NEIGHBOURS = 20
_MOST_NAMES = 5


class SimilarPlant(Card):
    similarity: float = Field(description="The cosine of their features. 1 is the same picture.")


class LookAlikeName(BaseModel):
    name: str
    plants: int = Field(description=f"Of the {_NAMED_NEIGHBOURS} most similar determined plants.")
    nearest: SimilarPlant


class Similar(BaseModel):
    items: list[SimilarPlant] = Field(default=[], description="The most similar first.")
    names: list[LookAlikeName] = Field(
        default=[], description="What its determined look-alikes are called, the nearest first."
    )
    withheld: bool = Field(default=False, description="The plant waits for the blind audit.")
    complete: bool = Field(
        default=True, description="False while plants of an earlier release are being added."
    )


def find_similar(deployment: Deployment, plant: PlantRecord, limit: int, blind: bool) -> Similar:
    """If `blind`, nothing is shown of a plant that waits for the audit, or beside one."""
    if not plant.finished:
        raise Conflict("not_finished", "the identification has no result yet")
    if blind and plant.audit_pending:
        return Similar(withheld=True)
    if not (likeness := likeness_of(plant, deployment.models.spec_of(plant.model_id))):
        return Similar()
    complete = not (
        supply_some(deployment, plant.client_id)
        and deployment.database.read(missing(plant.client_id).limit(1))
    )
    search = _Search(deployment, plant, likeness, blind)
    named = (x for x in search.nearest(_COMPARED_NAMED, NAMED) if x.determined and x.name)
    by_name = defaultdict(list)
    for each in islice(named, _NAMED_NEIGHBOURS):
        by_name[str(each.name)].append(each)
    names = [LookAlikeName(name=x, plants=len(its), nearest=its[0]) for x, its in by_name.items()]
    items = list(islice(search.nearest(COMPARED, sa.true()), limit))
    return Similar(items=items, names=names[:_MOST_NAMES], complete=complete)


class _Search:
    def __init__(
        self, deployment: Deployment, plant: PlantRecord, likeness: Likeness, blind: bool
    ) -> None:
        self._database = deployment.database
        self._taxonomy = taxonomy_of(self._database, plant.client_id)
        self._owner = {"client_id": plant.client_id, "extractor": likeness.extractor}
        self._vector = as_matrix([likeness.vector])[0].astype(np.float32)
        others = CARDS.where(plants.c.id != plant.id)
        self._shown = others.where(~plants.c.audit_pending) if blind else others

    def nearest(self, compared: int, among: sa.ColumnElement[bool]) -> Iterator[SimilarPlant]:
        if not (rows := self._candidates(compared, among)):
            return
        blocks = (as_matrix(x.vector for x in rows[at]) for at in pieces(len(rows), _ROWS_AT_ONCE))
        cosines = np.concatenate([block.astype(np.float32) @ self._vector for block in blocks])
        ranked = [(rows[at].id, cosines[at]) for at in np.argsort(-cosines, kind="stable")]
        for start in range(0, len(ranked), 2 * _NAMED_NEIGHBOURS):
            some = dict(ranked[start : start + 2 * _NAMED_NEIGHBOURS])
            query = self._shown.where(plants.c.id.in_(some))
            cards = {card.id: card for card, _ in read_cards(self._database, query, self._taxonomy)}
            for plant_id, cosine in some.items():
                if card := cards.get(plant_id):
                    yield SimilarPlant(**vars(card), similarity=min(1, round(float(cosine), 3)))

    def _candidates(self, wanted: int, among: sa.ColumnElement[bool]) -> Sequence[Row]:
        read = self._database.read
        own = sa.select(*likenesses.c["id", "vector"]).filter_by(**self._owner).where(among)
        if not read(own.with_only_columns(likenesses.c.cell).offset(wanted).limit(1)):
            return read(own)
        # A plant that a worker moves meanwhile may come twice.
        found = {row.id: row for row in read(own.where(UNFILED).limit(2 * wanted))}
        unfiled, start, count = len(found), 0, _FIRST_CELLS
        while (filed := len(found) - unfiled) < wanted and start < len(self._cells):
            if filed:
                # As many more as should bring what is missing.
                count = min(4 * count, -(-start * (wanted - filed) // filed))
            elif start:
                count *= 4
            in_cells = own.where(likenesses.c.cell.in_(self._cells[start : start + count]))
            found |= {row.id: row for row in read(in_cells.limit(2 * COMPARED))}
            start += count
        return list(found.values())

    @cached_property
    def _cells(self) -> list[int]:
        """The nearest first."""
        cells, _ = read_cells(self._database, **self._owner, dimensions=len(self._vector))
        return cells.around(self._vector)
