"""Model files of formats 1 to 3, described as format 4 would describe them.

They kept their arrays under fixed names, and their cues and signs by position. The names here are
those of the time, and do not follow the live code.
"""

import json
from typing import Any

import numpy as np

from leafset.features.spec import ExtractorSpec
from leafset.scoring.hierarchy import Hierarchy
from leafset.serialising import Json, Tensors, from_json, stored

_CUES = ("network", "own_score", "likeness", "unseen", "network_if_unseen", "contrast")
_SIGNS = (
    *("distance", "own_nodes", "sibling_nodes", "other_nodes", "spread", "reach"),
    *("likeness", "unseen", "contrast", "entropy", "constant"),
)
_BY_FRAMING = (
    *("blend", "familiar_above", "embedding.centres"),
    *("second.blend", "second.embedding.centres"),
)
_LEAF_GROUPS = (1, 2, 3, 5)
_COLUMNS = (
    *("weights", "promised", "species", "ranked", "tree", "first", "novelties", "offsets"),
    *("photo_shares", "rivals", "rival_log_probabilities"),
)
_LEAF_NOTE = [
    *(("label", "<i4"), ("plant", "<i4"), ("framing", "u1"), ("marked", "?"), ("crowded", "?")),
    *(("organ", "i1"), ("traced", "?"), ("cell", "<i4"), ("month", "u1"), ("image_key", "<u8")),
    *(("plant_key", "<u4"), ("observer_key", "<u4")),
]


def upgraded(manifest: Json, tensors: Tensors) -> Json:
    """The manifest of format 4. The arrays that it names and the file lacks join `tensors`."""
    # Formats 1 and 2 have no extras, and were meant for leaves.
    extras = json.loads(tensors["extras"].tobytes()) if "extras" in tensors else {}
    spec, names = from_json(ExtractorSpec, manifest["extractor"]), manifest["species"]
    by_paper, encoded = spec.recipe == "paper", spec.encoder_dimensions
    for name in tensors.keys() & _BY_FRAMING:
        # Their extractors find no pressed plants, so any row serves for that framing.
        tensors[name] = tensors[name][[0, 1, 2, 2]]
    held_out = "plants" if manifest["calibrated_by_plant"] else "images"
    blend = np.ones((4, 1)) if by_paper else tensors["blend"]
    scorer: Json = {
        "classifier": _classifier(tensors, "", encoded),
        "blend": {"weights": _by_name(tensors, ["likelihood"] if by_paper else _CUES, blend)},
        "familiar_above": "familiar_above",
        "organs": {
            "seen": {"leaf": {"plants": 0}} if extras.get("organs") is None else extras["organs"],
            "untagged_photos": extras.get("untagged_photos", False),
            "means": _if_there(tensors, "organs.means"),
        },
        "leaf_correlation": manifest["leaf_correlation"],
        "threshold_offsets": tensors.get("strictness", np.zeros(2)).tolist(),
    }
    if spec.second_encoder:
        scorer["second_look"] = {
            "classifier": _classifier(tensors, "second.", (encoded or 0) + spec.second_dimensions),
            "blend": {
                "weights": _by_name(tensors, [*_CUES, "first_look"], tensors["second.blend"])
            },
            "sure_from": tensors["second.sure_from"].item(),
        }
    if "novelty.1" in tensors:
        scorer["detector"] = {
            "leaf_weights": _by_name(tensors, _SIGNS, tensors["novelty.1"]),
            "plant_weights": {
                size: own
                for size in _LEAF_GROUPS[1:]
                if (own := _if_there(tensors, f"novelty.{size}"))
            },
        }
    sizes = [size for size in _LEAF_GROUPS if f"surprises.ranked.{size}" in tensors]
    return {
        "spec": manifest["extractor"],
        "species": names,
        "scorer": scorer,
        "calibration": {
            "table": {size: _group(tensors, size) for size in sizes},
            "basis": "posterior" if by_paper else held_out,
            "untried": [*manifest["untried_framings"], 3],
            "marks_tried": manifest["marks_tried"],
            "crowds_tried": extras.get("crowds_tried", False),
            "untraced_species": extras.get("untraced_species", ()),
        },
        "description": manifest["description"],
        "credit": manifest["credit"],
        "pictures": _pictures(tensors, [species["name"] for species in names]),
        "picture_credits": extras.get("picture_credits", {}),
        "sources": extras.get("sources", ()),
        "places": _places(tensors, extras.get("place_and_date_weights"), len(names)),
        "sample": _sample(tensors, extras.get("settings")),
    }


