"""Which of a client's plants a training reads, and whether there is anything to learn from them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import sqlalchemy as sa

from leafset.datasets.collection import Collection, Leaf
from leafset.errors import DatasetError, OptionError
from leafset.model.model import Model
from leafset.names.checklist import MOST_NAMES, too_many_names
from leafset.names.resolver import resolver_for
from leafset.names.taxonomy import Taxonomy
from leafset.results.result import Notice
from leafset.wording import counted, listed
from leafset.workflows.labels import Naming, Specimen, classify, labelled_leaves
from leafset_platform.batches.records import owned_by
from leafset_platform.checklists.records import find_checklist
from leafset_platform.db.tables import LIVE_PLANT, batches, leaves, plants
from leafset_platform.db.tables.count_tables import name_counts, totals
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Conflict, NotFound
from leafset_platform.models.records import why_not_extendable
from leafset_platform.plants.review import DETERMINED
from leafset_platform.taxonomy.records import taxonomy_of
from leafset_platform.trainings.erasure import erased_from
from leafset_platform.trainings.files import StoredFiles
from leafset_platform.trainings.new_names import UNCONFIRMED, NewName, is_new, only_confirmed
from leafset_platform.trainings.records import Order

USABLE_LEAF = ~leaves.c.deleted & leaves.c.error.is_(None) & leaves.c.digest.is_not(None)


def own_plants(order: Order) -> sa.ColumnElement[bool]:
    """Every query of a training has this condition, so no other client's plant can enter it."""
    return (plants.c.client_id == order.client_id) & LIVE_PLANT


def answered_or_labelled(order: Order) -> list[sa.ColumnElement[bool]]:
    """Two conditions, as each has an index of its own."""
    answered = plants.c.determined_at.is_not(None)
    return [answered, _labelled(order)] if order.batch_id else [answered]


def name_to_learn(order: Order) -> sa.ColumnElement[str]:
    """Null for "none of these" and for a reopened plant, whatever their labels say."""
    by_itself = plants.c.determined_basis.is_distinct_from("group")
    counts = DETERMINED if order.group_names else DETERMINED & by_itself
    return sa.case((counts, plants.c.determined_species), (_labelled(order), plants.c.label))


def classified(
    images: Sequence[Leaf], base: Model, taxonomy: Taxonomy, order: Order, notices: list[Notice]
) -> list[Specimen]:
    """Under the classes that they are learned as. Unsure and unconfirmed names are left out."""
    try:
        sure = labelled_leaves(Collection(tuple(images)), notices) if images else []
    except DatasetError:
        sure = []
    resolver = resolver_for(base.species, taxonomy)
    meanings = {label: resolver.resolve(label) for label in {str(leaf.species) for leaf in sure}}
    classes = {
        label: meaning.species
        or (taxonomy.spelling(meaning.name.canonical) if meaning.in_taxonomy else label)
        for label, meaning in meanings.items()
    }
    # Only a model of genera or families can gain one.
    if any(" " in x.name for x in base.species) or not any(x.family for x in base.species):
        vague = {x for x, its in meanings.items() if its.is_genus_or_family and not its.species}
        sure = _without(vague, sure, notices)
    named = [replace(leaf, species=classes[str(leaf.species)]) for leaf in sure]
    specimens = classify(named, Naming(known=base.species), notices, keep_genera=False)
    return only_confirmed(specimens, resolver, order, notices)


def _without(higher_taxa: set[str], images: list[Leaf], notices: list[Notice]) -> list[Leaf]:
    kept = [leaf for leaf in images if leaf.species not in higher_taxa]
    if higher_taxa:
        skipped = counted(len(images) - len(kept), "image")
        message = f"skipped {skipped} named only as {listed(sorted(higher_taxa))}"
        notices.append(Notice("above_species", message))
    return kept


def check_order(deployment: Deployment, order: Order) -> None:
    """Refuses whatever would be sure to fail."""
    base = deployment.models.load(order.base_id)
    row = deployment.models.find(order.base_id, order.client_id)
    if reason := why_not_extendable(row, base):
        raise Conflict("base_not_extendable", f"base: {row.name} cannot be extended: {reason}")
    images, _ = _names_given(deployment, order)
    notices: list[Notice] = []
    taxonomy = taxonomy_of(deployment.database, order.client_id)
    teaches = classified(images, base, taxonomy, order, notices)
    if not (teaches or erased_from(deployment.database, order.client_id, base)):
        raise nothing_to_learn(order, [str(image.species) for image in images], notices)


