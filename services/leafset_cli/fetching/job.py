"""One run of `leafset fetch`, from an export or a checklist to a folder to train on."""

import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import starmap
from pathlib import Path

from leafset.errors import DatasetError, LeafsetError, OptionError
from leafset.fetching.criteria import (
    DEFAULT_LICENCES,
    Criteria,
    species_keys,
    sure_species,
    taxon_of,
)
from leafset.fetching.exports import Export, open_export
from leafset.fetching.folder import FetchedFolder
from leafset.fetching.photos import Photo
from leafset.fetching.plan import Held, Plan, Renamer, planned
from leafset.names.parsing import parse_name
from leafset.results.result import Notice
from leafset.tables.table import Progress
from leafset.wording import counted
from leafset_cli.fetching import gbif, report
from leafset_cli.fetching.downloads import Downloader, Transfer, download_all
from leafset_cli.fetching.gbif import Gbif, GbifDown, NotMatched
from leafset_cli.fetching.occurrences import Search
from leafset_cli.fetching.report import Remark
from leafset_cli.fetching.web import FetchError
from leafset_cli.loading import announced_checklist
from leafset_cli.terminal.messages import say, stage_bars, tell_columns, tell_notices

# The estimate is renewed ever more rarely, as each renewal restarts the progress bar.
_ESTIMATED_AFTER = (10, 100, 1000, 10_000)


