"""Outcomes for a person to read, a plant at a time."""

from collections.abc import Iterable, Iterator

from rich.text import Text

from leafset.name_check import NameCheck
from leafset.outcome import PlantOutcome
from leafset.results import Result
from leafset.wording import counted, listed, percent
from leafset_cli.terminal import plain

_MISLABELS_SHOWN = 20


def table_blocks(outcomes: Iterable[PlantOutcome]) -> Iterator[Text]:
    doubted: list[tuple[float, str, str]] = []
    plants = 0
    for outcome in outcomes:
        yield Text("\n" if plants else "") + Text("\n").join(_lines(outcome))
        plants += 1
        if (check := outcome.name_check) and check.status == "outside_set":
            doubted.append((check.probability or 0, _title(outcome), check.label))
    if doubted and plants > 1:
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


def _lines(outcome: PlantOutcome) -> Iterator[Text]:
    yield plain(_title(outcome), "bold")
    if outcome.error:
        yield plain(f"  failed ({outcome.error.code}): {outcome.error.message}", "red")
    if result := outcome.result:
        yield plain(f"  {_headline(result)}", "" if result.calibrated else "yellow")
        width = max(map(len, result.species))
        for candidate in result.confidence_set:
            line = plain(f"  {_chance(candidate.probability):>6}  ")
            line += plain(candidate.species, "italic")
            if details := ", ".join(filter(None, (candidate.common_name, candidate.family))):
                line += plain(" " * (width - len(candidate.species) + 2) + details, "dim")
            yield line
        if check := outcome.name_check:
            yield plain(f"  {_verdict(check)}", "" if check.status == "in_set" else "yellow")
        for warning in result.warnings:
            yield plain(f"  warning ({warning.code}): {warning.message}", "yellow")


def _headline(result: Result) -> str:
    parts = [f"{percent(result.confidence)} set: {len(result.confidence_set)} species"]
    if (taxon := result.common_taxon) and taxon.rank != "species":
        parts.append(f"all of the {taxon.rank} {taxon.name}")
    if result.leaves_used > 1:
        parts.append(f"from {result.leaves_used} leaves")
    if result.unfamiliar:
        parts.append("UNFAMILIAR")
    if not result.calibrated:
        parts.append("not calibrated")
    return ", ".join(parts)


def _verdict(check: NameCheck) -> str:
    if check.probability is None:
        return f"labelled {check.label}, which the model does not know"
    place = "in" if check.status == "in_set" else "outside"
    return f"labelled {check.label}, which is {place} the set ({_chance(check.probability)})"


def _chance(probability: float) -> str:
    if probability < 0.001:
        return "<0.1%"
    return ">99.9%" if probability > 0.999 else f"{probability:.1%}"
