"""Recording many answers, with a report on each."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from pydantic import BaseModel, Field

from leafset.errors import LeafsetError, OptionError
from leafset.names.as_typed import split_doubt, with_doubt
from leafset.names.parsing import is_none_of_these, parse_name
from leafset.results.result import Notice
from leafset.wording import listed
from leafset_gateway.determinations.rows import Row, RowInput, Rows
from leafset_gateway.determinations.slips import Proofreader
from leafset_gateway.identifications.determinations import answer_for, is_skip, revision_changed
from leafset_gateway.identifications.naming import Namer
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Conflict, NotFound, Unavailable
from leafset_platform.plants.determinations import Answer, Upload, determine_plants
from leafset_platform.plants.finding import PlantFinder
from leafset_platform.plants.listing import read_in_steps
from leafset_platform.plants.reading import Reading
from leafset_platform.plants.records import PlantRecord

RowStatus = Literal["recorded", "replaced", "unchanged", "failed"]

_ASKED = Notice("skipped", "you chose to skip it")
_SUPERSEDED = Notice("superseded", "the sheet gives this as an earlier name, not the current one")


class RowReport(BaseModel):
    row: int = Field(description="As the spreadsheet numbers it. JSON items count from 1.")
    status: RowStatus = Field(description="replaced: the plant had been given another species.")
    plant: str | None = Field(description="As the row names it.")
    identification_id: str | None = None
    species: str | None = None
    taxon_id: str | None = None
    previous_species: str | None = None
    error: Notice | None = None
    warning: Notice | None = Field(default=None, description="A new or a doubted name.")


class SkippedRow(BaseModel):
    row: int
    plant: str | None
    reason: Notice


class Report(BaseModel):
    dry_run: bool
    upload_id: str | None = Field(description="To undo it by. Null if nothing was recorded.")
    name_column: str | None = Field(description="The header that a sheet's names were read from.")
    columns: list[str] = Field(description="All of a sheet's headers.")
    recorded: int
    replaced: int
    unchanged: int
    failed: int
    skipped: int
    rows: list[RowReport]
    skipped_rows: list[SkippedRow]


@dataclass(frozen=True)
class Terms:
    """What holds for all of a request's rows."""

    client_id: str
    batch_id: str | None
    determined_by: str | None
    dry_run: bool
    upload: Upload
    skip_rows: Container[int]
    skip_doubtful: bool


def record_rows(deployment: Deployment, terms: Terms, read: Rows) -> Report:
    """Sending the same rows again changes nothing, so a lost request can be repeated."""
    lines = sorted(_Recorder(deployment, terms).record(read.rows), key=lambda line: line.row)
    reports = [line for line in lines if isinstance(line, RowReport)]
    skipped = [line for line in lines if isinstance(line, SkippedRow)]
    counts = Counter(report.status for report in reports)
    has_written = not terms.dry_run and counts["recorded"] + counts["replaced"]
    return Report(
        dry_run=terms.dry_run,
        upload_id=terms.upload.id if has_written else None,
        name_column=read.name_column,
        columns=read.columns,
        recorded=counts["recorded"],
        replaced=counts["replaced"],
        unchanged=counts["unchanged"],
        failed=counts["failed"],
        skipped=len(skipped),
        rows=reports,
        skipped_rows=skipped,
    )


