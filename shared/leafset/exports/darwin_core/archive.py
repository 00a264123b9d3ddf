"""The archive's files, zipped as they are written."""

import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

from zipstream import ZIP_DEFLATED, ZipStream

from leafset.exports.darwin_core.occurrences import Occurrences
from leafset.exports.darwin_core.privacy import Privacy
from leafset.exports.darwin_core.terms import DWC, term_uri
from leafset.exports.eml import DatasetDescription
from leafset.results.outcome import PlantOutcome

_SPOOL_BYTES = 1 << 20


def dwca_chunks(
    outcomes: Iterable[PlantOutcome],
    columns: Sequence[str],
    dataset: DatasetDescription,
    privacy: Privacy,
) -> Iterator[bytes]:
    """Columns that are Darwin Core terms keep their term; others go to `dynamicProperties`."""
    occurrences = Occurrences(columns, privacy)
    core, extension = occurrences.core_terms, occurrences.extension_terms

    def core_lines(spool: IO[bytes]) -> Iterator[bytes]:
        yield _line(["id", *core])
        spool.write(_line(["coreid", *extension]))
        for number, outcome in enumerate(outcomes, start=1):
            occurrence, identifications = occurrences.describe(outcome)
            yield _line([str(number), *(occurrence.get(term, "") for term in core)])
            for row in identifications:
                spool.write(_line([str(number), *(row.get(term, "") for term in extension)]))
        spool.seek(0)

    # A zip is written one file after another, so the extension's rows wait in a spool.
    with tempfile.SpooledTemporaryFile(_SPOOL_BYTES) as spool:
        archive = ZipStream(compress_type=ZIP_DEFLATED)
        archive.add(_descriptor(core, extension), "meta.xml")
        archive.add(dataset.to_eml(), "eml.xml")
        archive.add(core_lines(spool), "occurrence.txt")
        archive.add(iter(lambda: spool.read(_SPOOL_BYTES), b""), "identification.txt")
        yield from filter(None, archive)


def _line(cells: Sequence[str]) -> bytes:
    return ("\t".join(re.sub(r"[\t\r\n]+", " ", cell) for cell in cells) + "\n").encode()


def _descriptor(core: Sequence[str], extension: Sequence[str]) -> str:
    def table(tag: str, row_type: str, key: str, terms: Sequence[str]) -> str:
        fields = "".join(
            f'    <field index="{index}" term="{term_uri(term)}"/>\n'
            for index, term in enumerate(terms, start=1)
        )
        return (
            f'  <{tag} rowType="{DWC}{row_type}" encoding="UTF-8" fieldsTerminatedBy="\\t"'
            ' linesTerminatedBy="\\n" fieldsEnclosedBy="" ignoreHeaderLines="1">\n'
            f"    <files><location>{row_type.lower()}.txt</location></files>\n"
            f'    <{key} index="0"/>\n{fields}  </{tag}>\n'
        )

    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<archive xmlns="http://rs.tdwg.org/dwc/text/" metadata="eml.xml">\n'
        + table("core", "Occurrence", "id", core)
        + table("extension", "Identification", "coreid", extension)
        + "</archive>\n"
    )
