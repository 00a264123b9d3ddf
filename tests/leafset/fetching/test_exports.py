import csv
import gzip
import io
import zipfile

import openpyxl
import pytest

from leafset.errors import DatasetError
from leafset.fetching.criteria import Criteria
from leafset.fetching.exports import open_export
from leafset.fetching.photos import MANIFEST_FIELDS
from leafset.fetching.plan import planned
from leafset.tables import text as table_text
from tests.support.exports import (
    CC_BY_ND,
    INATURALIST_HEADER,
    NOWHERE,
    OCCURRENCE_HEADER,
    gbif_download,
    gbif_table,
    inaturalist_csv,
    medium,
    observation,
    occurrence,
    write_export,
)

OBSERVATIONS = [observation(1, user_name="Zoë"), observation(2, observed_on="2024-05-03")]
FIRST = {
    "species": "Quercus picta",
    "plant_id": "inaturalist:1",
    "observer": "user1",
    "latitude": "-40.5",
    "longitude": "172.25",
    "date": "2024-05-17",
    "coordinate_uncertainty": "8",
    "licence": "CC BY-NC",
    "credit": "Zoë",
    "family": "Fagaceae",
    "common_name": "Chêne peint",
    "taxon_id": "77",
    "gbif_id": "",
    "organ": "",
    "source": "iNaturalist",
    "record_url": f"{NOWHERE}/observations/1",
    "image_url": f"{NOWHERE}/photos/1/medium.jpg",
}


def chosen(path, columns=None, **criteria):
    """The photos as the manifest will have them, and what is left out."""
    with (
        open_export(path, columns) as export,
        planned(export.photos(), Criteria(100, **criteria)) as plan,
    ):
        photos = [
            plan.photo(share, turn + 1)
            for share in plan.shares.values()
            for turn in range(share.wanted)
        ]
        return sorted(photos, key=lambda photo: photo.image_url), dict(plan.left_out)


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def workbook(text):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [["My export"], *csv.reader(io.StringIO(text))]:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def through_french_excel():
    rows = [
        row
        | {name: str(row[name]).replace(".", ",") for name in ("latitude", "longitude")}
        | {"observed_on": "/".join(row["observed_on"].split("-")[::-1])}
        for row in OBSERVATIONS
    ]
    return ("Export;;\r\n;;\r\n" + inaturalist_csv(rows, delimiter=";") + ";;\r\n").encode("cp1252")


CLEAN = inaturalist_csv(OBSERVATIONS)
SAVED = {
    "clean.csv": CLEAN.encode(),
    "marked.csv": CLEAN.encode("utf-8-sig").rstrip(),
    "french.csv": through_french_excel(),
    "unicode.txt": inaturalist_csv(OBSERVATIONS, delimiter="\t").encode("utf-16"),
    "mac.csv": CLEAN.replace("\r\n", "\n").replace("\n", "\r").encode(),
    "joined.csv": (inaturalist_csv(OBSERVATIONS[:1]) + inaturalist_csv(OBSERVATIONS[1:])).encode(),
    "capitals.csv": CLEAN.replace("image_url", " Image URL").replace("license", "LICENSE").encode(),
    "pandas.csv": inaturalist_csv(
        [row | {"id": float(row["id"]), "taxon_id": 77.0} for row in OBSERVATIONS]
    ).encode(),
    "book.xlsx": workbook(CLEAN),
    "export.csv.gz": gzip.compress(CLEAN.encode(), mtime=0),
    "export.csv.zip": zipped({"observations-1.csv": CLEAN, "README.txt": "Exported."}),
}


@pytest.mark.parametrize("name", SAVED)
def test_an_inaturalist_export_reads_the_same_however_it_was_saved(name, tmp_path, monkeypatch):
    monkeypatch.setattr(table_text, "_BLOCK_BYTES", 50)
    (tmp_path / name).write_bytes(SAVED[name])
    (first, second), left_out = chosen(tmp_path / name)
    assert dict(zip(MANIFEST_FIELDS, first, strict=False)) == FIRST
    assert (second.date, second.credit, second.other_columns) == ("2024-05-03", "user2", ())
    assert not left_out


def test_each_row_that_is_left_out_is_counted_under_its_reason(tmp_path):
    export = write_export(
        tmp_path,
        [
            observation(1, quality_grade="\uff32esearch grade"),
            observation(2, quality_grade="needs_id"),
            observation(3, quality_grade="casual"),
            observation(4, license=""),
            observation(5, license="CC-BY-NC-ND"),
            observation(6, image_url="https://static.inaturalist.org/photos/6/medium.jpg"),
            observation(7, "Quercus"),
            observation(8, "Fagaceae"),
            observation(9, "Quercus cf. picta"),
            observation(10, ""),
            observation(11, "Turdus merula", iconic_taxon_name="Aves"),
            observation(12, image_url=""),
            observation(13, image_url="file:///leaf.jpg"),
            observation(14, image_url=f"{NOWHERE}/photos/1/large.jpeg"),
        ],
    )
    with export.open("a") as file:
        file.write("15" + ",x" * len(INATURALIST_HEADER) + "\n")
    photos, left_out = chosen(export)
    assert [photo.plant_id for photo in photos] == ["inaturalist:1"]
    assert left_out == {
        **{"not_research_grade": 2, "licence": 3, "above_species": 2, "doubtful_name": 1},
        **{"no_name": 1, "not_a_plant": 1, "no_image": 1, "not_http": 1, "repeated": 1},
        "invalid_row": 1,
    }
    assert len(chosen(export, any_grade=True, licences=None)[0]) == 6


