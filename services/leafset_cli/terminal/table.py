"""Outcomes for a person to read, a plant at a time."""

from collections.abc import Iterable, Iterator, Sequence

from rich.text import Text

from leafset.names.species import Rank, taxon_at
from leafset.results.name_check import NameCheck
from leafset.results.outcome import LeafOutcome, PlantOutcome
from leafset.results.result import Candidate, Result
from leafset.wording import counted, listed, percent
from leafset_cli.terminal.groups import GroupSummary, suggested
from leafset_cli.terminal.messages import plain

_MISLABELS_SHOWN = 20
_LEAST_SHOWN = 0.001
_LONGEST_LIST = 8
_NEXT_STEP = (
    'Where "another species" is listed, add more {} of the plant (--same-plant), compare it '
    "with the named species in a flora, or ask a botanist. `leafset species` lists the species "
    "that the model knows."
)


def table_blocks(outcomes: Iterable[PlantOutcome], images: str = "leaves") -> Iterator[Text]:
    """`images` is the word for them: leaves or photos."""
    doubted: list[tuple[float, str, str]] = []
    plants, any_other, any_long = 0, False, False
    groups = GroupSummary()
    for outcome in outcomes:
        yield Text("\n" if plants else "") + Text("\n").join(_lines(outcome, images))
        plants += 1
        groups.add(outcome, _title(outcome))
        any_other |= outcome.result is not None and outcome.result.holds_other_species
        any_long |= outcome.result is not None and len(outcome.result.species) > _LONGEST_LIST
        if (check := outcome.name_check) and check.status == "outside_set":
            doubted.append((check.probability or 0, _title(outcome), check.label))
    if any_other:
        yield Text("\n") + plain(_NEXT_STEP.format(images), "dim")
    if any_long:
        yield Text("\n") + plain("Long sets are summed up. --format csv lists them whole.", "dim")
    if groups:
        yield from groups.blocks()
    elif doubted and plants > 1:
        heading = f"{counted(len(doubted), 'name')} outside the set, likeliest mislabels first"
        lines = [
            plain(f"  {_chance(probability):>6}  {label}  {title}")
            for probability, title, label in sorted(doubted)[:_MISLABELS_SHOWN]
        ]
        if len(doubted) > _MISLABELS_SHOWN:
            lines.append(plain("  --format csv gives them all, to sort by name_probability", "dim"))
        yield Text("\n").join([Text(), plain(heading, "bold"), *lines])


def _title(outcome: PlantOutcome) -> str:
    paths = listed(outcome.paths, 3)
    return f"plant {outcome.plant_id}: {paths}" if outcome.plant_id else paths


def _lines(outcome: PlantOutcome, images: str) -> Iterator[Text]:
    yield plain(_title(outcome), "bold")
    if outcome.error:
        yield plain(f"  failed ({outcome.error.code}): {outcome.error.message}", "red")
    if result := outcome.result:
        yield from _acceptance(result)
        yield plain(f"  {_headline(result, images)}", "" if result.calibrated else "yellow")
        yield from _entries(result)
        if unlisted := result.unlisted_species:
            chance = _chance(unlisted.probability)
            yield plain(f"  not on the checklist: {unlisted.species} ({chance})", "yellow")
        for leaf in outcome.leaves:
            yield from _parts(leaf)
        if result.decision == "review":
            reasons = " ".join(reason.message for reason in result.review_reasons)
            scope = "the species is unsure. " if result.accepted_taxon else ""
            yield plain(f"  review: {scope}{reasons}", "yellow")
        if check := outcome.name_check:
            yield plain(f"  {_verdict(check)}", "" if check.consistent else "yellow")
        if outcome.group:
            yield plain(f"  {_placing(outcome)}")
        for warning in result.warnings:
            yield plain(f"  warning ({warning.code}): {warning.message}", "yellow")


def _entries(result: Result) -> Iterator[Text]:
    """The set, and then what lies outside it, so that the shares add up to 100%."""
    groups = _summed_up(result.confidence_set)
    shown, others = groups[:_LONGEST_LIST], groups[_LONGEST_LIST:]
    width = max(len(name) for name, _ in shown)
    entries = [(_total(members), _entry(name, members, width)) for name, members in shown]
    if result.other_species and result.other_species.in_set:
        lacking = (
            "the checklist or the model lacks" if result.checklist else "this model does not know"
        )
        other = plain(f"another species, which {lacking}")
        entries.append((result.other_species.probability, other))
    entries.sort(key=lambda entry: -entry[0])
    if more := [each for _, members in others for each in members]:
        entries.append((_total(more), plain(f"{len(more)} more species of the set")))
    for probability, name in entries:
        yield plain(f"  {_chance(probability):>6}  ") + name
    if (rest := 1 - sum(probability for probability, _ in entries)) >= _LEAST_SHOWN:
        yield plain(f"  {_chance(rest):>6}  all else, left out of the set", "dim")


