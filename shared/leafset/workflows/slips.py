"""Labels that would become species by mistake: common names, and slips of the pen."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from leafset.datasets.collection import Leaf
from leafset.names.genera import family_of
from leafset.names.parsing import looks_scientific, parse_name
from leafset.names.resolver import Resolver
from leafset.names.species import Species
from leafset.results.result import Notice
from leafset.wording import counted, listed
from leafset.workflows.labels import Naming

UNCONFIRMED = "unconfirmed_names"

_WORDS = re.compile("[A-Za-zÀ-ž -]+")


def with_scientific_names(leaves: Sequence[Leaf], naming: Naming) -> list[Leaf]:
    """A label that other rows give as their species' common name means that species."""
    names = _names(leaves, naming)
    given = {
        Species(names[leaf.species], common_name=common)
        for leaf in leaves
        if (common := leaf.field("common_name")) and _is_scientific(names[leaf.species])
    }
    resolver = Resolver(given)
    meant = {
        label: resolver.resolve(name).species
        for label, name in names.items()
        if not _is_scientific(name) and naming.resolver.resolve(name).is_new
    }
    return [replace(x, species=name) if (name := meant.get(x.species)) else x for x in leaves]


def without_slips(
    leaves: Sequence[Leaf], naming: Naming, confirmed: Collection[str], notices: list[Notice]
) -> list[Leaf]:
    """New names are what training is for, so only those that look mistaken must be confirmed."""
    confirmed = [confirmed] if isinstance(confirmed, str) else confirmed
    names = _names(leaves, naming)
    images = Counter(names[leaf.species] for leaf in leaves)
    new = {name for name in images if naming.resolver.resolve(name).is_new}
    new -= {naming.name(name).canonical for name in confirmed}
    meant = _misspelt(new, {**images, **dict.fromkeys(naming.families, len(leaves))})
    slips = {name: f"{name} (for {other}?)" for name, other in meant.items()}
    if 2 * sum(images[name] for name in images if _is_scientific(name)) > len(leaves):
        slips |= {name: f"{name} (no known genus)" for name in filter(_is_everyday, new)}
    if "all" in confirmed or not slips:
        return list(leaves)
    message = (
        f"skipped {counted(sum(images[name] for name in slips), 'image')} whose name looks "
        f"mistaken: {listed(sorted(slips.values()))}. Correct the labels, or give "
        "--confirmed-names NAME for each that is meant"
    )
    notices.append(Notice(UNCONFIRMED, message))
    return [leaf for leaf in leaves if names[leaf.species] not in slips]


def _names(leaves: Sequence[Leaf], naming: Naming) -> dict[str | None, str]:
    """By label, with one spelling for the labels that will be one class."""
    spellings: dict[str, str] = {}
    names = {label: naming.name(label or "") for label in dict.fromkeys(x.species for x in leaves)}
    return {label: spellings.setdefault(x.key, x.canonical) for label, x in names.items()}


def _is_scientific(name: str) -> bool:
    parsed = parse_name(name)
    return looks_scientific(parsed) and family_of(parsed.genus) is not None


def _is_everyday(name: str) -> bool:
    """The table lacks some genera, so two words that may be Latin are let through."""
    parsed = parse_name(name)
    may_be_latin = family_of(parsed.genus) or (" " in name and looks_scientific(parsed))
    return bool(_WORDS.fullmatch(name)) and not may_be_latin


def _misspelt(new: Collection[str], images: Mapping[str, int]) -> dict[str, str]:
    """Those that are one letter from a species with as many images. Real species seldom are."""
    by_remnant = defaultdict(list)
    for name in filter(_is_scientific, images):
        for remnant in _remnants(name):
            by_remnant[remnant].append(name)
    return {
        name: other
        for name in new
        for remnant in sorted(_remnants(name))
        for other in by_remnant.get(remnant, ())
        if images[other] >= images[name] and _differ_by_mistake(name, other)
    }


def _remnants(name: str) -> set[str]:
    """Two binomials share one if a letter was added, dropped, changed or moved."""
    if not re.fullmatch(r"[A-Z][a-z]+ [a-z-]{4,}", name):
        return set()
    return {name, *(name[:at] + name[at + 1 :] for at in range(len(name)))}


def _differ_by_mistake(name: str, other: str) -> bool:
    return name.replace("micro", "macro") != other.replace("micro", "macro")