class Fetch:
    def __init__(
        self,
        stack: ExitStack,
        criteria: Criteria,
        transfer: Transfer,
        folder: Path | None,
        gbif_url: str,
        *,
        dry_run: bool,
        enrich: bool,
    ) -> None:
        self._stack = stack
        self._criteria = criteria
        self._transfer = transfer
        self._folder = FetchedFolder(folder) if folder else None
        self._target = None if dry_run else self._folder
        self._gbif_url = gbif_url
        self._enriches = enrich and not dry_run
        self._remarks: list[Remark] = []
        self._searched_the_world = False

    @property
    def has_failures(self) -> bool:
        return any(remark.is_failure for remark in self._remarks)

    @cached_property
    def _gbif(self) -> Gbif:
        web = self._stack.enter_context(closing(self._transfer.web(gbif.REQUESTS_PER_SECOND)))
        answers = self._target.answers if self._target else None
        return Gbif(web, gbif.api_root(self._gbif_url), answers)

    def from_export(
        self, path: Path, columns: Mapping[str, str], checklist: Path | None, own_photos: bool
    ) -> None:
        if self._folder and path.resolve() == self._folder.manifest.resolve():
            raise OptionError(
                "unwritable_output", f"fetch would write over {path}; give another folder"
            )
        if self._enriches:
            gbif.api_root(self._gbif_url)
        given = announced_checklist(checklist) if checklist else None
        names, synonyms = (given.accepted_names, given.synonyms) if given else ((), {})
        export = self._stack.enter_context(open_export(path, columns, own_photos=own_photos))
        self._criteria = _criteria_for(export, self._criteria)
        _announce(export, own_photos)
        self._open_folder()
        with stage_bars() as progress:
            # A download has GBIF's accepted names, where the list may have others.
            asked = names if self._enriches and export.columns.origin == "gbif" else ()
            accepted = self._accepted_names(asked, progress)
            if checklist:
                listed = species_keys([*names, *synonyms, *accepted.values()])
                self._criteria = replace(self._criteria, listed=listed)
            renamer = partial(self._known_names, progress=progress) if self._enriches else None
            plan = self._plan(export.photos(progress), renamer)
        labels = {name: name for name in names}
        for name, label in accepted.items():
            if taxon_of(name).key not in plan.shares and taxon_of(label).key in plan.shares:
                labels[name] = label
                self._remarks.append(report.fetched_as(name, label))
        self._carry_out(plan, [*labels.values()], export.other_columns)

    def from_gbif(self, checklist: Path, herbarium: bool) -> None:
        names, root = announced_checklist(checklist).accepted_names, gbif.api_root(self._gbif_url)
        self._open_folder()
        say(f"Asking {root} for {counted(len(names), 'name')}.")
        labels: list[str] = []
        with stage_bars() as progress:
            plan = self._plan(
                self._searched(names, herbarium, labels, progress),
                lambda found: self._known_names([*found, *labels], progress),
            )
        self._searched_the_world = self._criteria.country is None
        self._carry_out(plan, [*map(plan.label, labels)])

    def _searched(
        self, names: Sequence[str], herbarium: bool, labels: list[str], progress: Progress
    ) -> Iterator[Photo]:
        """Adds to `labels` the name that each matched one is fetched under."""
        keys = set()
        for done, name in enumerate(names):
            progress("Asking GBIF", done, len(names))
            try:
                if taxon_of(name).objection:
                    raise NotMatched("it is not the sure name of one species")
                match = self._gbif.match(name)
                self._remarks += gbif.remarks_on(name, match, "fetched as")
                if (key := match.accepted_key) not in keys:
                    keys.add(key)
                    search = Search(self._gbif, key, match.accepted_name, self._criteria, herbarium)
                    yield from search.spread_photos()
                    labels.append(match.accepted_name)
            except FetchError as error:
                self._remarks.append(Remark(error.code, name, "", error.message))

    def _known_names(self, found: Sequence[str], progress: Progress) -> dict[str, str]:
        """For each found species that the folder has under another name, that name.

        Names that one source has side by side stay apart, whatever GBIF makes of them.
        """
        known = sure_species(self._folder.species() if self._folder else ())
        own = sure_species(found)
        new = [name for key, name in own.items() if key not in known]
        others = [name for key, name in known.items() if key not in own]
        if not (new and others):
            return {}
        accepted = self._accepted_names([*others, *new], progress)
        taxa = {name: taxon_of(accepted.get(name, name)).key for name in (*others, *new)}
        earlier = {taxa[name]: name for name in reversed(others)}
        renamed = {name: earlier[taxa[name]] for name in new if taxa[name] in earlier}
        self._remarks += starmap(report.fetched_as, renamed.items())
        return renamed

    def _accepted_names(self, names: Sequence[str], progress: Progress) -> dict[str, str]:
        """Of those that GBIF has, as far as it answers."""
        details = self._folder.details() if self._folder else {}
        accepted = {}
        with suppress(GbifDown):
            for done, name in enumerate(names):
                progress("Matching names", done, len(names))
                with suppress(FetchError):
                    found = details.get(parse_name(name).key) or self._gbif.match(name)
                    accepted[name] = found.accepted_name
        return accepted

    def _open_folder(self) -> None:
        if self._target:
            self._stack.enter_context(self._target.locked())
        elif self._folder:
            self._folder.load()

    def _plan(self, photos: Iterable[Photo], renamer: Renamer | None) -> Plan:
        rows = self._folder.rows if self._folder else []
        held = (
            Held(*(row.get(x, "") for x in ("species", "image_url", "plant_id"))) for row in rows
        )
        return self._stack.enter_context(planned(photos, self._criteria, held, renamer))

    def _carry_out(
        self, plan: Plan, names: Sequence[str], other_columns: Sequence[str] = ()
    ) -> None:
        self._remarks += report.species_without_photos(plan, names)
        if self._target:
            self._remarks += map(report.withdrawn, self._target.withdraw_labels(plan.is_disputed))
        report.tell_remarks(self._remarks, in_full=self._target is None)
        report.tell_plan(plan, self._transfer.size)
        if (folder := self._target) is None:
            report.print_shares(plan)
            return
        try:
            with folder.adding(other_columns), closing(self._transfer.web()) as web:
                downloader = Downloader(web, self._transfer.size, self._transfer.most_bytes, folder)
                self._download(plan, folder, downloader)
                if self._enriches and folder.rows:
                    self._enrich(folder, names, downloader)
        finally:
            folder.write_report([*self._remarks, *report.left_out(plan)])
        # Once a fetch has run to its end, the next should see GBIF's new records.
        shutil.rmtree(folder.answers, ignore_errors=True)
        report.tell_folder(folder, self._criteria, names)

    def _download(self, plan: Plan, folder: FetchedFolder, downloader: Downloader) -> None:
        wanted, expected = plan.wanted, report.expected_bytes(plan, self._transfer.size)
        if (room := shutil.disk_usage(folder.root).free) < expected:
            tell_notices([Notice("little_space", f"the disk has only {report.about(room)} free")])
        done = failed = received = 0
        with stage_bars() as progress, closing(download_all(plan, downloader)) as outcomes:
            for photo, outcome in outcomes:
                if isinstance(outcome, LeafsetError):
                    failed += 1
                    remark = Remark(outcome.code, photo.species, photo.image_url, outcome.message)
                    self._remarks.append(remark)
                    if failed <= report.MOST_TOLD:
                        remark.tell()
                    continue
                folder.add(photo, outcome.data, outcome.suffix)
                done, received = done + 1, received + outcome.received
                if done in _ESTIMATED_AFTER:
                    expected = received / done * wanted
                progress(f"Downloading {report.about(expected)}", done, wanted)
        if wanted:
            failures = f"; {failed:,} failed" if failed else ""
            say(f"Downloaded {counted(done, 'photo')} ({report.about(received)}){failures}.")

    def _enrich(self, folder: FetchedFolder, listed: Sequence[str], downloader: Downloader) -> None:
        """The photos are of use without it, so nothing that goes wrong here fails the fetch."""
        from leafset_cli.fetching.enriching import Enricher

        enricher = Enricher(self._gbif, downloader, self._criteria.licences, folder.answers)
        enricher.add_to(folder, listed, pictures=not self._searched_the_world)
        failures = (each for each in enricher.remarks if each.is_failure)
        remarks = [each._replace(code="not_enriched") for each in failures]
        self._remarks += remarks
        report.tell_remarks(remarks, in_full=False)


