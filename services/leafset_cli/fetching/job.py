"""One run of `leafset fetch`, from an export or a checklist to a folder to train on."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from leafset.datasets.lists.checklists import read_checklist
from leafset.errors import DatasetError, LeafsetError, OptionError
from leafset.fetching.criteria import DEFAULT_LICENCES, Criteria, species_keys
from leafset.fetching.exports import Export, open_export
from leafset.fetching.folder import FetchedFolder
from leafset.fetching.photos import Photo, Size
from leafset.fetching.plan import Plan, planned
from leafset.results.result import Notice
from leafset.wording import counted
from leafset_cli.fetching import gbif, report
from leafset_cli.fetching.downloads import Downloader, download_all
from leafset_cli.fetching.report import Remark
from leafset_cli.fetching.web import Web
from leafset_cli.terminal.messages import say, stage_bars, tell_columns, tell_notices

# The estimate is renewed ever more rarely, as each renewal restarts the progress bar.
_ESTIMATED_AFTER = (10, 100, 1000, 10_000)


@dataclass(frozen=True)
class Transfer:
    """How to download."""

    size: Size
    most_bytes: int
    per_second: float
    patience: float
    contact: str | None


class Fetch:
    def __init__(
        self,
        stack: ExitStack,
        criteria: Criteria,
        transfer: Transfer,
        folder: Path | None,
        dry_run: bool,
    ) -> None:
        self._stack = stack
        self._criteria = criteria
        self._transfer = transfer
        self._folder = FetchedFolder(folder) if folder else None
        self._target = None if dry_run else self._folder
        self._remarks: list[Remark] = []

    @property
    def has_failures(self) -> bool:
        return any(remark.is_failure for remark in self._remarks)

    def from_export(self, path: Path, columns: Mapping[str, str], checklist: Path | None) -> None:
        if self._folder and path.resolve() == self._folder.manifest.resolve():
            raise OptionError(
                "unwritable_output", f"fetch would write over {path}; give another folder"
            )
        names = read_checklist(checklist).names if checklist else ()
        export = self._stack.enter_context(open_export(path, columns))
        _check_columns(export, self._criteria)
        self._criteria = replace(
            self._criteria,
            listed=species_keys(names) if checklist else None,
            any_label=export.columns.origin == "own",
        )
        _announce(export)
        self._open_folder()
        with stage_bars() as progress:
            plan = self._plan(export.photos(progress))
        self._carry_out(plan, names, export.other_columns)

    def from_gbif(self, checklist: Path, url: str, herbarium: bool) -> None:
        names, root = read_checklist(checklist).names, gbif.api_root(url)
        self._open_folder()
        say(f"Asking {root} for {counted(len(names), 'name')}.")
        answers = self._target.answers if self._target else None
        with closing(self._web(gbif.REQUESTS_PER_SECOND)) as web, stage_bars() as progress:
            service = gbif.Gbif(web, root, self._criteria, herbarium, answers)
            plan = self._plan(service.photos(names, progress))
        self._remarks += service.remarks
        self._carry_out(plan, service.labels)

    def _open_folder(self) -> None:
        if self._target:
            self._stack.enter_context(self._target.locked())
        elif self._folder:
            self._folder.load()

    def _plan(self, photos: Iterable[Photo]) -> Plan:
        rows = self._folder.rows if self._folder else []
        held = ((row.get("species", ""), row.get("image_url", "")) for row in rows)
        return self._stack.enter_context(planned(photos, self._criteria, held))

    def _web(self, per_second: float) -> Web:
        transfer = self._transfer
        return Web(min(per_second, transfer.per_second), transfer.patience, transfer.contact)

    def _carry_out(
        self, plan: Plan, names: Sequence[str], other_columns: Sequence[str] = ()
    ) -> None:
        self._remarks += report.species_without_photos(plan, names)
        report.tell_remarks(self._remarks, in_full=self._target is None)
        report.tell_plan(plan, self._transfer.size)
        if (folder := self._target) is None:
            report.print_shares(plan)
            return
        try:
            with folder.adding(other_columns), closing(self._web(self._transfer.per_second)) as web:
                self._download(plan, folder, web)
        finally:
            folder.write_report([*self._remarks, *report.left_out(plan)])
        # Once a fetch has run to its end, the next should see GBIF's new records.
        shutil.rmtree(folder.answers, ignore_errors=True)
        report.tell_folder(folder, self._criteria, names)

    def _download(self, plan: Plan, folder: FetchedFolder, web: Web) -> None:
        wanted, expected = plan.wanted, report.expected_bytes(plan, self._transfer.size)
        if (room := shutil.disk_usage(folder.root).free) < expected:
            tell_notices([Notice("little_space", f"the disk has only {report.about(room)} free")])
        downloader = Downloader(web, folder, self._transfer.size, self._transfer.most_bytes)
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


def _check_columns(export: Export, criteria: Criteria) -> None:
    """A filter that the table cannot answer would let everything through, or nothing."""
    if criteria.country and "country" not in export.columns.own:
        raise DatasetError(
            "missing_column",
            f"{export.name} has no countryCode column for --country; export only that country",
        )
    origin, layout = export.columns.origin, export.columns.layout
    if origin != "own" and not (layout.names or "genus" in layout.fields):
        raise DatasetError(
            "missing_column",
            f"{export.name} has no column of scientific names; export it again with one, or say "
            "which it is, as in --column species=HEADER",
        )
    if criteria.licences is None or "licence" in layout.fields:
        return
    if origin == "inaturalist" or (origin == "own" and criteria.licences is not DEFAULT_LICENCES):
        raise DatasetError(
            "missing_column",
            f"{export.name} states no licences; add the column license, or give --licences any",
        )


def _announce(export: Export) -> None:
    tell_columns(export.columns.field_headers)
    if export.columns.origin == "inaturalist":
        say(
            "iNaturalist exports each observation's licence, from which its photo's may differ. "
            "GBIF has the photos' own.",
            "dim",
        )
