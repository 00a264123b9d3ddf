"""From a table's uses of names to its taxa: each synonym is followed to its accepted name."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from leafset.errors import DatasetError
from leafset.names.parsing import Name, parse_name
from leafset.names.taxonomy import Taxon

_HOMONYMS_COMPARED = 20


@dataclass(frozen=True)
class Usage:
    """What one row says of one name."""

    row: int
    written: str
    taxon_id: str | None = None
    is_synonym: bool = False
    accepted: str | None = None
    accepted_id: str | None = None
    is_implied: bool = False
    """It only stands as another name's accepted one, and so may be a synonym in its turn."""
    family: str | None = None
    common_name: str | None = None

    @cached_property
    def name(self) -> Name:
        return parse_name(self.written)


def resolve(file: str, usages: Sequence[Usage]) -> list[Taxon]:
    """Raises DatasetError where the table contradicts itself."""
    return _Resolver(file, usages).taxa()


class _Resolver:
    def __init__(self, file: str, usages: Sequence[Usage]) -> None:
        self._file = file
        self._usages = [(usage.name.key, usage) for usage in usages]
        # Later entries win: a name's own row over a synonym's, and that over a mere mention.
        ranked = sorted(self._usages, key=lambda each: (each[1].is_implied, each[1].is_synonym))
        ranked.reverse()
        self._by_key = dict(ranked)
        self._ends: dict[Usage, str] = {}
        self._by_id = {usage.taxon_id: usage for _, usage in ranked if usage.taxon_id}

    def taxa(self) -> list[Taxon]:
        members: dict[str, list[tuple[str, Usage]]] = {}
        meanings: dict[str, dict[str, Usage]] = {}
        owners: dict[str, tuple[str, Usage]] = {}
        for key, usage in self._usages:
            end = self._accepted_key(usage)
            members.setdefault(end, []).append((key, usage))
            self._check_homonym(usage, meanings.setdefault(key, {}), end)
            if usage.taxon_id and owners.setdefault(usage.taxon_id, (end, usage))[0] != end:
                other = owners[usage.taxon_id][1].written
                raise self._fault(usage, f"the id {usage.taxon_id} is also that of {other}")
        # A name that several authors used for different plants says nothing without them.
        unclear = {key for key, ends in meanings.items() if len(ends) > 1}
        return [self._taxon(end, its, unclear) for end, its in members.items()]

    def _accepted_key(self, start: Usage) -> str:
        usage, seen = self._by_key[start.name.key] if start.is_implied else start, set()
        while usage.is_synonym and usage not in self._ends:
            if usage in seen:
                raise self._fault(start, f"the synonyms of {start.written} lead back to it")
            seen.add(usage)
            by_name = usage.accepted and self._by_key.get(parse_name(usage.accepted).key)
            following = self._by_id.get(usage.accepted_id or "") or by_name
            if not following:
                lack = (
                    f"no row has the id {usage.accepted_id}"
                    if usage.accepted_id
                    else "no accepted name is given"
                )
                raise self._fault(usage, f"{usage.written} is a synonym, but {lack}")
            usage = self._by_key[following.name.key] if following.is_implied else following
        end = self._ends.get(usage) or usage.name.key
        self._ends.update(dict.fromkeys(seen, end))
        return end

    def _check_homonym(self, usage: Usage, meanings: dict[str, Usage], end: str) -> None:
        """Only authors, or ids of their own, show that one name has two meanings on purpose."""
        for other_end, other in islice(meanings.items(), _HOMONYMS_COMPARED):
            is_apart = usage.name.authorship != other.name.authorship or (
                usage.taxon_id and other.taxon_id and usage.is_synonym and other.is_synonym
            )
            if other_end != end and not is_apart:
                first, second = (self._by_key[key].name.canonical for key in (other_end, end))
                raise self._fault(usage, f"{usage.name.canonical} means both {first} and {second}")
        meanings.setdefault(end, usage)

    def _taxon(self, key: str, members: list[tuple[str, Usage]], unclear: set[str]) -> Taxon:
        own = [usage for each, usage in members if each == key and not usage.is_synonym]
        own.sort(key=lambda usage: usage.is_implied)
        identified = [usage for usage in own if usage.taxon_id]
        for usage in identified[1:]:
            first = identified[0]
            is_twice = not usage.is_implied and usage.name.authorship == first.name.authorship
            if is_twice and usage.taxon_id != first.taxon_id:
                both = f"{first.taxon_id} and {usage.taxon_id}"
                raise self._fault(usage, f"{usage.name.canonical} has two ids, {both}")
        taxon_id = identified[0].taxon_id if identified else None
        synonyms = {each: usage.name.canonical for each, usage in members if each != key}
        ids = dict.fromkeys(usage.taxon_id for _, usage in members)
        return Taxon(
            _spelling(own[0]),
            taxon_id,
            tuple(name for each, name in synonyms.items() if each not in unclear),
            tuple(each for each in ids if each and each != taxon_id),
            next(filter(None, (usage.name.authorship for usage in own)), None),
            next(filter(None, (usage.family for usage in own)), None),
            next(filter(None, (usage.common_name for usage in own)), None),
        )

    def _fault(self, usage: Usage, problem: str) -> DatasetError:
        return DatasetError("invalid_taxonomy", f"{self._file}, row {usage.row}: {problem}")


def _spelling(usage: Usage) -> str:
    """A hybrid that is written with a plain x keeps it."""
    name = usage.name.canonical
    return name.replace("×", "x") if "x" in usage.written.split() else name
