"""A batch's plants as rows of `plants` and `leaves`. The images stay in the archive."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import cast

from leafset.datasets.collection import Leaf, Plant
from leafset.errors import ImageError
from leafset.files.archive import Archive
from leafset.names.parsing import Synonyms
from leafset.observations.licences import parse_licence
from leafset.observations.observation import Observation, combined, stated
from leafset.results.result import Notice
from leafset.serialising import from_json, to_json
from leafset.workflows.conclusion import label_warnings
from leafset_platform.batches.lifecycle import CANCELLED
from leafset_platform.db.database import Row
from leafset_platform.ids import member_id
from leafset_platform.plants.search import keywords_of
from leafset_platform.storage.archives import StoredArchive
from leafset_platform.storage.images import needs_working_copy

Values = dict[str, object]


@dataclass
class Step:
    """The rows that one transaction adds."""

    plants: list[Values] = field(default_factory=list)
    leaves: list[Values] = field(default_factory=list)

    def hopeless_plants(self) -> list[str]:
        """Plants whose leaves have all failed already, so no stage will pass them on."""
        hopeful = {leaf["plant_id"] for leaf in self.leaves if leaf["stage"]}
        return [str(plant["id"]) for plant in self.plants if plant["id"] not in hopeful]

    def cancelled(self) -> "Step":
        stopped = {"stage": None, "error": CANCELLED}
        return Step(
            [plant | {"status": "cancelled", "error": CANCELLED} for plant in self.plants],
            [leaf | stopped if leaf["stage"] else leaf for leaf in self.leaves],
        )


def steps(batch: Row, plants: Sequence[Plant], size: int, synonyms: Synonyms) -> Iterator[Step]:
    """About `size` leaves at a time, from the first plant with no row. Ids keep their order."""
    leaf_number = sum(len(plant.leaves) for plant in plants[: batch.unpacked])
    step = Step()
    for number in range(batch.unpacked, len(plants)):
        plant_id = member_id(batch.id, number)
        step.plants.append({"id": plant_id, **_plant_values(batch, plants[number], synonyms)})
        for position, leaf in enumerate(plants[number].leaves):
            place = {"id": member_id(batch.id, leaf_number), "plant_id": plant_id}
            step.leaves.append({**place, "position": position, **_leaf_values(batch, leaf)})
            leaf_number += 1
        if len(step.leaves) >= size:
            yield step
            step = Step()
    if step.plants:
        yield step


def _plant_values(batch: Row, plant: Plant, synonyms: Synonyms) -> Values:
    return {
        **_inherited(batch),
        "batch_id": batch.id,
        "observation": to_json(
            combined([plant.observation, from_json(Observation, batch.observation)])
        ),
        "licence": _licence(plant, batch.licence),
        "checklist": batch.checklist,
        "checklist_id": batch.checklist_id,
        "external_id": _storable(plant.plant_id),
        "label": _storable(plant.species),
        "label_warnings": [_notice(each) for each in label_warnings(plant.labels, synonyms)]
        or None,
        "passthrough": plant.columns or None,
        "keywords": keywords_of(
            plant.plant_id, plant.species, plant.columns, [leaf.path for leaf in plant.leaves]
        ),
    }


def _licence(plant: Plant, default: str | None) -> str | None:
    """None unless all of its photos have the same one."""
    licences = {parse_licence(stated(leaf.field("licence")) or default) for leaf in plant.leaves}
    licence = licences.pop()
    return licence.name if licence and not licences else None


def _leaf_values(batch: Row, leaf: Leaf) -> Values:
    problem = leaf.problem
    file: Values = {"digest": None, "size": 0, "entry": None}
    if leaf.entry is not None:
        try:
            leaf.check_size()
            place = cast(Archive, leaf.files).packed(leaf.entry)
            file = {
                "digest": hashlib.sha256(f"{batch.digest}:{place.start}".encode()).hexdigest(),
                "size": place.size,
                "entry": {
                    **to_json(StoredArchive(batch.id, batch.part_bytes)),
                    "place": to_json(place),
                },
            }
        except ImageError as error:
            problem = problem or error
    # A small file needs no working copy, and the features stage checks it as it decodes it.
    stage = "ingestion" if needs_working_copy(leaf.size) else "features"
    return {
        **_inherited(batch),
        **file,
        "filename": _storable(leaf.path),
        "marks": leaf.marks and asdict(leaf.marks),
        "organ": leaf.organ or batch.organ,
        "lane": "bulk",
        "stage": None if problem else stage,
        "refused": problem is not None,
        "error": problem and _notice(problem.naming(leaf.path)),
    }


def _inherited(batch: Row) -> Values:
    return {
        "client_id": batch.client_id,
        "request_id": batch.request_id,
        "model_id": batch.model_id,
        "options": batch.options,
    }


def _notice(reason: Notice | ImageError) -> Values:
    return {"code": reason.code, "message": _storable(reason.message)}


def _storable(text: str | None) -> str | None:
    # PostgreSQL's text cannot hold NUL, and it cannot look inside JSON that has one.
    return text and text.replace("\0", "\ufffd")
