"""The reference pictures that a training makes of a client's photos."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from leafset.arrays import Ints
from leafset.datasets.credits import may_be_shown
from leafset.errors import ImageError
from leafset.features.leaf import LeafFeatures
from leafset.model.model import Model
from leafset.model.sources import Source
from leafset.observations.licences import allows_picture
from leafset.training.outlines import MOST_OUTLINES
from leafset.workflows.labels import Specimen
from leafset.workflows.learning import LearningPlan
from leafset.workflows.pictures import (
    PICTURES_PER_SPECIES,
    best_to_picture,
    picture_of,
    species_outlines,
)
from leafset.workflows.progress import Progress, tracked
from leafset_platform.db.database import Database
from leafset_platform.trainings.pictures import showing, shown_pictures, shown_sources
from leafset_training.lessons import Lessons


class NewPicture(NamedTuple):
    leaf_id: str
    jpeg: bytes
    source: Source


def with_lasting_pictures(
    database: Database, client_id: str, base: Model, renewed: Collection[str]
) -> Model:
    """Without what may no longer be shown, and without the volunteers' photos of `renewed`."""
    gallery = {
        species: {at: x for at, x in own.items() if not (x.volunteered and species in renewed)}
        for species, own in shown_pictures(database, base, client_id).items()
    }
    return showing(base, gallery, shown_sources(database, base))


def new_pictures(
    plan: LearningPlan, lessons: Lessons, sources: Mapping[str, Source], progress: Progress
) -> dict[str, list[NewPicture]]:
    """For the species that the base has none of. `sources` are by leaf id."""
    wanted: dict[str, list[tuple[Specimen, LeafFeatures]]] = defaultdict(list)
    for plant_id, plant in plan.taught.items():
        if not plan.base.pictures.get(plant.species):
            pairs = zip(lessons.specimens[plant_id], plant.photos, strict=True)
            # A page from which a leaf was left out may show another species too.
            wanted[plant.species] += [
                (x, photo.features)
                for x, photo in pairs
                if not photo.left_out and x.leaf.entry in sources
            ]
    species = tracked(wanted, "Making pictures", len(wanted), progress)
    return {name: made for name in species if (made := list(_pictures(wanted[name], sources)))}


def new_outlines(plan: LearningPlan, lessons: Lessons) -> dict[str, Ints]:
    """For the species that the base has too few of."""
    return species_outlines(
        (specimen, photo.kept)
        for plant_id, plant in plan.taught.items()
        if len(plan.base.outlines.get(plant.species, ())) < MOST_OUTLINES
        for specimen, photo in zip(lessons.specimens[plant_id], plant.photos, strict=True)
    )


def _pictures(
    images: list[tuple[Specimen, LeafFeatures]], sources: Mapping[str, Source]
) -> Iterator[NewPicture]:
    """Those that everyone may see come first, then those for the client's curators alone."""
    public, private = [], []
    for specimen, features in images:
        licence = sources[str(specimen.leaf.entry)].licence
        if allows_picture(licence):
            public.append((specimen, features))
        elif not licence and may_be_shown(specimen.leaf):
            private.append((specimen, features))
    chosen = [
        specimen
        for some in (public, private)
        for specimen in best_to_picture([x for x, _ in some], [x for _, x in some])
    ]
    for specimen in chosen[:PICTURES_PER_SPECIES]:
        leaf_id = str(specimen.leaf.entry)
        # A plant may have been deleted since it was read, and a model can do without pictures.
        with suppress(ImageError):
            # Decoders ignore what follows a JPEG. The id sets it apart from any copy of the photo.
            jpeg = picture_of(specimen.leaf.read()) + leaf_id.encode()
            yield NewPicture(leaf_id, jpeg, sources[leaf_id])
