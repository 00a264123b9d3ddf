"""From a list's usages of names to its taxa: each synonym is followed to its accepted name."""

from array import array
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from leafset.datasets.lists.name_rows import split_names
from leafset.datasets.lists.statuses import ACCEPTED_NAMES, GIVING_NAMES, SYNONYMS, Standing
from leafset.datasets.lists.usages import Usages
from leafset.errors import DatasetError
from leafset.names.common_names import CommonNames, by_language
from leafset.names.parsing import Name, parse_name
from leafset.names.taxonomy import Taxon

# Where a usage leads, if not to another usage.
_NOT_YET, _UNDER_WAY, _NOWHERE, _TO_SEVERAL = -1, -2, -3, -4
# A list of this many names has the legitimate namesake of each later homonym.
_WORLD_FLORA = 1_000_000
_NO_COMMON_NAMES: CommonNames = {}


class Members(NamedTuple):
    """A taxon's usages, with that of its accepted name first."""

    taxon: Taxon
    usages: Sequence[int]


def resolve(usages: Usages, *, strict: bool) -> Iterator[Members]:
    """Homonyms and synonyms of several taxa are left out, and counted in `usages.tally`.

    So are other contradictions, unless `strict`, when they raise DatasetError.
    """
    return _Resolver(usages, strict).taxa()


