"""What each row of a list says of a name, kept by column, as the world's flora has millions."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable

from leafset.datasets.lists.statuses import SYNONYMS, Standing
from leafset.errors import DatasetError
from leafset.names.checklist import LeftOut
from leafset.names.parsing import Name
from leafset.wording import counted

_REASONS = {
    "absent": "that the list says are absent",
    "misapplied": "that were misapplied, and belong to other plants",
    "ambiguous": "that stand for several taxa, or may be another plant's name",
    "unplaced": "that lead to no accepted name",
    "not_plants": "of animals and microbes",
}
_EXAMPLES = 3
_LONGEST_EXAMPLE = 80
_MOST_COMMON_NAME_LETTERS = 20_000


class Tally:
    """The names that are left out."""

    def __init__(self) -> None:
        self._counts = Counter[str]()
        self._examples: dict[str, list[str]] = defaultdict(list)

    def add(self, reason: str, name: str) -> None:
        self._counts[reason] += 1
        if self._counts[reason] <= _EXAMPLES:
            self._examples[reason].append(name.strip()[:_LONGEST_EXAMPLE])

    def left_out(self) -> tuple[LeftOut, ...]:
        return tuple(self._entry(reason) for reason in _REASONS if self._counts[reason])

    def _entry(self, reason: str) -> LeftOut:
        count, examples = self._counts[reason], "; ".join(dict.fromkeys(self._examples[reason]))
        lead = ", such as" if count > _EXAMPLES else ":"
        message = f"left out names {_REASONS[reason]} ({counted(count, 'row')}){lead} {examples}"
        return LeftOut(reason, count, message)


class Usages:
    """A usage is known by its place in the columns."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.tally = Tally()
        self.rows = array("L")
        self.names: list[str] = []
        self.standings = bytearray()
        self.ids: list[str | None] = []
        self.authors: list[str | None] = []
        self.families: list[str | None] = []
        self.targets: list[str | int | None] = []
        """A synonym's accepted name, by its id or by its usage."""
        self.presence = bytearray()
        self.by_name: dict[str, int] = {}
        """The first usage of each name."""
        self.namesakes: dict[int, list[int]] = {}
        """Where there are more, all of them, under the first."""
        self.by_id: dict[str, int] = {}
        self.shared_ids: list[tuple[int, int]] = []
        self.misapplied_genera: set[str] = set()
        self.misapplied_ids: set[str | None] = set()
        self.needs_unique_ids = True
        self.has_statuses = False
        self.languages: set[str] = set()
        self.shows_common_names = False
        """Whether it has a column of those that are shown where no language is asked for."""
        self._common_names: list[str] = []

    def __len__(self) -> int:
        return len(self.names)

    def add(
        self,
        row: int,
        name: Name,
        standing: Standing,
        taxon_id: str | None = None,
        authors: str | None = None,
        family: str | None = None,
        target: str | int | None = None,
    ) -> int:
        at = len(self.names)
        self.rows.append(row)
        self.names.append(name.canonical)
        self.standings.append(standing)
        self.ids.append(taxon_id)
        self.authors.append(authors)
        self.families.append(family)
        self.targets.append(target)
        self.presence.append(0)
        self._common_names.append("")
        if (first := self.by_name.setdefault(_key(name), at)) != at:
            self.namesakes.setdefault(first, [first]).append(at)
        if taxon_id and (first := self.by_id.setdefault(taxon_id, at)) != at:
            self.shared_ids.append((first, at))
            if self.standings[first] in SYNONYMS and standing not in SYNONYMS:
                self.by_id[taxon_id] = at
        return at

    def leave_misapplied(self, written: str, taxon_id: str | None = None) -> None:
        self.tally.add("misapplied", written)
        self.misapplied_ids.add(taxon_id)
        self.misapplied_genera.add(Name(written.strip()).genus)

    def nothing_left(self, lack: str) -> DatasetError:
        reasons = "; ".join(each.message for each in self.tally.left_out())
        problem = f"has no names that can be used: {reasons}" if reasons else lack
        return DatasetError("invalid_manifest", f"{self.file} {problem}")

    def full(self, at: int) -> str:
        return f"{self.names[at]} {self.authors[at] or ''}"

    def find(self, name: Name) -> int | None:
        return self.by_name.get(_key(name))

    def add_common_name(self, at: int, language: str, text: str, *, first: bool = False) -> None:
        """`language` is empty where the list does not state it."""
        if len(earlier := self._common_names[at]) < _MOST_COMMON_NAME_LETTERS:
            self.languages.add(language)
            line = f"{text}\t{language}" if language else text
            lines = (line, earlier) if first else (earlier, line)
            self._common_names[at] = "\n".join(lines) if earlier else line

    def common_names(self, usages: Iterable[int]) -> list[tuple[str, str]]:
        """Pairs of a language and a text, which may hold several names."""
        lines = (line for at in usages for line in self._common_names[at].splitlines())
        return [(language, text) for text, _, language in (x.partition("\t") for x in lines)]


def _key(name: Name) -> str:
    """Most names can be their own keys, which saves a string for each."""
    key = name.key.capitalize()
    return name.canonical if key == name.canonical else key
