"""The warnings that a model attaches to a result."""

from collections.abc import Iterable, Sequence

from leafset.calibration.table import Calibration
from leafset.results.result import Notice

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
UNSEEN_ORGAN = "unseen_organ"

_PHOTO_WORDING = {
    "training leaves": "training photos",
    "or no leaf": "or no plant",
    "The leaves point": "The photos point",
    "this many leaves": "this many photos",
    "the leaves that the model": "the photos that the model",
}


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


def too_few_plants(calibration: Calibration, leaves: int, level: float) -> Notice:
    highest = calibration.highest_level_with(leaves)
    which = "" if leaves == 1 else " with this many leaves"
    if not (plants := calibration.plants_with(leaves)):
        return Notice(
            "too_few_plants", f"No plant{which} was held out, so {level:g} is not calibrated."
        )
    reach = f"levels up to {highest:g}" if highest else "no level"
    return Notice(
        "too_few_plants",
        f"The {plants} held-out plants{which} support {reach}, so {level:g} is not calibrated.",
    )


def repeated_leaves(count: int) -> Notice:
    return Notice("repeated_leaf", f"{_images(count)} repeated another and did not count again.")


def unfamiliar_leaves(count: int) -> Notice:
    return Notice(
        "unfamiliar_leaf", f"{_images(count)} looked unlike the training leaves and did not count."
    )


def crowded_images(count: int) -> Notice:
    return Notice(
        "crowded_image",
        f"{_images(count)} showed leaves that overlap, or a whole plant, and did not count.",
    )


def unseen_organs(organs: Sequence[str]) -> Notice:
    return Notice(
        UNSEEN_ORGAN,
        f"{_images(len(organs))} did not count, as the model was not trained on this kind: "
        f"{_kinds(organs)}.",
    )


def about_photos(notice: Notice) -> Notice:
    """For a model that knows more than leaves."""
    message = notice.message
    for about_leaves, about_any in _PHOTO_WORDING.items():
        message = message.replace(about_leaves, about_any)
    return Notice(notice.code, message)


def _kinds(organs: Iterable[str]) -> str:
    return ", ".join(sorted(set(organs)))


def _images(count: int) -> str:
    return "1 image" if count == 1 else f"{count} images"
