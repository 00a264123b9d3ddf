"""Adds ids, families, common names and pictures to a model's species."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import zip_longest

from leafset.datasets.collection import Leaf
from leafset.datasets.reader import FETCH_DETAILS
from leafset.fetching.details import Details, details_in
from leafset.files.archive import Archive
from leafset.files.folder import Folder
from leafset.model.file import with_id
from leafset.model.model import Model
from leafset.model.sources import Source
from leafset.names.common_names import merged
from leafset.names.genera import standard_family
from leafset.names.parsing import parse_name
from leafset.names.species import Species
from leafset.observations.licences import allows_picture
from leafset.workflows.pictures import PICTURES_PER_SPECIES

_CREDIT = "Species' details from the Catalogue of Life and others, through GBIF.org"


def fetched_details(leaves: Iterable[Leaf]) -> dict[str, Details]:
    """What `leafset fetch` left in the folders and zips that hold these leaves."""
    details: dict[str, Details] = {}
    for files in dict.fromkeys(leaf.files for leaf in leaves):
        if isinstance(files, Folder):
            details |= details_in(files)
        elif isinstance(files, Archive):
            for entry in files.entries:
                details |= details_in(files, entry) if entry.endswith(FETCH_DETAILS) else {}
    return details


def pictures_lacking(model: Model, species: str) -> int:
    """Only openly licensed ones count, so a model of its owner's scans gains photos too."""
    credits = filter(None, model.picture_credits.get(species, ()))
    return max(0, PICTURES_PER_SPECIES - sum(allows_picture(each.licence) for each in credits))


def enriched(model: Model, details: Mapping[str, Details]) -> Model:
    """It answers exactly as before, so the families that it gains are only shown."""
    if (described := with_details(model, details)) is model:
        return model
    pairs = zip(model.species, described.species, strict=True)
    placed = (new.name for old, new in pairs if new.family != old.family)
    unplaced = (*model.shown_families, *placed)
    return with_id(
        replace(described, shown_families=unplaced, is_enriched_starter=model.is_starter)
    )


def with_details(model: Model, details: Mapping[str, Details]) -> Model:
    """`details` are by the keys of names. They fill gaps, and overrule nothing."""
    spellings = {standard_family(each.family): each.family for each in model.species if each.family}
    species, pictures, credits = [], dict(model.pictures), dict(model.picture_credits)
    for own in model.species:
        if (found := details.get(parse_name(own.name).key)) is None:
            species.append(own)
            continue
        species.append(_described(own, found, spellings))
        shown: list[tuple[bytes, Source | None]] = list(
            zip_longest(pictures.get(own.name, ()), credits.get(own.name, ()))
        )
        new = [each for each in found.pictures if each not in shown]
        if new := new[: pictures_lacking(model, own.name)]:
            pictures[own.name], credits[own.name] = zip(*shown, *new, strict=True)
    if (tuple(species), pictures) == (model.species, model.pictures):
        return model
    credit = "; ".join(filter(None, [model.credit, _CREDIT * (_CREDIT not in model.credit)]))
    return with_id(
        replace(
            model, species=tuple(species), pictures=pictures, picture_credits=credits, credit=credit
        )
    )


def _described(own: Species, details: Details, spellings: Mapping[str, str]) -> Species:
    found = details.species
    family = found.family and spellings.get(standard_family(found.family), found.family)
    return replace(
        own,
        family=own.family or family,
        common_name=own.common_name or found.common_name,
        common_names=merged(own.common_names, found.common_names),
        gbif_id=details.numbered(own.gbif_id),
        col_id=found.col_id or own.col_id,
    )