class _Recorder:
    def __init__(self, deployment: Deployment, terms: Terms) -> None:
        self._database = deployment.database
        self._terms = terms
        self._reading = Reading(deployment, terms.client_id, {})
        taxonomy, load = self._reading.taxonomy, deployment.models.load
        self._namer = cache(lambda model_id: Namer(load(model_id), taxonomy))
        self._proofreader = cache(lambda model_id: Proofreader(load(model_id), taxonomy))

    def record(self, rows: Sequence[Row]) -> Iterator[RowReport | SkippedRow]:
        sound = {}
        for row in rows:
            if reason := self._why_skipped(row):
                plant = None if isinstance(row.given, Notice) else row.given.plant_as_given
                yield SkippedRow(row=row.number, plant=plant, reason=reason)
            elif isinstance(row.given, Notice):
                yield RowReport(row=row.number, status="failed", plant=None, error=row.given)
            else:
                sound[row.number] = row.given
        finder = self._finder([given for given in sound.values() if not given.identification_id])
        by_plant: dict[str, dict[int, RowInput]] = defaultdict(dict)
        for number, given in sound.items():
            try:
                by_plant[given.identification_id or _one_plant(finder, given)][number] = given
            except LeafsetError as error:
                yield _failed(number, given, error)
        for some in read_in_steps(self._database, sorted(by_plant)):
            own = [self._reading.of(plant) for plant in some if self._is_in_reach(plant)]
            yield from self._record_some([(plant, by_plant.pop(plant.id)) for plant in own])
        for its_rows in by_plant.values():
            yield from (_failed(*row, _not_found(row[1])) for row in its_rows.items())

    def _why_skipped(self, row: Row) -> Notice | None:
        if row.superseded:
            return _SUPERSEDED
        if row.number in self._terms.skip_rows:
            return _ASKED
        if isinstance(row.given, Notice) or row.given.taxon_id:
            return None
        name = row.given.species
        if name and name.strip() and parse_name(name).placeholder and not is_none_of_these(name):
            return Notice("not_a_name", f"{name} is no name")
        return None

    def _finder(self, rows: Sequence[RowInput]) -> PlantFinder:
        return PlantFinder(
            self._database,
            self._terms.client_id,
            self._terms.batch_id,
            {given.external_id for given in rows if given.external_id},
            {given.path for given in rows if given.path},
        )

    def _is_in_reach(self, plant: PlantRecord) -> bool:
        terms = self._terms
        return plant.client_id == terms.client_id and terms.batch_id in (None, plant.batch_id)

    def _record_some(
        self, plants: Sequence[tuple[PlantRecord, Mapping[int, RowInput]]]
    ) -> Iterator[RowReport | SkippedRow]:
        planned, warnings = [], {}
        for plant, its_rows in plants:
            try:
                answer = self._agreed_answer(plant, its_rows)
                warnings[plant.id] = self._proofreader(plant.model_id).warning(answer.species)
            except Unavailable:
                raise
            except LeafsetError as error:
                yield from (_failed(*row, error, plant.id) for row in its_rows.items())
                continue
            if self._terms.skip_doubtful and (doubt := warnings[plant.id]):
                for number, given in its_rows.items():
                    yield SkippedRow(row=number, plant=given.plant_as_given, reason=doubt)
            else:
                planned.append((plant, its_rows, answer, _effect(plant, answer)))
        new = [(plant, answer) for plant, _, answer, effect in planned if effect != "unchanged"]
        overtaken = set()
        if new and not self._terms.dry_run:
            written = determine_plants(
                self._database, new, self._reading.taxonomy, self._terms.upload
            )
            overtaken = {plant.id for plant, _ in new} - written
        for plant, its_rows, answer, effect in planned:
            if plant.id in overtaken:
                yield from (_failed(*row, revision_changed(), plant.id) for row in its_rows.items())
            else:
                yield from _reports(plant, its_rows, answer, effect, warnings[plant.id])

    def _agreed_answer(self, plant: PlantRecord, its_rows: Mapping[int, RowInput]) -> Answer:
        namer = self._namer(plant.model_id)
        answers = [_doubted(answer_for(plant, row, namer), row) for row in its_rows.values()]
        if any(map(is_skip, answers)):
            raise OptionError("not_a_name", "the label is no name; write the species out")
        if len({answer.species for answer in answers}) > 1:
            numbers = listed([str(number) for number in its_rows])
            raise OptionError("conflicting_rows", f"rows {numbers} give one plant different names")
        signatures = (answer.determined_by for answer in answers if answer.determined_by)
        return replace(answers[0], determined_by=next(signatures, self._terms.determined_by))


def _doubted(answer: Answer, given: RowInput) -> Answer:
    """As if the doubt had been typed into the name, which then has no id."""
    qualifier = split_doubt(given.qualifier or "")[1]
    if not (qualifier and answer.species):
        return answer
    typed = with_doubt(answer.typed or answer.species, qualifier)
    return replace(
        answer, species=with_doubt(answer.species, qualifier), taxon_id=None, typed=typed
    )


def _one_plant(finder: PlantFinder, given: RowInput) -> str:
    found = finder.find(given.external_id, given.path)
    if len(found) > 1:
        raise Conflict(
            "ambiguous_plant",
            f"{len(found):,} plants are called {given.plant_as_given}; "
            "say which collection is meant, or give the identification_id",
        )
    if not found:
        raise _not_found(given)
    return found.pop()


def _effect(plant: PlantRecord, answer: Answer) -> RowStatus:
    if not plant.determined:
        return "recorded"
    if plant.determined_species != answer.species:
        return "replaced"
    return "unchanged" if answer.determined_by in (None, plant.determined_by) else "recorded"


def _reports(
    plant: PlantRecord,
    its_rows: Mapping[int, RowInput],
    answer: Answer,
    effect: RowStatus,
    warning: Notice | None,
) -> Iterator[RowReport]:
    """A plant's further rows, as in a sheet with a row for each image, change nothing more."""
    for number, given in its_rows.items():
        yield RowReport(
            row=number,
            status=effect,
            plant=given.plant_as_given,
            identification_id=plant.id,
            species=answer.species,
            taxon_id=answer.taxon_id,
            previous_species=plant.determined_species if effect == "replaced" else None,
            warning=None if effect == "unchanged" else warning,
        )
        effect = "unchanged"


def _failed(
    number: int, given: RowInput, error: LeafsetError, plant_id: str | None = None
) -> RowReport:
    return RowReport(
        row=number,
        status="failed",
        plant=given.plant_as_given,
        identification_id=plant_id,
        species=given.species,
        taxon_id=given.taxon_id,
        error=Notice(error.code, error.message),
    )


def _not_found(given: RowInput) -> NotFound:
    name = given.identification_id or given.plant_as_given
    return NotFound("identification_not_found", f"there is no plant {name}")
