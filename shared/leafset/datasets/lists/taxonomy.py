"""A taxonomy: accepted names with their ids and synonyms, from the tables that people keep."""

from dataclasses import dataclass

from leafset.datasets.lists.loose import check_names
from leafset.datasets.lists.name_rows import UsageReader
from leafset.datasets.lists.packages import Package, open_package
from leafset.datasets.lists.sheets import refusing_as
from leafset.datasets.lists.taxa import resolve
from leafset.files.limits import LIST_LIMITS, Limits
from leafset.names.checklist import LeftOut
from leafset.names.taxonomy import Taxon
from leafset.tables.table import Table, TableFile

_CODE = "invalid_taxonomy"
_MOST_MENDED_BY_HAND = 10_000


@dataclass(frozen=True)
class TaxonList:
    taxa: list[Taxon]
    """One for each accepted name."""
    left_out: tuple[LeftOut, ...] = ()


def taxonomy_in(file: TableFile, limits: Limits = LIST_LIMITS) -> TaxonList:
    """Raises DatasetError."""
    with refusing_as(_CODE), open_package(file, limits) as package:
        return _taxa(package, limits)


def taxa_from_table(table: Table, limits: Limits = LIST_LIMITS) -> TaxonList:
    """Raises DatasetError."""
    with refusing_as(_CODE):
        return _taxa(Package(table), limits)


def _taxa(package: Package, limits: Limits) -> TaxonList:
    reader = UsageReader(package, limits)
    check_names(package.names, reader.columns)
    usages = reader.read()
    # A slip in one's own table can be mended. Every published list has a few, and must be taken.
    is_own = not reader.columns.is_published and len(usages) <= _MOST_MENDED_BY_HAND
    taxa = [members.taxon for members in resolve(usages, strict=is_own)]
    if not taxa:
        raise usages.nothing_left("has a header but no names")
    return TaxonList(taxa, usages.tally.left_out())
