"""What a fetch tells its user: the plan, what it left out and why, and how it went."""

import shlex
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from leafset.errors import DatasetError
from leafset.exports.spreadsheet import table_chunks
from leafset.fetching.criteria import REASONS, Criteria, taxon_of
from leafset.fetching.details import Details
from leafset.fetching.folder import FetchedFolder
from leafset.fetching.photos import Size
from leafset.fetching.plan import Plan
from leafset.files.limits import GB, MB
from leafset.results.result import Notice
from leafset.wording import counted, listed
from leafset_cli.terminal.messages import say, tell_notices

MOST_TOLD = 20
"""Of each kind of remark. The report has them all."""

_FEW_RECORDS = 5
_FAULTLESS = ("synonym", "inexact_match", "no_photos", "shared_photo", "not_enriched", "no_gbif_id")
_PASSING = ("gbif_failed", "connection_lost", "server_error", "host_busy", "host_unreachable")
# Rough guesses, which hold only until the first photos have come.
_USUAL_BYTES: dict[Size, float] = {"medium": 0.15 * MB, "large": 0.5 * MB, "original": 2 * MB}


class Remark(NamedTuple):
    """A row of the report."""

    code: str
    name: str
    image_url: str
    message: str

    @property
    def is_failure(self) -> bool:
        return self.code not in _FAULTLESS

    @property
    def may_pass(self) -> bool:
        """Whether another run may mend it."""
        return self.code in _PASSING

    def tell(self) -> None:
        subject = ", ".join(filter(None, (self.name, self.image_url)))
        word, colour = ("failed", "red") if self.is_failure else ("warning", "yellow")
        say(f"{word} ({self.code}): {subject and f'{subject}: '}{self.message}", colour)


def tell_remarks(remarks: Sequence[Remark], *, in_full: bool) -> None:
    for code in dict.fromkeys(remark.code for remark in remarks):
        alike = [remark for remark in remarks if remark.code == code]
        for remark in alike if in_full else alike[:MOST_TOLD]:
            remark.tell()
        if not in_full and len(alike) > MOST_TOLD:
            say(f"The report has {len(alike) - MOST_TOLD:,} more with the code {code}.", "yellow")


def species_without_photos(plan: Plan, checklist: Iterable[str]) -> list[Remark]:
    """Of a name on the checklist, the source may have no record at all."""
    names = {taxon.key: taxon.name for taxon in map(taxon_of, checklist)}
    names |= {key: share.name for key, share in plan.shares.items() if key}
    pictured = {key for key, share in plan.shares.items() if share.held or share.available}
    return [
        Remark("no_photos", name, "", "it has no photo that can be used")
        for key, name in sorted(names.items())
        if key not in pictured
    ]


def fetched_as(name: str, label: str) -> Remark:
    return Remark("synonym", name, "", f"fetched as {label}, which GBIF takes for the same species")


def withdrawn(row: Mapping[str, str]) -> Remark:
    message = "a record of another species has this photo too, so its species cell was emptied"
    return Remark("shared_photo", row["species"], row.get("image_url", ""), message)


def tell_details(found: Sequence[Details], asked: int) -> None:
    species = [each.species for each in found]
    languages = {tag for each in species for tag in each.common_names}
    parts = [
        f"{sum(bool(each.gbif_id) for each in species):,} with an id",
        f"{sum(bool(each.family) for each in species):,} with a family",
        f"{sum(bool(each.common_names) for each in species):,} with common names "
        f"in {counted(len(languages), 'language')}",
    ]
    if pictured := sum(bool(each.pictures) for each in found):
        parts.append(f"{pictured:,} with photos")
    say(f"GBIF has {len(found):,} of the {asked:,} species: {', '.join(parts)}.")


def left_out(plan: Plan) -> list[Remark]:
    return [
        Remark("left_out", "", "", f"{plan.left_out[reason]:,} {words}")
        for reason, words in REASONS.items()
        if plan.left_out[reason]
    ]


def tell_plan(plan: Plan, size: Size) -> None:
    if reasons := left_out(plan):
        say("Photos and records left out:")
        for reason in reasons:
            say(f"  {reason.message}")
    if held := sum(share.held for share in plan.shares.values()):
        say(f"The folder has {counted(held, 'photo')} already.")
    if plan.wanted:
        species = sum(bool(share.wanted and share.name) for share in plan.shares.values())
        say(
            f"Chose {counted(plan.wanted, 'photo')} of {species:,} species, "
            f"{about(expected_bytes(plan, size))} to download.",
            "bold",
        )
    else:
        say("There is nothing to download.")


def print_shares(plan: Plan) -> None:
    """As CSV, on standard output."""
    rows = (
        (share.name, share.held, share.available, share.wanted, share.observers)
        for share in sorted(plan.shares.values(), key=lambda share: share.name)
        if share.name or share.available
    )
    header = ["species", "in_folder", "available", "chosen", "observers"]
    sys.stdout.buffer.writelines(table_chunks(header, rows))
    sys.stdout.buffer.flush()


def tell_folder(folder: FetchedFolder, criteria: Criteria, checklist: Iterable[str]) -> None:
    """Also lists its species, with those that have no photo. Raises DatasetError if none has."""
    if folder.report.exists():
        say(f"{folder.report} says what was left out or failed.", "dim")
    if not folder.rows:
        raise DatasetError("no_images", "no photo could be fetched")
    records = {
        (criteria.taxon(row.get("species", "")).name, row.get("plant_id") or row["path"])
        for row in folder.rows
    }
    species = Counter(name for name, _ in records if name)
    notices = []
    if few := sorted(name for name, number in species.items() if number < _FEW_RECORDS):
        message = f"{len(few):,} species with fewer than {_FEW_RECORDS} records: {listed(few)}"
        notices.append(Notice("few_records", message))
    if others := sum(not criteria.allows(row.get("licence", "")) for row in folder.rows):
        message = f"the folder keeps {counted(others, 'earlier photo')} under other licences"
        notices.append(Notice("other_licences", message))
    if strays := folder.strays():
        message = f"training will pass over files that the manifest lacks: {listed(strays)}"
        notices.append(Notice("not_in_manifest", message))
    tell_notices(notices)
    photos = counted(len(folder.rows), "photo")
    say(f"{folder.root} has {photos} of {len(species):,} species.", "bold")
    if species:
        folder.add_names({*species, *checklist})
        data, names = (shlex.quote(str(path)) for path in (folder.root, folder.names))
        say(f"Next: leafset train {data} --names {names} -o region.leafset")


def expected_bytes(plan: Plan, size: Size) -> float:
    resizable = sum(share.resizable for share in plan.shares.values())
    return resizable * _USUAL_BYTES[size] + (plan.wanted - resizable) * _USUAL_BYTES["original"]


def about(size: float) -> str:
    unit, scale = ("GB", GB) if size >= GB else ("MB", MB)
    return f"about {float(f'{size / scale:.2g}'):g} {unit}"
