"""The folder that a fetch fills. Its manifest is the only record, and grows with each image."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from filelock import FileLock, Timeout

from leafset.datasets.reader import FETCH_DETAILS, FETCH_NAMES, FETCH_REPORT
from leafset.errors import OptionError
from leafset.exports.spreadsheet import table_chunks
from leafset.fetching.details import Details, details_in, details_lines
from leafset.fetching.files import SUFFIXES, file_stem, species_folder
from leafset.fetching.photos import MANIFEST_FIELDS, Photo, at_size
from leafset.files.entries import is_document, is_table
from leafset.files.folder import Folder
from leafset.files.outputs import check_untouched, write_output
from leafset.names.parsing import parse_name
from leafset.system import write_whole
from leafset.tables.reader import read_table
from leafset.tables.table import TableFile

MANIFEST = "manifest.csv"

_HEADER = ("path", *MANIFEST_FIELDS)
_NEEDED = {"path", "species", "licence", "image_url"}
_LONGEST_CELL = 2000


class FetchedFolder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.manifest = root / MANIFEST
        self.report = root / FETCH_REPORT
        self.names = root / FETCH_NAMES
        # Hidden, so that training passes it over.
        self._work = root / ".fetch"
        self.answers = self._work / "answers"
        """For what a service answered to a fetch that has not ended."""
        self._header = list(_HEADER)
        self.rows: list[dict[str, str]] = []
        """The manifest's rows whose images are there."""

    def load(self) -> None:
        """Raises OptionError if the folder is another's. The user's own edits are kept."""
        if self.root.exists() and not self.root.is_dir():
            raise OptionError("unwritable_output", f"{self.root} is a file; give a folder")
        for other in self.root.glob("[Mm]anifest.*"):
            if is_table(other.name) and other.name != MANIFEST:
                raise self._not_ours(other)
        if not self.manifest.exists():
            return
        file = TableFile.of(str(self.manifest), self.manifest.read_bytes())
        table = read_table(file, lambda cells: len(_NEEDED.intersection(cells)))
        if not _NEEDED.issubset(table.header):
            raise self._not_ours(self.manifest)
        self._header = [*dict.fromkeys([*_HEADER, *filter(None, table.header)])]
        rows = (dict(zip(table.header, cells, strict=False)) for _, cells in table.rows)
        self.rows = [row for row in rows if self._has_image(row)]

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other fetches out, and loads the manifest."""
        self.load()
        check_untouched(self.report)
        self._work.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self._work / "lock").acquire(blocking=False)
        except Timeout:
            message = f"another fetch is writing to {self.root}; wait for it to end"
            raise OptionError("folder_in_use", message) from None
        with lock:
            self.load()
            yield

    @contextmanager
    def adding(self, other_columns: Sequence[str] = ()) -> Iterator[None]:
        """Within this, and after a kill, the manifest lists just the images that are there."""
        self._header = [*dict.fromkeys([*self._header, *other_columns])]
        self._rewrite()
        try:
            yield
        finally:
            self.rows = sorted(filter(self._has_image, self.rows), key=lambda row: row["path"])
            self._rewrite()

    def add(self, photo: Photo, data: bytes, suffix: str) -> None:
        cells = {name: getattr(photo, name) for name in MANIFEST_FIELDS} | dict(photo.other_columns)
        row = {name: " ".join(text.split())[:_LONGEST_CELL] for name, text in cells.items()}
        row["path"] = file_stem(photo) + suffix
        partial, path = self._work / "image.partial", self.root / row["path"]
        partial.write_bytes(data)
        path.parent.mkdir(exist_ok=True)
        self.rows.append(row)
        # The row comes first: the next fetch drops a row that has no image, and fetches it again.
        with self.manifest.open("ab") as manifest:
            manifest.writelines(islice(self._lines([row]), 1, None))
            manifest.flush()
            partial.replace(path)

    def unlisted_copy(self, photo: Photo) -> bytes | None:
        """The photo's file, where that has outlived its row."""
        stem = file_stem(photo)
        paths = (self.root / (stem + suffix) for suffix in SUFFIXES)
        return next((path.read_bytes() for path in paths if path.is_file()), None)

    def resizable_images(self) -> Iterator[Path]:
        """Those that count against iNaturalist's allowance."""
        rows = (row for row in self.rows if at_size(row.get("image_url", ""), "medium"))
        return (self.root / row["path"] for row in rows)

    def withdraw_labels(self, is_disputed: Callable[[str], bool]) -> list[dict[str, str]]:
        """Of the photos at such addresses, unless the user gave them. Gives the rows as before."""
        withdrawn = []
        for row in self.rows:
            label = row.get("species")
            is_as_fetched = label and row["path"].startswith(f"{species_folder(label)}/")
            if is_as_fetched and is_disputed(row.get("image_url", "")):
                withdrawn.append(dict(row))
                row["species"] = ""
        return withdrawn

    def strays(self) -> list[str]:
        """The files that training would take for images, and that no row lists."""
        listed = {row["path"] for row in self.rows}
        entries = Folder(self.root).entries
        return [entry for entry in entries if entry not in listed and not is_document(entry)]

    def write_report(self, rows: Sequence[Sequence[str]]) -> None:
        """Each row is a code, a name, an address and a message."""
        check_untouched(self.report)
        if rows:
            chunks = table_chunks(("code", "name", "image_url", "message"), rows)
            write_output(self.report, b"".join(chunks))
        else:
            self.report.unlink(missing_ok=True)

    def details(self) -> dict[str, Details]:
        """What earlier fetches learned of species, by the keys of their names."""
        return details_in(Folder(self.root))

    def write_details(self, details: dict[str, Details]) -> None:
        """Also into the rows, which are all that a service reads of an uploaded folder."""
        if details:
            write_whole(self.root / FETCH_DETAILS, b"".join(details_lines(details.values())))
        for row in self.rows:
            if found := details.get(parse_name(row.get("species", "")).key):
                row["family"] = row.get("family") or found.species.family or ""
                row["gbif_id"] = found.numbered(row.get("gbif_id")) or ""

    def species(self) -> list[str]:
        """The labels of its photos, and the names that it lists."""
        listed = self.names.read_text("utf-8-sig", "replace") if self.names.exists() else ""
        names = [*(row.get("species", "") for row in self.rows), *listed.splitlines()]
        return [*filter(None, dict.fromkeys(names))]

    def add_names(self, names: Iterable[str]) -> None:
        """To the list for `train --names`. What it has already, perhaps by hand, stays."""
        earlier = self.names.read_bytes().splitlines() if self.names.exists() else []
        lines = dict.fromkeys([*earlier, *(name.encode() for name in sorted(names))])
        write_whole(self.names, b"".join(line + b"\n" for line in lines))

    def _has_image(self, row: dict[str, str]) -> bool:
        path = self.root / row.get("path", "")
        return path.is_file() and path.stat().st_size > 0

    def _rewrite(self) -> None:
        write_whole(self.manifest, b"".join(self._lines(self.rows)))

    def _lines(self, rows: Iterable[dict[str, str]]) -> Iterator[bytes]:
        cells = ([row.get(name) for name in self._header] for row in rows)
        return table_chunks(self._header, cells)

    def _not_ours(self, manifest: Path) -> OptionError:
        return OptionError(
            "unwritable_output",
            f"{self.root} holds a {manifest.name} that fetch did not write; give another folder",
        )
