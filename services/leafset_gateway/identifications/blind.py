"""An identification that waits for the blind audit, without all that tells what it may be."""

from leafset_gateway.identifications.views import IdentificationSummary

AUDIT_PREFIX = "/v1/audit"

_TELLING_FIELDS = (
    *("result", "error", "label", "name_check", "determination", "previous_determination"),
    *("external_id", "metadata", "columns", "group", "group_rank", "label_rank"),
)


def hide_answer(plant: IdentificationSummary) -> IdentificationSummary:
    leaves = [
        leaf.model_copy(update={"filename": "", "error": None, **blind_urls(plant.id, leaf.id)})
        for leaf in plant.leaves
    ]
    blank = {"needs_review": False, "reasons": [], "label_agrees": False, "leaves": leaves}
    return plant.model_copy(update=dict.fromkeys(_TELLING_FIELDS) | blank)


def blind_urls(plant_id: str, leaf_id: str) -> dict[str, str]:
    leaf = f"{AUDIT_PREFIX}/plants/{plant_id}/leaves/{leaf_id}"
    return {"image_url": f"{leaf}/image", "thumbnail_url": f"{leaf}/thumbnail"}