class _Resolver:
    def __init__(self, usages: Usages, strict: bool) -> None:
        self._usages, self._strict = usages, strict
        self._ends = array("l", [_NOT_YET]) * len(usages)
        self._outranked = bytearray(len(usages))
        """Usages whose name means something else, or is given by another usage."""

    def taxa(self) -> Iterator[Members]:
        usages = self._usages
        rivals = [(group, self._contest(group)) for group in [*usages.namesakes.values()]]
        for at in range(len(usages)):
            if self._ends[at] == _NOT_YET:
                self._follow(at)
        for group, winners in rivals:
            self._settle(group, winners)
        if len(usages) < _WORLD_FLORA:
            self._drop_illegitimate_names()
        self._drop_shared_ids()
        # The taxa need the room.
        del rivals, usages.by_name, usages.by_id, usages.namesakes, usages.targets

        others: dict[int, list[int]] = {}
        for at, end in enumerate(self._ends):
            if end < 0:
                usages.tally.add("unplaced" if end == _NOWHERE else "ambiguous", usages.full(at))
            elif end != at:
                others.setdefault(end, []).append(at)
        for at, end in enumerate(self._ends):
            if end == at:
                members = [at, *others.pop(at, ())]
                yield Members(self._taxon(members), members)

    def _contest(self, group: list[int]) -> list[int]:
        """Gives those of one name's usages that say what it means, and points the others there."""
        usages, standings = self._usages, self._usages.standings
        self._promote_mentions(group)
        ranks = {at: _rank(standings[at]) for at in group}
        best = min(ranks.values())
        winners = [at for at in group if ranks[at] == best]
        head = winners[0]
        # The best comes last, and wins: an old id's row repeats the name with its authors.
        own = sorted(
            (x for x in group if standings[x] != Standing.MENTIONED), key=lambda x: -ranks[x]
        )
        by_author = {usages.authors[at]: at for at in own}
        homonyms = [
            at for at in winners[1:] if standings[at] not in SYNONYMS and self._differ(head, at)
        ]
        for at in group:
            if at == head or standings[at] in SYNONYMS:
                continue
            if standings[at] == Standing.MENTIONED:
                usages.targets[at] = by_author.get(usages.authors[at] or "", head)
            elif standings[head] in SYNONYMS or homonyms or self._is_another(head, at):
                self._ends[at] = _TO_SEVERAL
            else:
                usages.targets[at] = head
        if homonyms:
            # The name is accepted whichever is meant, but the id and the synonyms are of only one.
            self._ends[head] = _TO_SEVERAL
            winners = [self._bare_copy(head, max(usages.presence[at] for at in winners))]
        return winners

    def _promote_mentions(self, group: list[int]) -> None:
        """A name that is given as accepted is so, unless it is plainly a link in a chain."""
        usages, standings, own = self._usages, self._usages.standings, set(group)
        if any(standings[at] in (Standing.ACCEPTED, Standing.PROVISIONAL) for at in group):
            return
        links = [at for at in group if standings[at] in SYNONYMS]
        targets = {self._target(at) for at in links}
        authors = {usages.authors[at] for at in links}
        is_chain = (
            all(standings[at] == Standing.SYNONYM for at in links)
            and len({None if at is None else usages.names[at] for at in targets}) < 2
            and own.isdisjoint(targets)
        )
        for at in group if links else ():
            is_namesake = usages.authors[at] and authors.isdisjoint((None, usages.authors[at]))
            if standings[at] == Standing.MENTIONED and (is_namesake or not is_chain):
                standings[at] = Standing.ACCEPTED

    def _differ(self, first: int, second: int) -> bool:
        """Whether two usages that stand alike are of two plants."""
        usages = self._usages
        if not _conflict(usages.ids, first, second):
            return False
        if _conflict(usages.authors, first, second) or _conflict(usages.families, first, second):
            return True
        if usages.standings[second] not in ACCEPTED_NAMES:
            return False
        authors, name = {usages.authors[first], usages.authors[second]}, usages.names[second]
        is_repeated = len(authors) == 1 and None not in authors
        # With nothing but names and ids in one's own table, a slip is likelier than a homonym.
        may_be_homonym = len(authors) == 2 or " " not in name or usages.has_statuses
        if self._strict and (is_repeated or not may_be_homonym):
            both = f"{usages.ids[first]} and {usages.ids[second]}"
            raise self._fault(second, f"{name} has two ids, {both}; homonyms need their authors")
        return not is_repeated

    def _is_another(self, head: int, at: int) -> bool:
        usages = self._usages
        is_lesser = usages.standings[at] != usages.standings[head]
        return is_lesser and (
            _conflict(usages.ids, head, at) or _conflict(usages.authors, head, at)
        )

    def _bare_copy(self, at: int, presence: int) -> int:
        usages = self._usages
        copy = usages.add(usages.rows[at], Name(usages.names[at]), Standing.ACCEPTED)
        usages.presence[copy] = presence
        self._ends.append(copy)
        self._outranked.append(False)
        return copy

    def _target(self, at: int) -> int | None:
        target = self._usages.targets[at]
        return self._usages.by_id.get(target) if isinstance(target, str) else target

    def _follow(self, start: int) -> None:
        ends, standings, names = self._ends, self._usages.standings, self._usages.names
        path, at = [], start
        while (end := ends[at]) == _NOT_YET:
            ends[at] = _UNDER_WAY
            path.append(at)
            following = self._target(at)
            if following is None or standings[at] == Standing.PARTIAL:
                end = self._dead_end(at)
                break
            at = following
        if end == _UNDER_WAY:
            end = self._contradiction(start, f"the synonyms of {names[start]} lead back to it")
        for at in path:
            # A published list sinks a doubtful species into its genus, which says nothing of it.
            is_sunk = end >= 0 and " " not in names[end] and " " in names[at] and not self._strict
            ends[at] = _NOWHERE if is_sunk else end

    def _dead_end(self, at: int) -> int:
        usages = self._usages
        if usages.standings[at] not in SYNONYMS:
            return at
        if usages.standings[at] == Standing.PARTIAL:
            return _TO_SEVERAL
        target = usages.targets[at]
        lack = f"no row has the id {target}" if target else "no accepted name is given"
        if usages.standings[at] != Standing.SYNONYM or (target and target in usages.misapplied_ids):
            return _NOWHERE
        return self._contradiction(at, f"{usages.names[at]} is a synonym, but {lack}")

    def _settle(self, group: list[int], winners: list[int]) -> None:
        """A name that leads to several taxa says nothing without its authors. Its ids still do."""
        ends, usages = self._ends, self._usages
        meanings = {ends[at] for at in winners}
        meaning = ends[winners[0]] if len(meanings) == 1 else _TO_SEVERAL
        for at in group:
            self._outranked[at] = at != winners[0] or meaning < 0
            if 0 <= ends[at] != meaning and usages.standings[at] != Standing.NAMESAKE:
                usages.tally.add("ambiguous", usages.full(at))

    def _drop_illegitimate_names(self) -> None:
        """Lest "Quercus ilex Lour." rename the holm oak, in a list of another region's plants.

        One with its accepted name's epithet is taken to be that plant, put in another genus.
        """
        usages, names = self._usages, self._usages.names
        for at, end in enumerate(self._ends):
            is_given = end >= 0 and not self._outranked[at]
            if (
                is_given
                and usages.standings[at] == Standing.ILLEGITIMATE
                and names[at].split()[-1] != names[end].split()[-1]
            ):
                self._outranked[at] = True
                usages.tally.add("ambiguous", usages.full(at))

    def _drop_shared_ids(self) -> None:
        """A synonym of several taxa may have a row for each, all with its id."""
        usages, ends = self._usages, self._ends
        for first, second in usages.shared_ids:
            if ends[first] == ends[second] or not (taxon_id := usages.ids[second]):
                continue
            are_own = {usages.standings[first], usages.standings[second]} <= ACCEPTED_NAMES
            are_two = parse_name(usages.names[first]).key != parse_name(usages.names[second]).key
            if are_two and (self._strict or (are_own and usages.needs_unique_ids)):
                raise self._fault(
                    second, f"the id {taxon_id} is also that of {usages.names[first]}"
                )
            for at in (first, second):
                if usages.standings[at] not in ACCEPTED_NAMES:
                    usages.ids[at] = None

    def _taxon(self, members: list[int]) -> Taxon:
        usages, head = self._usages, members[0]
        taxon_id, authors, family = usages.ids[head], usages.authors[head], usages.families[head]
        synonyms, other_ids = [], dict[str | None, None]()
        for at in members[1:]:
            if usages.standings[at] in GIVING_NAMES and not self._outranked[at]:
                synonyms.append(usages.names[at])
            elif usages.standings[at] not in SYNONYMS and usages.names[at] == usages.names[head]:
                taxon_id, authors = taxon_id or usages.ids[at], authors or usages.authors[at]
                family = family or usages.families[at]
            other_ids[usages.ids[at]] = None
        ids = tuple(each for each in other_ids if each and each != taxon_id)
        name, common = usages.names[head], self._common_names(members)
        return Taxon(name, taxon_id, tuple(synonyms), ids, authors, family, *common)

    def _common_names(self, members: list[int]) -> tuple[str | None, CommonNames]:
        """The one to show, which is English unless the list chose another, and all by language."""
        usages = self._usages
        if not usages.languages or not (texts := usages.common_names(members)):
            return None, _NO_COMMON_NAMES
        names = by_language((tag, x) for tag, text in texts if tag for x in split_names(text))
        shown = next((text for tag, text in texts if not tag), None)
        if shown is None and not usages.shows_common_names:
            only = len(usages.languages) == 1
            shown = next((own[0] for tag, own in names.items() if only or tag == "en"), None)
        return shown, names or _NO_COMMON_NAMES

    def _contradiction(self, at: int, problem: str) -> int:
        if self._strict:
            raise self._fault(at, problem)
        return _NOWHERE

    def _fault(self, at: int, problem: str) -> DatasetError:
        usages = self._usages
        return DatasetError("invalid_manifest", f"{usages.file}, row {usages.rows[at]}: {problem}")


def _rank(standing: int) -> int:
    """A name that is in part a synonym is not wholly another taxon's synonym either."""
    return Standing.SYNONYM if standing == Standing.PARTIAL else standing


def _conflict(column: Sequence[str | None], first: int, second: int) -> bool:
    return bool(column[first] and column[second] and column[first] != column[second])
