"""The releases on record, and what counts as the same answer."""

import json
import math
import re
from pathlib import Path

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/service.json"))

# Processors round the encoder's 8-bit arithmetic differently, which can also swap a near tie.
_RECOMPUTED_TOLERANCE = 0.05
# "Another species" now needs more probability to enter a set, at the same level.
_FREE_WHEN_RECOMPUTED = {
    *("updated_at", "outline", "top_species", "top1"),
    *("in_set", "other_species_in_set", "other_species_rate", "open_coverage"),
}
# What one leaf of several says by itself is never stored.
_OF_ONE_LEAF = re.compile(r"\.leaves\[\d+\]\.result\.other_species\.in_set$")
_NUMBERS_IN_CSV = {"top_probability", "set_probability", "name_probability", "probabilities"}
_FILLED_IN = {"family", "top_family", "common_taxon", "common_taxon_rank"}
"""What follows from a family, which a later release may know."""


def kept(release, name):
    return json.loads((release / f"{name}.json").read_text("utf-8"))


def differences(then, now, *, recomputed=False, free=(), at=""):
    """Where `now` no longer says what `then` said. It may say more.

    `recomputed` is for answers whose features were extracted again. Keys in `free` may differ.
    """
    key = at.rpartition(".")[2]
    rules = {"recomputed": recomputed, "free": free}
    if key in free or (recomputed and key in _FREE_WHEN_RECOMPUTED):
        return []
    if _OF_ONE_LEAF.search(at) or (recomputed and at.endswith(".review.other_species")):
        return []
    if recomputed and key == "reasons":
        then, now = ([name for name in each if name != "other_species"] for each in (then, now))
    if recomputed and key == "confidence_set":
        then, now = _by_name(then), _by_name(now)
    if isinstance(then, dict) and isinstance(now, dict):
        return [f"{at}.{name} is gone" for name in then if name not in now] + [
            difference
            for name in then
            if name in now
            for difference in differences(then[name], now[name], at=f"{at}.{name}", **rules)
        ]
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [
            difference
            for index, pair in enumerate(zip(then, now, strict=True))
            for difference in differences(*pair, at=f"{at}[{index}]", **rules)
        ]
    if key in _NUMBERS_IN_CSV and isinstance(then, str) and then and now:
        return differences(_numbers(then), _numbers(now), at=at, **rules)
    return [] if _agree(key, then, now, recomputed) else [f"{at} was {then!r}, and is {now!r}"]


def _agree(key, then, now, recomputed):
    if isinstance(then, float) and isinstance(now, int | float):
        tolerance = _RECOMPUTED_TOLERANCE if recomputed else 1e-9
        return math.isclose(then, now, rel_tol=1e-3, abs_tol=tolerance)
    if key in _FILLED_IN and not then:
        return True
    if key == "needs_review":
        # A later release may find more reasons. This is a flag, a count, or "false" or "true".
        return type(now) is type(then) and now >= then
    if key in ("message", "error_message", "warnings") and isinstance(then, str):
        # Codes are stable, and wording is not.
        return bool(then) == bool(now)
    return then == now


def _numbers(cell):
    return [float(number) for number in cell.split("|")]


def _by_name(candidates):
    if isinstance(candidates, str):
        return sorted(candidates.split(" | "))
    return candidates and sorted(candidates, key=lambda candidate: candidate["species"])
