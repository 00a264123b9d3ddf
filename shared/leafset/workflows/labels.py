"""From a collection's labels to the classes that a model learns."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from leafset.datasets.collection import Collection, Leaf
from leafset.datasets.credits import source_of
from leafset.datasets.manifests.headers import headers_of
from leafset.errors import DatasetError
from leafset.files.entries import Readable
from leafset.model.sources import Source
from leafset.names.as_typed import split_doubt
from leafset.names.genera import family_of, standard_family
from leafset.names.parsing import Name, Synonyms, parse_name, species_of
from leafset.names.resolver import Resolver
from leafset.names.species import Species
from leafset.observations.observation import Observation, Organ, stated
from leafset.results.result import Notice
from leafset.tables.columns import header_key
from leafset.wording import counted, listed

_ABOVE_GENUS = {
    *("kingdom", "phylum", "subphylum", "division", "class", "subclass", "superorder", "order"),
    *("suborder", "family", "subfamily", "tribe", "subtribe"),
}


@dataclass(frozen=True)
class Specimen:
    """A leaf with its class. `plant` is unique across species and inputs, or None."""

    leaf: Leaf
    species: str
    plant: str | None

    @property
    def observation(self) -> Observation:
        return self.leaf.observation

    @property
    def organ(self) -> Organ | None:
        return self.leaf.organ


def labelled_leaves(collection: Collection, notices: list[Notice]) -> list[Leaf]:
    leaves = [leaf for leaf in collection.leaves if leaf.species]
    if not leaves:
        raise DatasetError(
            "no_labels",
            "no image has a species; give a manifest with a species column "
            "(or --column species=HEADER), or a folder per species",
        )
    if bare := [leaf.path for leaf in collection.leaves if not leaf.species]:
        message = f"skipped {counted(len(bare), 'image')} with no species: {listed(bare)}"
        notices.append(Notice("unlabelled", message))
    if not (sure := _surely_named(leaves, notices)):
        raise DatasetError("no_labels", f"no image has a sure name: {notices[-1].message}")
    return sure


@dataclass(frozen=True)
class Naming:
    """How labels become classes. `known` are the classes of the model that is being extended."""

    synonyms: Synonyms = field(default_factory=Synonyms)
    to_species: bool = False
    known: Sequence[Species] = ()

    def name(self, label: str) -> Name:
        name = self.resolver.accepted(label)
        if self.to_species and (species := species_of(name)) != name:
            return self.synonyms.accepted(species.canonical)
        return name

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(self.known, self.synonyms)

    @cached_property
    def renamed(self) -> dict[str, str]:
        """The known classes that the synonyms or the rank put under another name."""
        names = {each.name: self.name(each.name) for each in self.known}
        kept = {
            old: name
            for old, name in names.items()
            if name.qualifier or name.key == parse_name(old).key
        }
        spellings = {name.key: old for old, name in kept.items() if not name.qualifier}
        return {
            old: spellings.setdefault(name.key, name.canonical)
            for old, name in names.items()
            if old not in kept
        }

    @cached_property
    def families(self) -> dict[str, str]:
        """Of the known classes, under their new names."""
        return {self.renamed.get(each.name, each.name): each.family or "" for each in self.known}


def classify(
    leaves: Sequence[Leaf],
    naming: Naming,
    notices: list[Notice],
    *,
    keep_genera: bool,
    advice: str = "",
) -> list[Specimen]:
    """Spellings of one name become one class, under the known or else the commonest of them.

    `advice` ends the notice of skipped genera, where the user has a way to keep them.
    """
    names = [naming.name(leaf.species or "") for leaf in leaves]
    # A hybrid that is written with a plain x gets its name back that way.
    plain = {name.key for name, leaf in zip(names, leaves, strict=True) if _has_plain_x(leaf)}
    classes = {
        name.key: known for known in naming.families if not (name := parse_name(known)).qualifier
    }
    for name, _ in Counter(names).most_common():
        spelling = name.canonical.replace("×", "x") if name.key in plain else name.canonical
        classes.setdefault(name.key, spelling)
    inputs: dict[Readable, int] = {}
    specimens = []
    for leaf, name in zip(leaves, names, strict=True):
        # Each input has its own ids.
        number, species = inputs.setdefault(leaf.files, len(inputs) + 1), classes[name.key]
        plant = (
            f"{species}/{leaf.plant_id}" if number == 1 else f"{number}:{species}/{leaf.plant_id}"
        )
        specimens.append(Specimen(leaf, species, plant if leaf.plant_id else None))
    notices += (
        _likely_slips(specimens, naming) + _merged_labels(specimens) + _shared_plant_ids(specimens)
    )
    if keep_genera:
        return specimens
    return _without_higher_taxa(specimens, naming.families, notices, advice)


def unread_cultivars(leaves: Sequence[Leaf]) -> list[Notice]:
    """A warning if a column names cultivars, which would be learned as their species unsaid."""
    columns: dict[Readable, list[int]] = {}
    for leaf in leaves:
        row, layout = leaf.manifest_row, leaf.manifest_row.layout
        if leaf.files not in columns:
            keys = () if "cultivar" in layout.fields else headers_of("cultivar")
            columns[leaf.files] = [
                at for at, x in enumerate(layout.header) if header_key(x) in keys
            ]
        for at in columns[leaf.files]:
            if stated(row.cell(at)) and _name(leaf).rank != "cultivar":
                message = (
                    "cultivars are learned as their species; give --rank species if that is meant, "
                    f"or --column cultivar={layout.header[at]} to make each a class"
                )
                return [Notice("cultivars_merged", message)]
    return []


def sources_of(specimens: Iterable[Specimen]) -> Iterable[Source]:
    return filter(None, (source_of(specimen.leaf) for specimen in specimens))


def describe_species(specimens: Sequence[Specimen]) -> dict[str, Species]:
    """Each class with the commonest value of each of its manifest fields."""
    leaves: dict[str, list[Leaf]] = {}
    for specimen in specimens:
        leaves.setdefault(specimen.species, []).append(specimen.leaf)
    return {name: _describe(name, leaves[name]) for name in leaves}


def _describe(name: str, leaves: list[Leaf]) -> Species:
    # A synonym's authors and ids are not those of the accepted name.
    namesakes = [leaf for leaf in leaves if _name(leaf).key == parse_name(name).key]
    # Nor is a variety's common name that of its species.
    is_species = parse_name(name).rank == "species"
    peers = [leaf for leaf in leaves if not is_species or species_of(_name(leaf)) == _name(leaf)]
    return Species(
        name=name,
        family=_commonest([leaf.field("family") for leaf in leaves]),
        common_name=_commonest([leaf.field("common_name") for leaf in peers]),
        authorship=_commonest([x.field("authorship") or _name(x).authorship for x in namesakes]),
        taxon_id=_commonest([leaf.field("taxon_id") for leaf in namesakes]),
        gbif_id=_commonest([leaf.field("gbif_id") for leaf in namesakes]),
    )


def _name(leaf: Leaf) -> Name:
    return parse_name(leaf.species or "")


def _commonest(values: list[str | None]) -> str | None:
    return next((value for value, _ in Counter(values).most_common() if value), None)


def _has_plain_x(leaf: Leaf) -> bool:
    return "x" in (leaf.species or "").lower().replace("_", " ").split()


def _surely_named(leaves: Sequence[Leaf], notices: list[Notice]) -> list[Leaf]:
    """A name that its own author doubted should neither teach a model nor judge it."""
    sure: list[Leaf] = []
    skipped: Counter[str] = Counter()
    for leaf in leaves:
        name, (_, doubt) = _name(leaf), split_doubt(leaf.field("qualifier") or "")
        if name.placeholder or name.qualifier or doubt:
            skipped[f"{leaf.species} ({doubt})" if doubt else leaf.species or ""] += 1
        else:
            sure.append(leaf)
    if skipped:
        message = f"skipped {counted(skipped.total(), 'image')} with a doubtful name or none: "
        notices.append(Notice("doubtful_names", message + listed(sorted(skipped))))
    return sure


def _without_higher_taxa(
    specimens: list[Specimen], known: Mapping[str, str], notices: list[Notice], advice: str
) -> list[Specimen]:
    """A genus or a higher taxon is a class only if it is `known`, or nothing lies under it."""
    families = {s.species: "" for s in specimens} | dict(known)
    families |= {s.species: family for s in specimens if (family := s.leaf.field("family"))}
    names = {species: parse_name(species) for species in families}
    higher: set[str] = set()
    for species, name in names.items():
        above = (name.genus, standard_family(families[species]), family_of(name.genus) or "")
        higher.update({*above} - {name.canonical})
    broad = {species for species, name in names.items() if name.rank in _ABOVE_GENUS}
    if lower := names.keys() - broad:
        # Only a family column can show that a family has none of the data's species.
        all_placed = all(families[species] for species in lower)
        higher |= {each for each in broad if not (all_placed and names[each].rank == "family")}
    higher -= known.keys()
    skipped = Counter(specimen.species for specimen in specimens if specimen.species in higher)
    if skipped:
        message = (
            f"skipped {counted(skipped.total(), 'image')} named only as {listed(sorted(skipped))}, "
            f"as the data may have species under that name{advice}"
        )
        notices.append(Notice("above_species", message))
    return [specimen for specimen in specimens if specimen.species not in higher]


def _likely_slips(specimens: list[Specimen], naming: Naming) -> list[Notice]:
    resolver = naming.resolver
    slips = [
        f"{name} (for {meant}?)"
        for name in sorted({specimen.species for specimen in specimens})
        if (meant := resolver.resembling(resolver.resolve(name)))
    ]
    message = f"new names that are spelt almost as the base's species: {listed(slips)}"
    return [Notice("likely_slips", message)] if slips else []


def _merged_labels(specimens: list[Specimen]) -> list[Notice]:
    spellings: dict[str, set[str]] = {}
    for specimen in specimens:
        spellings.setdefault(specimen.species, set()).add(specimen.leaf.species or "")
    merged = [" = ".join(sorted(labels)) for labels in spellings.values() if len(labels) > 1]
    return [Notice("labels_merged", f"read as one name: {listed(merged)}")] if merged else []


def _shared_plant_ids(specimens: list[Specimen]) -> list[Notice]:
    plants = {(s.leaf.files, s.leaf.plant_id, s.species) for s in specimens if s.leaf.plant_id}
    counts = Counter((files, plant_id) for files, plant_id, _ in plants)
    shared = sorted({plant_id for (_, plant_id), count in counts.items() if count > 1})
    message = f"plant ids under several species count as a plant of each: {listed(shared)}"
    return [Notice("conflicting_labels", message)] if shared else []