def _criteria_for(export: Export, criteria: Criteria) -> Criteria:
    """A filter that the table cannot answer would let everything through, or nothing."""
    columns, layout = export.columns, export.columns.layout
    if criteria.country and "country" not in columns.own:
        raise DatasetError(
            "missing_column",
            f"{export.name} has no countryCode column for --country; export only that country",
        )
    has_names = bool(layout.names) or "genus" in layout.fields
    if not (columns.is_table or has_names):
        raise DatasetError(
            "missing_column",
            f"{export.name} has no column of scientific names; export it again with one, or say "
            "which it is, as in --column species=HEADER",
        )
    is_unlicensed = "licence" not in layout.fields
    is_particular = columns.is_table and criteria.licences is not DEFAULT_LICENCES
    if is_unlicensed and criteria.licences and (columns.origin == "inaturalist" or is_particular):
        raise DatasetError(
            "missing_column",
            f"{export.name} states no licences; add the column license, or give --licences any",
        )
    return replace(
        criteria,
        any_label=columns.origin == "own" or not has_names,
        unknown_licences=is_unlicensed and columns.is_table,
    )


def _announce(export: Export, own_photos: bool) -> None:
    columns = export.columns
    tell_columns(columns.field_headers)
    if "licence" not in columns.layout.fields and "url" in columns.own and not own_photos:
        message = (
            f"{export.name} states no licences, so the licences of its photos are unknown, and no "
            "model will show them. Use them only if you may; --own-photos says that they are yours"
        )
        tell_notices([Notice("unknown_licences", message)])
    elif columns.origin == "inaturalist":
        say(
            "iNaturalist exports each observation's licence, from which its photo's may differ. "
            "GBIF has the photos' own.",
            "dim",
        )
