"""From labelled feature vectors to a calibrated model."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from leafset.arrays import Floats, Ints, rows_of
from leafset.calibration.queries import HeldOutPlant
from leafset.errors import DatasetError, ModelError
from leafset.features.leaf import LeafFeatures
from leafset.features.spec import ExtractorSpec
from leafset.model.carried import LeafNotes
from leafset.model.file import with_id
from leafset.model.model import Model
from leafset.model.places import NO_CELL
from leafset.model.sources import Source
from leafset.names.species import Species
from leafset.observations.observation import ORGANS
from leafset.scoring.fusion import Posterior
from leafset.scoring.scorer import Scores
from leafset.training.carrying import carried_sample, inherit, inherited_species
from leafset.training.crossfit import without_embedding
from leafset.training.leaves import TrainingLeaves
from leafset.training.names import read_names
from leafset.training.organs import organs_seen
from leafset.training.pool import Base, Pool, pool_leaves
from leafset.training.recipes import Fitted, Job
from leafset.training.recipes.default import LEAVES_TO_CHOOSE_BY, fit_default_recipe
from leafset.training.recipes.named import fit_named_recipe
from leafset.training.recipes.paper import fit_paper_recipe
from leafset.training.sample import Sample

__all__ = ["Fit", "TrainingLeaves", "estimate_fit_seconds", "fit_model"]

_RECIPES: dict[str, Callable[[Job], Fitted]] = {
    "default": fit_default_recipe,
    "paper": fit_paper_recipe,
}


@dataclass(frozen=True, eq=False)
class Fit:
    """The sequences have an entry for each of the images that were given."""

    model: Model
    held_out: Sequence[Scores | None]
    """Its leaves' scores from a fit without its plant, if there was one."""
    groups: Ints
    """Images that may be of one plant have the same number."""

    def posterior(self, images: Iterable[int]) -> Posterior | None:
        """What some images of one plant say together, as far as they were held out."""
        leaves = [scores for at in images if (scores := self.held_out[at])]
        fusing = replace(self.model.scorer, detector=None)
        return fusing.fuse(without_embedding(leaves)) if leaves else None


