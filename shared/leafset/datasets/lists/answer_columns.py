"""Which column of a sheet holds the answers, where another may hold the plants' old labels."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from leafset.datasets.lists.sheets import list_layout, values
from leafset.datasets.manifests.columns import Layout
from leafset.datasets.manifests.rows import ManifestRow
from leafset.names.parsing import looks_scientific
from leafset.names.resolver import Resolver
from leafset.observations.observation import stated
from leafset.tables.columns import Header, header_key

_NAME = r"(det(ermination)?|identification|(scientific|latin)?name|species|taxon)"
# Beside `species`, such a header says that the other is the old label. The best come first.
_ANSWERS = (
    rf"(new|correct|corrected|revised|updated|final|verified|confirmed){_NAME}|redet(ermination)?",
    r"determined(species|name|as)",
    r"determination",
)
_OLD = re.compile(r"old|previous|prior|former|original|verbatim|label")
_OF_NAMES = re.compile(r"d[eé]t|ident|name|nom|species|tax|correct|revis|new|bestimm|id$")
_SAMPLED = 50


@dataclass(frozen=True)
class AnswerColumn:
    positions: tuple[int, ...]
    """Several where the genus and the epithet stand apart."""
    layout: Layout | None = None
    """Reads them as a manifest would. None for a column that is read alone."""
    old_labels: tuple[int, ...] = ()

    def read(self, cells: Sequence[str]) -> str | None:
        if self.layout:
            return stated(ManifestRow(None, tuple(cells), self.layout).label)
        return values(cells, {"name": self.positions[0]}).get("name")


def answer_column(header: Sequence[str], chosen: int | None = None) -> AnswerColumn | None:
    """The `chosen` one, or one whose header says so, or else the sheet's names."""
    layout, keys = list_layout(header), Header(header).positions
    said = (at for answer in _ANSWERS for key, at in keys.items() if re.fullmatch(answer, key))
    at = next(said, None) if chosen is None else chosen
    if layout is None:
        return None if at is None else AnswerColumn((at,))
    parts = [layout.fields[each] for each in ("genus", "epithet") if each in layout.fields]
    if at is None:
        return AnswerColumn(tuple(sorted({*layout.names[:1], *parts})), layout)
    others = tuple(each for each in (*layout.names, *parts) if each != at)
    if at not in (*layout.names, *parts):
        return AnswerColumn((at,), old_labels=others)
    alone = ["" if each in layout.names and each != at else x for each, x in enumerate(header)]
    return AnswerColumn((at,), list_layout(alone))


class Rivals:
    """Watches the other columns for names that differ from the answers, whatever their headers."""

    def __init__(self, header: Sequence[str], taken: Collection[int], resolver: Resolver) -> None:
        layout = list_layout(header)
        fields = {at for name, at in layout.fields.items() if name != "species"} if layout else ()
        self._keys = {
            at: key
            for at, key in enumerate(map(header_key, header))
            if key and at not in taken and at not in fields and not _OLD.match(key)
        }
        self._resolver = resolver
        self._differing: dict[int, list[tuple[str, str]]] = defaultdict(list)
        self._genera: set[str] = set()

    def see(self, cells: Sequence[str], answer: str | None) -> None:
        self._genera.add((answer or "").partition(" ")[0].capitalize())
        for at, cell in enumerate(cells):
            is_wanted = at in self._keys and len(self._differing[at]) < _SAMPLED
            if is_wanted and " " in cell and cell != answer:
                self._differing[at].append((cell, answer or ""))

    def found(self) -> list[int]:
        return [at for at, pairs in sorted(self._differing.items()) if self._is_rival(at, pairs)]

    def _is_rival(self, at: int, pairs: Sequence[tuple[str, str]]) -> bool:
        resolve = self._resolver.resolve
        names = [(cell, answer) for cell, answer in pairs if self._is_name(at, cell)]
        differs = any(resolve(cell).name.key != resolve(answer).name.key for cell, answer in names)
        return differs and 2 * len(names) >= len(pairs)

    def _is_name(self, at: int, cell: str) -> bool:
        """A remark such as "Dry leaves" reads as Latin too, so more must speak for it."""
        meaning = self._resolver.resolve(cell)
        if not meaning.name.rank or not looks_scientific(meaning.name):
            return False
        genus = meaning.name.genus
        is_familiar = genus in self._genera or self._resolver.resolve(genus).classes
        # A capital tells "Maria Rossi" from a species.
        is_announced = _OF_NAMES.search(self._keys[at]) and cell.partition(" ")[2][:1].islower()
        return bool(is_familiar or is_announced or not meaning.is_new)
