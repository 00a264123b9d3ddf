"""What a model says beside its set: warnings, and reasons for review.

Those that take the model's organs speak of leaves, or of photos if it knows more than leaves.
"""

from collections.abc import Iterable, Sequence

from leafset.calibration.table import Calibration
from leafset.results.result import Notice
from leafset.scoring.organs import Organs
from leafset.wording import counted, percent

POSTERIOR_ONLY = Notice(
    "not_calibrated",
    "The paper recipe takes its posterior at its word: the level was not checked on "
    "held-out plants.",
)
NAMES_UNCHECKED = Notice(
    "not_calibrated",
    "The model knows species by their names, and the level has not been checked. Calibrate it on "
    "about a hundred checked plants, with `leafset calibrate` or the blind audit.",
)
UNTRIED_KIND = Notice(
    "untried_kind_of_image",
    "The model was calibrated on hardly any images of this kind (an isolated leaf, a cluttered "
    "photo, a marked one, or a thumbnail or unclear scan), so the level may not hold.",
)
NO_PLANT_IDS = Notice(
    "no_plant_ids",
    "The training data had no plant ids, or no species with two plants, so the level may not "
    "hold on a new plant.",
)
UNTRIED_CROWD = Notice(
    "untried_kind_of_image",
    "This shows leaves that overlap, or a whole plant, and the model was not trained on such "
    "images, so the level may not hold. Lay the leaves apart.",
)
UNTRACED_SPECIES = Notice(
    "no_plant_ids",
    "The first species was learned from images without plant ids, so the level may not hold on "
    "a new plant of it.",
)
NOT_CALIBRATED = Notice("not_calibrated", "The answer is not calibrated; its warnings say why.")
OTHER_SPECIES = Notice("other_species", "It may be a species that this model does not know.")
UNCERTAIN = Notice("uncertain_species", "The first species is not sure enough.")
UNSEEN_ORGAN = "unseen_organ"


_BEYOND_THE_STARTER = (
    " The starter model knows only the leaves of 71 trees and shrubs of France. For other plants "
    "or organs, make a model from a list of your species: `leafset train --names FILE -o MODEL`, "
    "or POST /v1/trainings with the name of a stored checklist as `names`."
)


def from_the_starter(notice: Notice) -> Notice:
    """Most of what it finds unfamiliar is simply not what it is for."""
    if notice.code != "unfamiliar":
        return notice
    return Notice(notice.code, notice.message + _BEYOND_THE_STARTER)


def unfamiliar(organs: Organs) -> Notice:
    return Notice(
        "unfamiliar",
        f"This is unlike the training {organs.nouns[1]}: it may be another species, or no "
        f"{'leaf' if organs.leaves_only else 'plant'}. The level does not apply.",
    )


def unfamiliar_for_review(organs: Organs) -> Notice:
    message = f"This is unlike the {organs.nouns[1]} that the model was trained on."
    return Notice("unfamiliar", message)


def leaves_disagree(organs: Organs) -> Notice:
    return Notice(
        "leaves_disagree",
        f"The {organs.nouns[1]} point to different species. Check that they are of one plant.",
    )


def untried_organs(organs: Iterable[str]) -> Notice:
    return Notice(
        "untried_organ",
        f"The model was trained on few or no images of this kind ({_kinds(organs)}), so the "
        "level may not hold.",
    )


def unlisted_species(name: str) -> Notice:
    return Notice(
        "unlisted_species", f"It strongly resembles {name}, which is not on the checklist."
    )


def too_few_plants(calibration: Calibration, organs: Organs, leaves: int, level: float) -> Notice:
    highest = calibration.highest_level_with(leaves)
    which = "" if leaves == 1 else f" with this many {organs.nouns[1]}"
    if not (plants := calibration.plants_with(leaves)):
        return Notice(
            "too_few_plants", f"No plant{which} was held out, so {level:g} is not calibrated."
        )
    reach = f"levels up to {highest:g}" if highest else "no level"
    return Notice(
        "too_few_plants",
        f"The {plants} held-out plants{which} support {reach}, so {level:g} is not calibrated.",
    )


def too_few_to_accept(organs: Organs, max_error: float) -> Notice:
    return Notice(
        "too_few_plants",
        "The model's held-out plants or species are too few, or too often mistaken, for an error "
        f"rate of {percent(max_error)} for this many {organs.nouns[1]} at this unknown share.",
    )


def repeated_leaves(count: int) -> Notice:
    message = f"{counted(count, 'image')} repeated another and did not count again."
    return Notice("repeated_leaf", message)


def unfamiliar_leaves(organs: Organs, count: int) -> Notice:
    return Notice(
        "unfamiliar_leaf",
        f"{counted(count, 'image')} looked unlike the training {organs.nouns[1]} and did not "
        "count toward the species.",
    )


def crowded_images(count: int) -> Notice:
    return Notice(
        "crowded_image",
        f"{counted(count, 'image')} showed leaves that overlap, or a whole plant, and did not "
        "count.",
    )


def unseen_organs(organs: Sequence[str]) -> Notice:
    return Notice(
        UNSEEN_ORGAN,
        f"{counted(len(organs), 'image')} did not count, as the model was not trained on this "
        f"kind: {_kinds(organs)}.",
    )


def _kinds(organs: Iterable[str]) -> str:
    return ", ".join(sorted(set(organs)))
