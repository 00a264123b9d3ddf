"""Time and memory to read awkward manifests as they grow: python -m benchmarks.manifests"""

import io
import resource
import time
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import openpyxl
from openpyxl.xml.constants import ARC_CONTENT_TYPES, SHARED_STRINGS

from benchmarks.common import MAXRSS_UNIT, print_table
from leafset.datasets.manifests.manifest import ManifestFile
from leafset.datasets.reader import read_archive

SIZES = (10_000, 100_000)
NAMESPACE = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'


def paths(rows: int, prefix: str = "") -> bytes:
    lines = (f"{prefix}P{number}/leaf.jpg,P{number}\n" for number in range(rows))
    return "".join(["path,plant_id\n", *lines]).encode()


def ids(rows: int) -> bytes:
    return "".join(["catalogNumber\n", *(f"P{number:08}\n" for number in range(rows))]).encode()


def workbook(rows: int, *, coloured: bool = False, bloated: bool = False) -> bytes:
    """`bloated` spreads the rows down the sheet, each with a style and a merge of its own."""
    template, sheet = io.BytesIO(), openpyxl.Workbook()
    sheet.save(template)
    step = 1_000_000 // rows if bloated else 1
    texts = ["path", *(f"P{number}/leaf.jpg" for number in range(rows))]
    lines = (
        f'<row r="{1 + at * step}"><c r="A{1 + at * step}" t="s" s="{at * bloated}"><v>{at}</v></c>'
        + f'<c r="XFD{1 + at * step}" s="1"/>' * coloured
        + "</row>"
        for at in range(len(texts))
    )
    merges = (
        f'<mergeCell ref="B{n * step + 1}:XFC{n * step + 2}"/>' for n in range(rows * bloated)
    )
    style = '<xf numFmtId="0" fillId="1"/>'
    parts = {
        "xl/worksheets/sheet1.xml": f'<worksheet {NAMESPACE}><dimension ref="A1:XFD1048576"/>'
        f"<sheetData>{''.join(lines)}</sheetData><mergeCells>{''.join(merges)}</mergeCells>"
        "</worksheet>",
        "xl/sharedStrings.xml": f"<sst {NAMESPACE}><si><t>{'</t></si><si><t>'.join(texts)}"
        "</t></si></sst>",
        "xl/styles.xml": f"<styleSheet {NAMESPACE}><cellXfs>{style * (2 + rows * bloated)}"
        "</cellXfs></styleSheet>",
    }
    file = io.BytesIO()
    with zipfile.ZipFile(template) as old, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as new:
        files = {name: old.read(name).decode() for name in old.namelist()} | parts
        if "sharedStrings" not in (types := files[ARC_CONTENT_TYPES]):
            strings = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{SHARED_STRINGS}"/>'
            files[ARC_CONTENT_TYPES] = types.replace("</Types>", f"{strings}</Types>")
        for name, content in files.items():
            new.writestr(name, content)
    return file.getvalue()


CASES: dict[str, Callable[[int], bytes]] = {
    "CSV": paths,
    "CSV with another computer's paths": partial(paths, prefix="D:/Photos/2026/"),
    "CSV of zero-padded ids": ids,
    "xlsx": workbook,
    "xlsx coloured in its last column": partial(workbook, coloured=True),
    "the same, with far rows, styles and merges": partial(workbook, coloured=True, bloated=True),
}


def write_zip(path: Path, rows: int) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for number in range(rows):
            archive.writestr(f"P{number}/leaf.jpg", b"")


def write_manifest(path: Path, case: str, rows: int) -> None:
    path.write_bytes(CASES[case](rows))


def measure(archive: Path, manifest: Path, rows: int) -> str:
    """Processor time, and the growth of the peak memory."""
    file = ManifestFile("manifest", manifest.read_bytes())
    before, started = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    with archive.open("rb") as opened:
        leaves = read_archive(opened, manifest=file).leaves
    seconds = time.process_time() - started
    grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * MAXRSS_UNIT
    assert sum(leaf.problem is None for leaf in leaves) == len(leaves) == rows
    return f"{seconds:.1f} s, {grown / 1e6:.0f} MB"


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)

        def apart(step: Callable[[], str | None]) -> str | None:
            """In a process of its own, as a process's peak memory never falls."""
            with ProcessPoolExecutor(1, get_context("fork")) as process:
                return process.submit(step).result()

        def figures(case: str) -> Iterator[str | None]:
            for rows in SIZES:
                apart(partial(write_manifest, folder / "manifest", case, rows))
                yield apart(partial(measure, folder / f"{rows}.zip", folder / "manifest", rows))

        for rows in SIZES:
            apart(partial(write_zip, folder / f"{rows}.zip", rows))
        print_table(
            "Pairing a manifest with a zip in which every file is P<n>/leaf.jpg",
            ["manifest", *(f"{rows:,} rows" for rows in SIZES)],
            ([case, *figures(case)] for case in CASES),
        )


if __name__ == "__main__":
    main()
