"""What `leafset train` says before it starts, and of the model that it has made."""

from leafset.evaluation.verdict import TrainingVerdict
from leafset.model.model import Model
from leafset.wording import counted, listed
from leafset.workflows.plan import TrainingPlan
from leafset_cli.terminal.messages import say

_GAINS_SHOWN = 50
_COLOURS = {"usable": "green", "shortlists": "yellow", "not_usable": "red"}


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
    images = f"{counted(len(plan.training), 'image')} of {len(plan.species):,} species"
    data = [counted(len(plan.listed), "name")] * bool(plan.listed) + [images] * bool(plan.training)
    say(
        f"Training on {' and '.join(data)}{added}{held}. "
        f"Estimated time: {duration}, or less for what is already in the cache."
    )


def summarise(plan: TrainingPlan, model: Model) -> None:
    leaves = counted(sum(species.leaves for species in model.species), *model.organs.nouns)
    if model.unphotographed == len(model.species):
        leaves = "their names alone"
    elif model.names:
        leaves = f"their names and {leaves}"
        if count := model.unphotographed:
            leaves += f"; {count:,} {'has' if count == 1 else 'have'} no photo"
    say(f"It knows {len(model.species):,} species, from {leaves}.")
    _tell_weights(model)
    _tell_contents(plan, model)
    _tell_gains(plan, model)


def tell_verdict(verdict: TrainingVerdict) -> None:
    say(f"Verdict: {verdict.headline}.", f"bold {_COLOURS[verdict.grade]}")
    for sentence in verdict.summary:
        say(f"  {sentence}")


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
    if not (known := plan.base_species):
        return
    if plan.base_names:
        changes = [f"{old} to {new}" for old, new in plan.base_names.items()]
        say(f"Renamed in the base: {listed(changes, _GAINS_SHOWN)}.")
    gained = [name for name in _names(model) if name not in known]
    names = f": {listed(gained, _GAINS_SHOWN)}" if gained else ""
    say(f"Gained {len(gained):,} species{names}.", "bold")
    fed = len(known & plan.species)
    added = f", and added images to {fed:,} of them" if fed else ""
    say(f"Kept the base's {len(known):,} species{added}.")


def _names(model: Model) -> list[str]:
    return [species.name for species in model.species]