def fit_model(
    leaves: TrainingLeaves,
    spec: ExtractorSpec,
    species: Mapping[str, Species],
    *,
    listed: Collection[str] = (),
    seed: int = 0,
    description: str = "",
    credit: str = "",
    pictures: Mapping[str, tuple[bytes, ...]] | None = None,
    picture_credits: Mapping[str, tuple[Source | None, ...]] | None = None,
    outlines: Mapping[str, Ints] | None = None,
    sources: Sequence[Source] = (),
    base: Model | None = None,
    base_names: Mapping[str, str] | None = None,
    forget: Sequence[LeafFeatures] = (),
    keep_features: bool = True,
    places: bool = True,
    trust_ids: bool = False,
    progress: Callable[[int, int], None] | None = None,
    reading_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Fit:
    """`species` holds what is known about each label. `progress` gets steps done and in all.

    `listed` species need no photo. With any, or with a base that has names, every species' name
    is evidence. `base_names` and `forget` are those of `Base`.
    """
    if base and not base.why_not_extendable and base.spec != spec:
        raise ModelError("base_not_extendable", "the base has another recipe or encoder")
    extended = Base(base, base_names or {}, forget) if base else None
    listed = {*listed, *(extended.listed if extended else ())}
    with threadpool_limits(1):
        pool = pool_leaves(leaves, extended, trust_ids=trust_ids, listed=listed)
    names, notes = pool.names, pool.notes
    if len(names) < 2:
        raise DatasetError(
            "too_few_species", f"training needs at least two species, and found {len(names)}"
        )
    if not places:
        notes["cell"], notes["month"], notes["observer_key"] = NO_CELL, 0, 0
    whole = _sample(pool, spec)
    counts = whole.plants_per_species, np.bincount(whole.labels, minlength=len(names))
    classes = tuple(
        replace(species.get(name, Species(name)), name=name, plants=int(n), leaves=int(m))
        for name, n, m in zip(names, *counts, strict=True)
    )
    classes = inherited_species(classes, extended) if extended else classes
    job = _job(whole, pool, base, np.random.default_rng(seed), progress, has_names=bool(listed))
    recipe = _RECIPES[spec.recipe]
    if listed:
        on_list = np.array([name in listed for name in names])
        read = read_names(spec, classes, on_list, base, reading_progress)
        recipe = partial(fit_named_recipe, names=read)
    # A fold per core is quicker than BLAS's own threads, and rounds alike on any number of cores.
    with threadpool_limits(1):
        outcome = recipe(job)

    carries = keep_features and len(whole)
    model = Model(
        spec=spec,
        species=classes,
        scorer=outcome.scorer,
        calibration=outcome.calibration,
        description=description,
        credit=credit,
        pictures={name: shown for name, shown in (pictures or {}).items() if name in names},
        picture_credits={
            name: own for name, own in (picture_credits or {}).items() if name in names and any(own)
        },
        outlines={name: own for name, own in (outlines or {}).items() if name in names},
        sources=tuple(sources),
        places=outcome.places,
        sample=carried_sample(pool, extended, outcome.settings) if carries else None,
    )
    first_leaves = np.unique(pool.images, return_index=True)[1]
    return Fit(
        with_id(inherit(model, extended) if extended else model),
        _held_out(outcome.held_out, pool.images),
        whole.plants[first_leaves],
    )


def estimate_fit_seconds(leaves: int, species: int) -> float:
    """A rough figure for two cores: the SVMs' work grows with leaves times nodes."""
    return 3 + species * (8e-5 * min(leaves, LEAVES_TO_CHOOSE_BY) + 8e-6 * leaves)


def _job(
    whole: Sample,
    pool: Pool,
    base: Model | None,
    rng: np.random.Generator,
    progress: Callable[[int, int], None] | None,
    *,
    has_names: bool,
) -> Job:
    # Beside its name, even a species' only plant can be held out.
    several_plants = bool(whole.plants_per_species.max() > (0 if has_names else 1))
    # Checked plants make a base's level hold by plant, whether or not its own images were traced.
    from_base = (
        base and base.calibration.by_plant and pool.notes["traced"][len(pool.images) :].any()
    )
    traced = 2 * pool.notes["traced"].sum() >= len(whole) or from_base
    by_plant = several_plants and bool(traced)
    sample = whole if several_plants or has_names else whole.one_plant_per_leaf()
    if by_plant:
        sample = replace(sample, worths=_worths(pool.notes))
    # What suited the base still does, while most of the leaves are its own.
    inherited = base and base.sample and 2 * len(pool.images) <= len(whole)
    settings = base.sample.settings if base and base.sample and inherited else None
    organs = organs_seen(whole, pool.notes)
    return Job(sample, pool.notes, by_plant, organs, settings, rng, progress)


def _worths(notes: LeafNotes) -> Floats:
    """A species' images that name no plant may all be of one, so together they count as one."""
    _, first_leaves, plants = np.unique(notes["plant"], return_index=True, return_inverse=True)
    untraced, labels = np.bincount(plants, notes["traced"]) == 0, notes["label"][first_leaves]
    together = np.maximum(np.bincount(labels, untraced), 1)
    worths: Floats = np.where(untraced, 1 / together[labels], 1)[plants]
    return worths


def _held_out(plants: Sequence[HeldOutPlant], images: Ints) -> list[Scores | None]:
    """`images` are those of the given leaves, which come before the base's."""
    parts: list[list[Scores]] = [[] for _ in range(images[-1] + 1 if len(images) else 0)]
    for plant in plants:
        for at in np.flatnonzero(plant.rows < len(images)):
            parts[images[plant.rows[at]]].append(rows_of(plant.leaves, np.array([at])))
    return [without_embedding(leaves) if leaves else None for leaves in parts]


def _sample(pool: Pool, spec: ExtractorSpec) -> Sample:
    return Sample(
        vectors=pool.vectors[:, : spec.dimensions],
        framings=pool.notes["framing"].astype(np.intp),
        labels=pool.notes["label"].astype(np.intp),
        plants=pool.notes["plant"].astype(np.intp),
        species_count=len(pool.names),
        encoder_dimensions=spec.encoder_dimensions,
        second_vectors=pool.vectors[:, spec.dimensions :] if spec.second_encoder else None,
        # An untagged leaf's position, -1, takes the last entry.
        tags=np.array([*ORGANS, None], object)[pool.notes["organ"]],
    )
