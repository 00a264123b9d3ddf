"""From a list of names to the classes that a model is to have."""

from collections.abc import Iterable
from dataclasses import replace

from leafset.errors import DatasetError
from leafset.model.model import Model
from leafset.names.checklist import LEFT_OUT, MOST_NAMES, Checklist, too_many_names
from leafset.names.genera import family_of, standard_family
from leafset.names.parsing import parse_name
from leafset.names.species import Species
from leafset.results.result import Notice
from leafset.training.names import unrecognised_names
from leafset.wording import counted, listed
from leafset.workflows.labels import Naming

_NAMED = 500


def listed_species(
    checklist: Checklist,
    naming: Naming,
    notices: list[Notice],
    labels: Iterable[str] = (),
    *,
    keep_genera: bool = False,
) -> list[Species]:
    """Each accepted name once, and as the base or the photos' `labels` have it, if by a synonym."""
    names = checklist.accepted_names
    if len(names) > MOST_NAMES:
        raise DatasetError("too_many_names", too_many_names(len(names)))
    notices += (Notice(LEFT_OUT, each.message) for each in checklist.left_out)
    details = {parse_name(each.name).key: each for each in reversed(checklist.details)}
    known = {parse_name(name).key: name for name in naming.families}
    species: dict[str, Species] = {}
    in_use = known.keys() | {naming.name(label).key for label in labels}
    older = {new: old for old, new in checklist.synonyms.items() if naming.name(old).key in in_use}
    for written in names:
        name, given = naming.name(written), details.get(parse_name(written).key, Species(written))
        if name.key not in in_use and written in older:
            name = naming.name(older[written])
        species.setdefault(name.key, replace(given, name=known.get(name.key, name.canonical)))
    higher = {
        taxon
        for each in species.values()
        for taxon in (each.genus, each.family or family_of(each.genus))
        if taxon and taxon != each.name
    }
    higher = set() if keep_genera else set(map(standard_family, higher))
    if skipped := [x.name for x in species.values() if standard_family(x.name) in higher]:
        message = f"skipped {listed(skipped)}, as the list has species under that name"
        notices.append(Notice("above_species", message))
    return [each for each in species.values() if each.name not in skipped]


def on_unrecognised(model: Model) -> list[Notice]:
    names = unrecognised_names(model)
    message = (
        f"the encoder seems not to know {counted(len(names), 'name')}: {listed(names, _NAMED)}. "
        "Check the spelling, and give such species a common name or, better, a few photos"
    )
    return [Notice("names_not_known", message)] if names else []