def test_a_photo_that_two_species_share_is_left_out_whatever_became_of_the_other(tmp_path):
    def sharing(number, other, name, **changes):
        return observation(number, name, image_url=f"{NOWHERE}/photos/{other}/large.jpg", **changes)

    rows = [
        *(observation(1), sharing(11, 1, "Hedera picta")),
        *(observation(2), sharing(12, 2, "Hedera picta", quality_grade="needs_id")),
        *(observation(3), sharing(13, 3, "Apis picta", iconic_taxon_name="Insecta")),
        *(observation(4), sharing(14, 4, "Quercus"), sharing(15, 4, "Quercus picta var. alta")),
    ]
    photos, left_out = chosen(write_export(tmp_path, rows))
    assert [photo.plant_id for photo in photos] == ["inaturalist:3", "inaturalist:4"]
    assert left_out["conflicting_duplicates"] == 3


def test_what_a_search_of_gbif_leaves_out_is_left_out_of_a_download(tmp_path):
    kinds = [
        ("HUMAN_OBSERVATION", "PRESENT", ""),
        ("PreservedSpecimen", "", "2"),
        ("FOSSIL_SPECIMEN", "PRESENT", ""),
        ("http://rs.tdwg.org/dwc/terms/FossilSpecimen", "", ""),
        ("HUMAN_OBSERVATION", "ABSENT", ""),
        ("Human observation", "notDetected", "1"),
        ("HUMAN_OBSERVATION", "", "0"),
        ("MATERIAL_CITATION", "PRESENT", ""),
    ]
    terms = ["basisOfRecord", "occurrenceStatus", "individualCount"]
    records = [occurrence(n, **dict(zip(terms, x, strict=True))) for n, x in enumerate(kinds)]
    files = gbif_download(records, [medium(n, f"{NOWHERE}/{n}.jpg") for n in range(len(kinds))])
    files["occurrence.txt"] = gbif_table(["gbifID", "species", *terms], records)
    (tmp_path / "gbif.zip").write_bytes(zipped(files))
    photos, left_out = chosen(tmp_path / "gbif.zip")
    assert [photo.plant_id for photo in photos] == ["gbif:0", "gbif:1"]
    assert left_out == {"fossil": 2, "absent": 3, "other_basis": 1}


@pytest.mark.parametrize("header", ["Lizenz", "dc:rights", "Conditions", "attribution"])
def test_licences_are_checked_under_any_header(header, tmp_path):
    terms = ["(c) Ana (CC BY)", "(c) Ana - all rights reserved", ""]
    rows = [f"{NOWHERE}/{n}.jpg,Acer pictum,C. picta,{each}" for n, each in enumerate(terms)]
    (tmp_path / "export.csv").write_text("\n".join([f"url,species,host,{header}", *rows]))
    photos, left_out = chosen(tmp_path / "export.csv")
    assert ([photo.licence for photo in photos], left_out) == (["CC BY"], {"licence": 2})


def test_an_obscured_place_is_uncertain_and_a_private_one_is_never_read(tmp_path):
    hidden = {"private_latitude": 12.345, "private_longitude": 54.321}
    obscured = observation(1, coordinates_obscured="TRUE", public_positional_accuracy="", **hidden)
    private = observation(2, geoprivacy="private", latitude="", longitude="", **hidden)
    photos, _ = chosen(write_export(tmp_path, [obscured, private]))
    assert (photos[0].latitude, photos[0].coordinate_uncertainty) == ("-40.5", "28000")
    assert photos[1].latitude == ""
    assert "12.345" not in str(photos)


DOWNLOAD = gbif_download(
    [
        occurrence(5000000001, locality="x" * 200_000),
        occurrence(5000000002, basisOfRecord="PRESERVED_SPECIMEN", countryCode="AU"),
        occurrence(5000000003),
        occurrence(5000000004, species="", scientificName="Quercus L.", taxonRank="GENUS"),
        occurrence(5000000005, identificationQualifier="cf."),
    ],
    [
        medium(5000000002, f"{NOWHERE}/3.jpg", title='"Unclosed'),
        medium(5000000001, f"{NOWHERE}/1.jpg", creator="Lens"),
        medium(5000000001, f"{NOWHERE}/2.jpg", rightsHolder="Museum"),
        medium(5000000001, f"{NOWHERE}/4.jpg", license=CC_BY_ND),
        medium(5000000001, f"{NOWHERE}/5.jpg", license=""),
        medium(5000000003, f"{NOWHERE}/6.mp3", type="Sound", format="audio/mpeg"),
        medium(5000000004, f"{NOWHERE}/7.jpg"),
        medium(5000000005, f"{NOWHERE}/8.jpg"),
        medium(5000000009, f"{NOWHERE}/9.jpg"),
    ],
)


