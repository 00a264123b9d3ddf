"""The warnings that a model attaches to a result."""

from leafset.model.calibration import Calibration
from leafset.results import Notice

UNFAMILIAR = Notice(
    "unfamiliar",
    "This is unlike the training leaves: it may be another species, or no leaf. "
    "The level does not apply.",
)
LEAVES_DISAGREE = Notice(
    "leaves_disagree", "The leaves point to different species. Check that they are of one plant."
)
POSTERIOR_ONLY = Notice(
    "not_calibrated",
    "The paper recipe takes its posterior at its word: the level was not checked on "
    "held-out plants.",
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


def too_few_plants(calibration: Calibration, leaves: int, level: float) -> Notice:
    highest = calibration.highest_level_with(leaves)
    which = "" if leaves == 1 else " with this many leaves"
    reach = f"levels up to {highest:g}" if highest else "no level"
    return Notice(
        "too_few_plants",
        f"The {calibration.plants_with(leaves)} held-out plants{which} support {reach}, "
        f"so {level:g} is not calibrated.",
    )


def repeated_leaves(count: int) -> Notice:
    return Notice("repeated_leaf", f"{_images(count)} repeated another and did not count again.")


def unfamiliar_leaves(count: int) -> Notice:
    return Notice(
        "unfamiliar_leaf", f"{_images(count)} looked unlike the training leaves and did not count."
    )


def _images(count: int) -> str:
    return "1 image" if count == 1 else f"{count} images"