def _classifier(tensors: Tensors, prefix: str, encoded: int | None) -> Json:
    def part(name: str, *fields: str) -> Json:
        named = {field: f"{prefix}{name}.{field}" for field in fields}
        return {field: own for field, own in named.items() if own in tensors}

    tree = part("hierarchy", "merges", "heights")
    parents = Hierarchy(tensors[tree["merges"]], tensors[tree["heights"]]).scored_parents
    return {
        "embedding": part("embedding", "centres", "axes")
        | {"encoder_dimensions": encoded, "guess": part("guess", "reduce", "expand") or None},
        "hierarchy": tree,
        "svms": part("scorer", "weights", "biases"),
        "network": part("network", "means", "deviations", "correlations")
        | {"parents": stored(parents, tensors)},
        "centroids": f"{prefix}centroids",
        "seen": f"{prefix}seen",
        "contrast": part("contrast", "stretch", "means") or None,
    }


def _group(tensors: Tensors, size: int) -> Json:
    if f"novelty.{size}" in tensors:
        known, unknown = (
            {name: tensors[own] for name in _COLUMNS if (own := f"{kind}.{size}.{name}") in tensors}
            for kind in ("known", "unknown")
        )
        # This one was no column, but the number of species.
        count = int(unknown.pop("species").item())
        return {
            "known": _rows(tensors, known),
            "unknown": _rows(tensors, unknown),
            "unknown_species": count,
        }
    # Each method's scores were sorted apart. In the order of their weights they pair up again.
    ranked, tree = (tensors[f"surprises.{method}.{size}"] for method in ("ranked", "tree"))
    ranked, tree = (each[:, np.argsort(each[1], kind="stable")] for each in (ranked, tree))
    return {"known": _rows(tensors, {"weights": ranked[1], "ranked": ranked[0], "tree": tree[0]})}


def _rows(tensors: Tensors, columns: Tensors) -> Json:
    """With blanks for what was not kept, on which no guarantee of that file rested."""
    count = len(columns["weights"])
    blanks = dict.fromkeys(_COLUMNS, np.zeros(count, np.float32)) | {
        "promised": columns["weights"],
        "species": np.full(count, -1),
        "rivals": np.zeros((count, 0), np.int16),
        "rival_log_probabilities": np.zeros((count, 0)),
    }
    return {name: stored(values, tensors) for name, values in (blanks | columns).items()}


def _places(tensors: Tensors, weights: list[float] | None, species_count: int) -> Json | None:
    if weights is None:
        return None
    sightings = {
        kind: _by_name(tensors, ("species", "bins", "plants"), tensors[f"places.{kind}"].T)
        | {"species_count": species_count}
        for kind in ("cells", "months")
    }
    return {**sightings, "place_weight": weights[0], "date_weight": weights[1]}


def _sample(tensors: Tensors, settings: int | None) -> Json | None:
    if "sample.notes" not in tensors:
        return None
    notes = stored(np.frombuffer(tensors["sample.notes"].tobytes(), _LEAF_NOTE), tensors)
    arrays = {name: f"sample.{name}" for name in ("grid", "codes", "fitted_on")}
    return {**arrays, "notes": notes, "settings": settings}


def _pictures(tensors: Tensors, names: list[str]) -> dict[str, list[str]]:
    pictures: dict[str, list[str]] = {}
    for index, name in enumerate(names):
        while (key := f"picture.{index}.{len(pictures.get(name, ()))}") in tensors:
            pictures.setdefault(name, []).append(key)
    return pictures


def _by_name(tensors: Tensors, names: Any, columns: Any) -> Json:
    """Formats 1 and 2 may lack the last cue."""
    return {name: stored(own, tensors) for name, own in zip(names, columns.T, strict=False)}


def _if_there(tensors: Tensors, name: str) -> str | None:
    return name if name in tensors else None