@pytest.mark.parametrize("given", ["gbif.zip", "wrapped.zip", "", *list(DOWNLOAD)[0:5:2]])
def test_a_gbif_download_joins_photos_with_their_own_licences_to_records(given, tmp_path):
    (tmp_path / "verbatim").mkdir()
    for name, data in DOWNLOAD.items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "gbif.zip").write_bytes(zipped(DOWNLOAD))
    (tmp_path / "wrapped.zip").write_bytes(zipped({f"0001/{n}": d for n, d in DOWNLOAD.items()}))
    photos, left_out = chosen(tmp_path / given)
    assert [(photo.plant_id, photo.credit, photo.organ) for photo in photos] == [
        ("gbif:5000000001", "Lens", ""),
        ("gbif:5000000001", "Museum", ""),
        ("gbif:5000000002", "Recorder 5000000002", "sheet"),
    ]
    first = photos[0]
    assert (first.species, first.licence, first.date) == (
        "Quercus picta",
        "CC BY 4.0",
        "2021-06-02",
    )
    assert (first.observer, first.gbif_id, first.taxon_id) == ("Recorder 5000000001", "10", "")
    assert first.source == "Drawn trees, through GBIF"
    assert left_out == {
        **{"licence": 2, "no_image": 1, "above_species": 1, "doubtful_name": 1, "no_record": 1}
    }
    assert len(chosen(tmp_path / given, country="AU")[0]) == 1


def test_an_archive_is_fetched_as_its_descriptor_describes_it(tmp_path):
    dwc, dc = "http://rs.tdwg.org/dwc/terms/", "http://purl.org/dc/terms/"
    archive = {
        "meta.xml": f"""<archive><core rowType="{dwc}Occurrence" fieldsTerminatedBy=";">
            <files><location>sheets.csv</location></files><id index="1"/>
            <field index="0" term="{dwc}scientificName"/></core>
            <extension rowType="http://rs.gbif.org/terms/1.0/Multimedia">
            <files><location>scans.csv</location></files><coreid index="0"/>
            <field index="1" term="{dc}identifier"/><field term="{dc}license" default="CC0"/>
            </extension></archive>""",
        "sheets.csv": "Acer pictum;A7\n",
        "scans.csv": f"A7,{NOWHERE}/a.jpg\n",
    }
    (tmp_path / "sheets.zip").write_bytes(zipped(archive))
    (photo,), _ = chosen(tmp_path / "sheets.zip")
    assert (photo.species, photo.plant_id, photo.licence) == ("Acer pictum", "A7", "CC0")


def test_any_table_with_addresses_keeps_its_ids_and_its_other_columns(tmp_path):
    (tmp_path / "trees.csv").write_text(
        "Tree no,Genus,Epithet,Lat,Long,Collector,Where,Web,view\n"
        f"007,Acer,pictum,43° 30' N,3.5,Ana,Park,{NOWHERE}/a.jpg | {NOWHERE}/b.jpg,scan\n",
        encoding="utf-8",
    )
    photos, _ = chosen(tmp_path / "trees.csv", {"url": "web"}, unknown_licences=True)
    assert [photo.image_url[-5:] for photo in photos] == ["a.jpg", "b.jpg"]
    assert photos[0][:4] == ("Acer pictum", "007", "Ana", "43.5")
    assert (photos[0].licence, photos[0].source) == ("Not stated", "trees.csv")
    assert dict(photos[0].other_columns) == {"Where": "Park", "view": "scan"}


REFUSED = {
    "simple.csv": (gbif_table(OCCURRENCE_HEADER, [occurrence(1)]), "as a Darwin Core Archive"),
    "no-photos.csv": (CLEAN.replace("image_url", "x").replace(".jpg", "").encode(), "image_url"),
    "paths.csv": (b"path,species\na.jpg,Acer pictum\n", "--column url=HEADER"),
    "empty.csv": (b"", "is empty"),
    "header.csv": (inaturalist_csv([]).encode(), "has a header but no rows"),
    "quote.csv": (CLEAN.encode() + b'3,"open\n', "row 4: a quotation mark"),
    "cut.zip": (zipped(DOWNLOAD)[:-40], "download it again"),
    "two.zip": (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), "give the one that you mean"),
    "multimedia.txt": (DOWNLOAD["multimedia.txt"], "keep occurrence.txt beside it"),
    "rounded.zip": (zipped(gbif_download([occurrence("5E+09")], [])), "a spreadsheet rounded"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_source_that_cannot_be_used_says_what_to_do(name, tmp_path):
    data, advice = REFUSED[name]
    (tmp_path / name).write_bytes(data)
    with pytest.raises(DatasetError, match=advice):
        chosen(tmp_path / name)