def check_names(deployment: Deployment, order: Order) -> None:
    try:
        count = find_checklist(deployment.database, order.client_id, str(order.names)).count
    except NotFound as error:
        raise OptionError(error.code, f"names: {error.message}") from None
    if count < 2:
        raise Conflict("too_few_species", "names: a model needs a checklist of two species or more")
    if count > MOST_NAMES:
        raise Conflict("too_many_names", f"names: {too_many_names(count)}")


@dataclass(frozen=True)
class Lesson:
    name: str
    plants: int
    known: bool
    """The base has this species already."""


@dataclass(frozen=True)
class Preview:
    """The lists run from A to Z, so that near twins stand together."""

    species: list[Lesson]
    new_names: list[NewName]
    """These are learned only if they are confirmed."""
    notices: list[Notice]
    """Of the names that would be left out."""


def preview_training(deployment: Deployment, order: Order) -> Preview:
    base = deployment.models.load(order.base_id)
    taxonomy = taxonomy_of(deployment.database, order.client_id)
    images, counts = _names_given(deployment, order)
    resolver, totals = resolver_for(base.species, taxonomy), Counter[str]()
    for specimen in classified(images, base, taxonomy, replace(order, confirmed_names="all"), []):
        totals[specimen.species] += counts.pop(specimen.leaf.path)
    preview = Preview([], [], [])
    for name, count in sorted(totals.items()):
        meaning = resolver.resolve(name)
        if is_new(name, resolver):
            preview.new_names.append(NewName(name, count, resolver.resembling(meaning)))
        else:
            preview.species.append(Lesson(name, count, known=bool(meaning.species)))
    if counts:
        message = (
            f"{counted(counts.total(), 'plant')} will be left out, for a name that is in doubt or "
            f"not of a species: {listed(sorted(counts))}"
        )
        preview.notices.append(Notice("names_left_out", message))
    return preview


def _names_given(deployment: Deployment, order: Order) -> tuple[list[Leaf], Counter[str]]:
    """An image to stand for each name, with that name as its path; and each name's plants."""
    if order.batch_id:
        _check_batch(deployment, order)
    name, database = name_to_learn(order), deployment.database
    has_image = sa.exists().where(leaves.c.plant_id == plants.c.id, USABLE_LEAF)
    query = sa.select(name.label("name"), sa.func.count().label("plants")).group_by(
        sa.literal_column("1")
    )
    query = query.where(own_plants(order), name.is_not(None), has_image)
    determined, *labelled = answered_or_labelled(order)
    # A plant that has an answer has a usable image. Only the few others need a look.
    tallied = totals(name_counts, "species", "answered").where(
        name_counts.c.client_id == order.client_id, name_counts.c.species != ""
    )
    found = database.read(tallied if order.group_names else tallied.filter_by(with_group=0))
    counts = Counter({row.species: row.plants for row in found if row.answered})
    unanswered = (
        [] if all(x.answered for x in found) else [determined & (plants.c.status != "done")]
    )
    for chosen in (*unanswered, *labelled):
        counts.update({row.name: row.plants for row in database.read(query.where(chosen))})
    files = StoredFiles(deployment.blobs)
    return [Leaf(label, files, species=label) for label in counts], counts


def nothing_to_learn(order: Order, names: Sequence[str], notices: Sequence[Notice]) -> Conflict:
    for notice in notices:
        if notice.code == UNCONFIRMED:
            return Conflict(UNCONFIRMED, f"there is nothing else to learn: {notice.message}")
    how = "a determination or a label in that batch" if order.batch_id else "a determination"
    if names:
        unsure = listed(sorted(set(names)))
        reason = f"no name is sure, undisputed and of a species or lower ({unsure})"
    else:
        reason = f"none of this client's plants has both a usable image and a species by {how}"
    return Conflict("nothing_to_learn", f"there is nothing to learn: {reason}")


def _labelled(order: Order) -> sa.ColumnElement[bool]:
    if order.batch_id is None:
        return sa.false()
    unanswered = plants.c.determined_at.is_(None) & plants.c.label.is_not(None)
    return (plants.c.batch_id == order.batch_id) & unanswered & ~plants.c.conflicting_labels


def _check_batch(deployment: Deployment, order: Order) -> None:
    found = deployment.database.read(
        sa.select(batches.c.status).where(batches.c.id == order.batch_id, owned_by(order.client_id))
    )
    if not found:
        raise OptionError("batch_not_found", "batch_id: there is no such batch")
    if found[0].status in ("queued", "running"):
        raise Conflict("batch_not_finished", "batch_id: the batch has not finished yet")