def _summed_up(members: Sequence[Candidate]) -> list[tuple[str, list[Candidate]]]:
    """By the lowest rank that makes a short list, likeliest first. A lone species stays one."""
    ranks: tuple[Rank, ...] = ("species", "genus", "family")
    for rank in ranks:
        taxa: dict[str, list[Candidate]] = {}
        for each in members:
            name = taxon_at(each.as_species, rank) or each.species
            taxa.setdefault(name, []).append(each)
        if len(taxa) <= _LONGEST_LIST:
            break
    groups = [(name if own[1:] else own[0].species, own) for name, own in taxa.items()]
    return sorted(groups, key=lambda group: -_total(group[1]))


def _total(members: Sequence[Candidate]) -> float:
    return sum(each.probability for each in members)


def _entry(name: str, members: Sequence[Candidate], width: int) -> Text:
    details = ", ".join(filter(None, (members[0].common_name, members[0].family)))
    if len(members) > 1:
        details = f"{len(members)} species: {listed([each.species for each in members], 3)}"
    gap = " " * (width - len(name) + 2)
    return plain(name, "italic") + plain(gap + details if details else "", "dim")


def _parts(leaf: LeafOutcome) -> Iterator[Text]:
    if leaf.parts:
        yield plain(f"  {leaf.path} has {len(leaf.parts)} leaves, here alone and in reading order:")
    for number, part in enumerate(leaf.parts, start=1):
        candidates = part.result.confidence_set if part.result else ()
        names = [f"{each.species} {_chance(each.probability)}" for each in candidates]
        other = " or another species" if part.result and part.result.holds_other_species else ""
        if unlisted := part.result and part.result.unlisted_species:
            other += f"; like {unlisted.species}, which is not on the checklist"
        unused = "" if part.used else " (left out)" if part.left_out else " (not used)"
        yield plain(f"  {number:>6}  {listed(names, 3)}{other}{unused}", "dim")


def _acceptance(result: Result) -> Iterator[Text]:
    if taxon := result.accepted_taxon:
        name, error = taxon.name, percent(result.max_error or 0)
        if result.decision != "accept":
            name += f" ({taxon.rank}, {_chance(taxon.probability)})"
        yield plain(f"  accept {name}: at most {error} of accepted answers are wrong", "green")


def _headline(result: Result, images: str) -> str:
    parts = [f"{percent(result.confidence)} set: {len(result.confidence_set)} species"]
    if result.holds_other_species:
        parts[0] += " or another"
    elif (taxon := result.common_taxon) and taxon.rank != "species":
        parts.append(f"all of the {taxon.rank} {taxon.name}")
    if result.leaves_used > 1:
        parts.append(f"from {result.leaves_used} {images}")
    if result.context_used:
        parts.append(f"with the {' and '.join(result.context_used)}")
    if result.checklist:
        parts.append(f"on the checklist {result.checklist}")
    if result.unfamiliar:
        parts.append("UNFAMILIAR")
    if not result.calibrated:
        parts.append("not calibrated")
    return ", ".join(parts)


def _verdict(check: NameCheck) -> str:
    if check.probability is None:
        fit = '; that fits "another species"' if check.consistent else ""
        return f"labelled {check.label}, which the model does not know{fit}"
    place = "in" if check.status == "in_set" else "outside"
    return f"labelled {check.label}, which is {place} the set ({_chance(check.probability)})"


def _placing(outcome: PlantOutcome) -> str:
    line = f"group {outcome.group}{suggested(outcome)}"
    if outcome.name_check and outcome.name_check.fits_group:
        line += "; its label fits the group"
    return f"{line}; label rank {outcome.label_rank}" if outcome.label_rank else line


def _chance(probability: float) -> str:
    if probability < _LEAST_SHOWN:
        return "<0.1%"
    return ">99.9%" if probability > 0.999 else f"{probability:.1%}"
