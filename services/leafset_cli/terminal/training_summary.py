"""What `leafset train` says before it starts, and of the model that it has made."""

from leafset.model.model import Model
from leafset.options import DEFAULT_OPTIONS
from leafset.wording import counted, listed, percent
from leafset.workflows.plan import TrainingPlan
from leafset_cli.terminal.messages import say

# With fewer, a fold takes away so much of a species that its sets grow long.
_ENOUGH_PLANTS = 5
_NEEDS_SHOWN = 15
_GAINS_SHOWN = 50


def announce(plan: TrainingPlan) -> None:
    minutes = plan.estimated_seconds / 60
    if minutes < 1:
        duration = "under a minute"
    elif minutes < 90:
        duration = f"about {counted(round(minutes), 'minute')}"
    else:
        duration = f"about {minutes / 60:.1f} hours"
    held = f", with {len(plan.held_out):,} more held out" if plan.held_out else ""
    added = f", added to a base of {len(plan.base_species):,}" if plan.base_species else ""
    say(
        f"Training on {counted(len(plan.training), 'image')} of {len(plan.species):,} species"
        f"{added}{held}. "
        f"Estimated time: {duration}, or less for images that are already in the cache."
    )


def summarise(plan: TrainingPlan, model: Model) -> None:
    leaves = counted(sum(species.leaves for species in model.species), *model.organs.nouns)
    say(f"It knows {len(model.species):,} species, from {leaves}.")
    _tell_level(model, sum(specimen.plant is None for specimen in plan.training))
    _tell_decisions(model)
    _tell_weights(model)
    _tell_contents(plan, model)
    _tell_gains(plan, model)
    _tell_needs(plan, model)


def _tell_level(model: Model, without_id: int) -> None:
    if level := model.calibration.highest_level:
        plants = counted(model.calibration.plants, "plant")
        say(f"Highest calibrated level: {percent(level)}, from {plants}.")
    elif model.spec.recipe == "paper":
        say("No level is calibrated: the paper recipe takes its posterior at its word.", "yellow")
    elif not without_id:
        say("No level is calibrated, as no species has two plants.", "yellow")
    else:
        say(
            f"No level is calibrated: there are no plant ids for {counted(without_id, 'image')}. "
            "Add a plant_id column, or a folder per plant inside each species' folder.",
            "yellow",
        )


def _tell_decisions(model: Model) -> None:
    if not model.calibration.unknown_species:
        say(
            "It cannot tell when a plant is of a species that it does not know, "
            "so every answer will need review. That takes the default recipe, plant ids, and "
            "at least four species.",
            "yellow",
        )
        return
    left_out = counted(model.calibration.unknown_species, "species", "species")
    say(f"It learned to tell species that it does not know, by leaving out {left_out} in turn.")
    rate, one = percent(DEFAULT_OPTIONS.max_error), f"one {model.organs.nouns[0]}"
    if model.cutoffs(1, DEFAULT_OPTIONS).accept <= 1:
        say(f"It can accept answers from {one}, of which at most {rate} should be wrong.")
    else:
        say(
            f"The held-out plants do not support an error rate of {rate} from {one}, so no "
            "such answer will be accepted. Add plants, or identify with a higher --max-error.",
            "yellow",
        )


def _tell_weights(model: Model) -> None:
    if own := model.spec.own_encoder:
        say(
            f"It needs {listed([str(file) for file in own.files])} from {own.folder}. If the "
            "weights move, or on another machine, set LEAFSET_ENCODER_DIR to their folder."
        )
    if (pinned := model.spec.pinned_encoder) and pinned.runs_in_floats:
        say("8 bits would change the features, so the encoder runs in floats, at half the pace.")


def _tell_contents(plan: TrainingPlan, model: Model) -> None:
    if model.organs.seen.keys() - {"leaf"}:
        kinds = (f"{kind} ({counted(x.plants, 'plant')})" for kind, x in model.organs.seen.items())
        say(f"It has seen these organs: {', '.join(kinds)}.")
    if model.places:
        say("It holds coarse cells of where and when its species were seen (--no-places: none).")
    if model.sources:
        sources = counted(len(model.sources), "source")
        say(f"It credits {sources}, which `leafset species --sources --model MODEL` lists.")
    bare = [name for name in _names(model) if name in plan.species and name not in model.pictures]
    if bare and plan.options.pictures:
        say(f"No licence allows a reference picture of {listed(bare)}.")


def _tell_gains(plan: TrainingPlan, model: Model) -> None:
    known = plan.base_species
    if plan.base_names:
        changes = [f"{old} to {new}" for old, new in plan.base_names.items()]
        say(f"Renamed in the base: {listed(changes, _GAINS_SHOWN)}.")
    gained = [name for name in _names(model) if name not in known]
    names = f": {listed(gained, _GAINS_SHOWN)}" if gained else ""
    say(f"Gained {len(gained):,} species{names}.", "bold")
    if known:
        fed = len(known & plan.species)
        added = f", and added images to {fed:,} of them" if fed else ""
        say(f"Kept the base's {len(known):,} species{added}.")


def _tell_needs(plan: TrainingPlan, model: Model) -> None:
    if lone := [species.name for species in model.species if species.plants == 1]:
        say(
            f"{len(lone)} species with one plant, for which the level is not promised: "
            + listed(lone, _GAINS_SHOWN),
            "yellow",
        )
    if untraced := [model.species[at].name for at in model.calibration.untraced_species]:
        say(
            f"{len(untraced)} species need plant ids, without which the level is not promised: "
            + listed(untraced, _GAINS_SHOWN),
            "yellow",
        )
    fewest = sorted(model.species, key=lambda species: (species.plants, species.leaves))
    needy = [each for each in fewest if each.plants < _ENOUGH_PLANTS]
    # The user's own species come before a base's, for which they may have no source.
    own = plan.species
    needy.sort(key=lambda species: species.name not in own)
    counts = [f"{each.name} ({each.plants})" for each in needy or fewest[:3]]
    lead = "These most need more plants" if needy else "More plants would most help"
    say(f"{lead}: {listed(counts, _NEEDS_SHOWN)}.")


def _names(model: Model) -> list[str]:
    return [species.name for species in model.species]
