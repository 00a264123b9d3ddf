"""Fits a model's guarantees on checked plants, and tries the old ones and the new on them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.special import betaincinv

from leafset.calibration.needs import plants_for_level, plants_for_steady_level
from leafset.calibration.table import Checked
from leafset.datasets.collection import Collection
from leafset.errors import DatasetError
from leafset.evaluation.cases import Case
from leafset.evaluation.metrics import summarise
from leafset.evaluation.recalibration import CalibrationReport, Change, old_promise
from leafset.evaluation.trials import Trial, run_trials, settled_by
from leafset.model.file import with_id
from leafset.model.model import Model
from leafset.names.parsing import Synonyms
from leafset.options import DEFAULT_OPTIONS, Options
from leafset.results.result import Notice
from leafset.scoring.evidence import fingerprint
from leafset.scoring.fusion import LEAF_GROUPS
from leafset.training.checked import STRANGERS_TO_TELL, recalibrated
from leafset.wording import counted, listed, percent
from leafset.workflows.checked_plants import TRAINING_PLANTS, Individual, individuals, read_plants
from leafset.workflows.progress import Progress, quietly, tracked

_FOLDS = 10
# More would narrow the report's intervals by little. A fold is then a fifth of them or more.
_MOST_TRIED = 500
_FRAMINGS = (
    "isolated leaves",
    "thumbnails and unclear scans",
    "cluttered photos",
    "pressed plants",
)


@dataclass(frozen=True)
class Recalibration:
    """A new model. `failures` are the images that were skipped; `notices` concern the data."""

    model: Model
    report: CalibrationReport
    notices: tuple[Notice, ...]
    failures: tuple[Notice, ...] = ()


def calibrate_on_collection(
    model: Model,
    collection: Collection,
    paths: Sequence[Path],
    options: Options = DEFAULT_OPTIONS,
    *,
    synonyms: Synonyms,
    trust_ids: bool = False,
    progress: Progress = quietly,
) -> Recalibration:
    notices, failures = list(collection.notices), list[Notice]()
    plants = read_plants(
        model,
        collection.with_defaults(),
        notices,
        failures,
        synonyms=synonyms,
        background=options.background,
        trust_ids=trust_ids,
        progress=progress,
    )
    checked = individuals(model, plants, notices, synonyms=synonyms, trust_ids=trust_ids)
    check_enough(model, checked, options.confidence, [*notices, *failures[:1]])
    source = listed([path.resolve().name for path in paths])
    calibrated, report = calibrate_model(model, checked, source, options, progress)
    return Recalibration(calibrated, report, tuple(notices), tuple(failures))


def check_enough(
    model: Model, plants: Sequence[Individual], level: float, setbacks: Sequence[Notice]
) -> None:
    """Raises DatasetError."""
    known, (needed, steady) = sum(bool(plant.classes) for plant in plants), _needs(model, level)
    if known >= needed:
        return
    causes = [notice.message for notice in setbacks]
    if strangers := len(plants) - known:
        causes.insert(0, f"{strangers:,} more are of species that the model lacks")
    trained = not plants and any(notice.code == TRAINING_PLANTS for notice in setbacks)
    raise DatasetError(
        "no_new_images" if trained else "too_few_plants",
        f"a level of {percent(level)} needs {counted(needed, 'checked plant')} of the model's "
        f"species that it was not trained on, and about {steady:,} to be "
        f"steady; these give {known:,}, so check {needed - known:,} more"
        + (f" ({'; '.join(causes)})" if causes else ""),
    )


def calibrate_model(
    model: Model,
    plants: Sequence[Individual],
    source: str,
    options: Options = DEFAULT_OPTIONS,
    progress: Progress = quietly,
) -> tuple[Model, CalibrationReport]:
    """The new table serves every level and error rate. `options` are those that are reported on."""
    model, level = model.within(None), options.confidence
    records = {plant: plant.checked(model) for plant in plants}

    def calibrated_on(chosen: Sequence[Individual]) -> Model:
        return recalibrated(model, [record for x in chosen for record in records[x]], level)

    new, known = calibrated_on(plants), [plant for plant in plants if plant.classes]
    strangers, species = len(plants) - len(known), len({plant.species for plant in known})
    in_table = strangers if new.calibration.unknown_species else 0
    checked = Checked(source, len(known), species, in_table, model.id)
    photos = (photo for plant in plants for record in plant.records for photo in record.photos)
    leaves = tuple(sorted({fingerprint(leaf) for photo in photos for leaf in photo.leaves}))
    calibration = replace(new.calibration, checked=checked, checked_leaves=leaves)
    new = with_id(replace(new, calibration=calibration))

    folds = _folds(plants)
    blind = (
        (calibrated_on([plant for plant in plants if plant not in fold]), sorted(fold, key=_number))
        for fold in tracked(folds, "Trying the new guarantees", len(folds), progress)
    )
    changes = _changes(model, new, list(blind), options)
    summary = (
        *_on_the_level(new, checked, level),
        *(old_promise(changes[0], level, options.max_error) if model.calibration.table else ()),
        *_on_strangers(model, new, strangers),
        *_on_limits(model, new, level),
    )
    needs = _needs(model, level)
    return new, CalibrationReport(len(known), strangers, *needs, level, changes, summary)


def _needs(model: Model, level: float) -> tuple[int, int]:
    bare = model.unphotographed
    return plants_for_level(level, bare), plants_for_steady_level(level, bare)


def _number(plant: Individual) -> int:
    return plant.number


def _folds(plants: Sequence[Individual]) -> list[set[Individual]]:
    """Those that are to be tried. Each keeps its share of the model's own species."""
    order = np.random.default_rng(0).permutation(len(plants)).tolist()
    dealt = sorted((plants[at] for at in order), key=lambda plant: bool(plant.classes))
    count = min(_FOLDS, len(plants))
    return [
        set(dealt[at::count]) for at in range(min(count, -(-_MOST_TRIED * count // len(plants))))
    ]


def _changes(
    old: Model, new: Model, blind: Sequence[tuple[Model, Sequence[Individual]]], options: Options
) -> tuple[Change, ...]:
    """`blind` has each fold's plants, with the model as it would be without them."""
    tried = [plant for _, fold in blind for plant in fold]

    def cases(model: Model, plants: Sequence[Individual], singly: bool) -> list[Case]:
        whole = [case for plant in plants for case in plant.cases(model)]
        return [replace(x, evidence=(y,)) for x in whole for y in x.evidence] if singly else whole

    def change(items: str, singly: bool) -> Change:
        # A fold has too few plants to settle an unknown share of `auto` by itself.
        settled = settled_by(new, cases(new, tried, singly), options)
        after: list[Trial] = []
        for model, fold in blind:
            after += run_trials(model, cases(model, fold, singly), settled)
        before = run_trials(old, cases(old, tried, singly), options)
        return Change(items, summarise(before), summarise(after))

    single = change(f"single {old.organs.nouns[1]}", singly=True)
    several = any(len(record.photos) > 1 for plant in tried for record in plant.records)
    return (single, change("whole plants", singly=False)) if several else (single,)


def _on_the_level(model: Model, checked: Checked, level: float) -> Iterator[str]:
    plants, (needed, steady) = checked.plants, _needs(model, level)
    yield (
        f"Calibrated on {counted(plants, 'checked plant')}, of {checked.species:,} of the model's "
        f"{len(model.species):,} species. A level of {percent(level)} needs {needed:,}, and these "
        f"support up to {percent(model.calibration.highest_level or level)}."
    )
    # The coverage that a conformal threshold gives has a beta distribution.
    rank = math.ceil(round(level * (plants + 1), 6))
    low, high = betaincinv(rank, plants + 1 - rank, [0.05, 0.95])
    more = f" About {steady - plants:,} more plants would steady that." if plants < steady else ""
    yield (
        "For further plants like these, the sets will probably hold the species "
        f"{low:.0%} to {min(high, 0.99):.0%} of the time.{more}"
    )


def _on_strangers(old: Model, model: Model, strangers: int) -> Iterator[str]:
    lacking = f"{counted(strangers, 'checked plant')} of species that the model lacks"
    if not model.calibration.unknown_species:
        species, plants = STRANGERS_TO_TELL
        yield (
            f'It cannot tell "another species", so it accepts no answer. That takes {plants} '
            f"checked plants of {species} species that it lacks, and there are {strangers:,}."
        )
    elif model.names and model.scorer.detector is not old.scorer.detector:
        joined = f", and on the {lacking}" if strangers else ""
        yield f'"Another species" rests on these plants, each scored without its own name{joined}.'
    elif (rows := model.calibration.table[1].unknown) and rows.plants <= strangers:
        yield f'"Another species" now rests on the {lacking}.'
    else:
        joined = f", joined by the {lacking}" if strangers else ""
        yield f'"Another species" still rests on the plants that it had for that{joined}.'


def _on_limits(old: Model, new: Model, level: float) -> Iterator[str]:
    calibration, images = new.calibration, new.organs.nouns[1]
    for size in LEAF_GROUPS[1:]:
        few = f"Too few checked plants have {size} or more {images}"
        if size in calibration.table and calibration.table[size] is old.calibration.table.get(size):
            yield f"{few}. Single {images} bore the earlier calibration out, so it stays for those."
        elif not calibration.reaches(size, level):
            more = plants_for_level(level) - calibration.plants_with(size)
            yield f"{few}, so such answers are not calibrated. That takes {more:,} more of them."
        else:
            continue
        break
    if untried := [_FRAMINGS[kind] for kind in calibration.untried]:
        yield f"Too few of the images are of these kinds for the level to hold: {listed(untried)}."
    if not np.array_equal(old.scorer.familiar_above, new.scorer.familiar_above):
        yield (
            f"Many of these {images} were unlike the training ones, and are now taken as familiar. "
            "Training on some like them would shorten the sets."
        )
