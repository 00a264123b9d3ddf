import io
import zipfile

import openpyxl
import pytest

from leafset.datasets.manifests.manifest import ManifestFile, read_manifest
from leafset.errors import DatasetError, ImageError
from leafset.files.limits import Limits
from leafset.observations.marks import Marks

CLEAN = 'path,plant_id,locality\né 1.jpg,007,"Forêt, Sète"\nb.jpg,7,Lattes\n'
ROWS = [("é 1.jpg", ["007"], ["Forêt, Sète"]), ("b.jpg", ["7"], ["Lattes"])]
MARKED = "path;base_x;base_y;apex_x;apex_y;edge_x;edge_y\na.jpg;"


def read(data, limits=None, **columns):
    data = data.encode() if isinstance(data, str) else data
    return read_manifest(ManifestFile("m.csv", data), columns, limits or Limits())


def summary(manifest):
    return [(row.field("path"), row.ids, list(row.columns.values())) for row in manifest.rows]


def saved(workbook):
    file = io.BytesIO()
    workbook.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("é", "e\u0301"),
        CLEAN.rstrip(),
        CLEAN.replace("\n", "," * 16_000 + "\n"),
        'path\tplant_id\tlocality\r\né 1.jpg\t007\t"Forêt, Sète"\r\nb.jpg\t7\tLattes\r\n',
        CLEAN + "path,plant_id,locality\n,,\n\n",
        "Species\n\n" + CLEAN,
        "sep=;\r\nTrip, 2026;;\r\n;;\r\nPATH;Plant ID ;Locality\r\né 1.jpg;007;Forêt, Sète\r\n"
        ";;\r\nb.jpg;7;Lattes\r\n",
        "File name\tplantId\tlocality\né 1.jpg\t007\tForêt, Sète\nb.jpg\t7\tLattes\n",
        'path, plant_id, locality\né 1.jpg , 007, "Forêt, Sète"\nb.jpg, 7, Lattes\n',
        ',"path","plant_id","locality",\n1,"é 1.jpg","007","Forêt, Sète",\n2,"b.jpg",7,"Lattes"\n',
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(data):
    assert summary(read(data)) == ROWS


def test_a_workbook_reads_as_excel_shows_it():
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes on this trip"])
    sheet = workbook.create_sheet("Leaves")
    for row in [["Trip"], [], ["Path", "Plant ID"], ["a", 7], ["b"], ["c", 7.0], ["d", "=1+1"]]:
        sheet.append(row)
    sheet["B4"].number_format = "000"
    sheet.merge_cells("B4:B5")
    rows = read(saved(workbook)).rows
    assert [(row.number, row.ids) for row in rows] == [
        (4, ["007"]),
        (5, ["007"]),
        (6, ["7"]),
        (7, ["=1+1"]),
    ]


def test_darwin_core_takes_the_occurrence_id_and_else_the_catalog_number():
    first, second = read(
        "gbifID,dwc:catalogNumber,occurrenceID,scientificName,recordedBy\n"
        "99,MPU1,urn:1,Quercus ilex L.,A\n98,MPU2,,Olea europaea L.,B\n"
    ).rows
    assert (first.ids, second.ids) == (["urn:1", "MPU1", "99"], ["MPU2", "98"])
    assert (first.field("species"), first.field("photographer")) == ("Quercus ilex L.", "A")
    assert first.field("gbif_id") is None


def test_a_bare_id_is_the_plant_in_an_inaturalist_export_but_not_beside_a_path():
    (row,) = read("id,user_login,image_url,scientific_name\n42,a,photos/42,Olea europaea\n").rows
    assert (row.ids, row.field("photographer"), row.field("path")) == (["42"], "a", None)
    assert read("id,path\n1,a.jpg\n").rows[0].ids == []


def test_any_header_can_be_mapped():
    (row,) = read("Cliché;Arbre;plant_id\na.jpg;12;x\n", path="cliché", plant_id="Arbre").rows
    assert (row.field("path"), row.ids) == ("a.jpg", ["12"])
    assert row.columns == {"Arbre": "12", "plant_id": "x"}


def test_a_missing_value_written_by_r_joins_no_plants():
    assert [row.ids for row in read("path,plant_id\na,NA\nb,NA\n").rows] == [[], []]


@pytest.mark.parametrize("cells", ["0.5;0.9;0.5;0.1;0.8;0.5", "0,5;0,9;,5;10%;0,80;50 %"])
def test_marks_are_fractions(cells):
    assert read(MARKED + cells).rows[0].marks() == Marks((0.5, 0.9), (0.5, 0.1), (0.8, 0.5))


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ("120;400;120;30;200;200", "not pixels"),
        ("0.5;0.9;0.5;0.1;;", "edge_x is empty"),
        ("0.5;top;0.5;0.1;0.8;0.5", "base_y is 'top'"),
    ],
)
def test_bad_marks_name_the_row_and_the_cause(cells, cause):
    with pytest.raises(ImageError, match=f"row 2: .*{cause}"):
        read(MARKED + cells).rows[0].marks()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "is empty"),
        ("path,species\n", "no rows"),
        ("a.jpg,Quercus ilex\n", "no path column.*a.jpg, Quercus ilex.*Say which column"),
        ("path\na\n".encode("utf-16-le"), "save it as CSV UTF-8"),
        (bytes(range(256)), "save it as CSV UTF-8"),
        ('path,note\na.jpg,"never closed\nb.jpg,x\n', "row 2: a quotation mark"),
        (b"\xd0\xcf\x11\xe0 and so on", "save it as xlsx or CSV"),
        (b"PK\x03\x04 cut short", "not a readable xlsx"),
    ],
)
def test_an_unreadable_manifest_names_the_cause(data, cause):
    with pytest.raises(DatasetError, match=cause):
        read(data)


def test_limits_on_size_and_rows():
    with pytest.raises(DatasetError, match="over the limit of 10 bytes"):
        read(CLEAN, Limits(max_manifest_bytes=10))
    with pytest.raises(DatasetError, match="over 1 rows"):
        read(CLEAN, Limits(max_entries=1))


@pytest.mark.parametrize("name", ["Бук", "лещина_1", "榛", "Ø", "δρυς", "ª", "Dąb"])
def test_valid_utf8_is_always_read_as_utf8(name):
    rows = read("path,species\n" + f"a.jpg,{name}\n" * 6).rows
    assert {row.label for row in rows} == {name}


@pytest.mark.parametrize("first", ["gbifID", "catalogNumber"])
@pytest.mark.parametrize(
    "localities",
    [['"Old Mill meadow', "park"], ['"Old Mill" by the "Pond"', '"Hill"'], ['"Old', 'Mill"']],
)
def test_tab_separated_downloads_have_no_quoting(first, localities):
    lines = [f"{number}\t{locality}\tFR\n" for number, locality in enumerate(localities)]
    rows = read("".join([f"{first}\tlocality\tcountryCode\n", *lines])).rows
    assert [row.columns["locality"] for row in rows] == localities


@pytest.mark.parametrize(
    "header",
    [
        "File,Catalogue number,Label",
        "Photo,Accession no.,Botanical name",
        "Picture file,Barcode,Determination",
        "Photos,Catalogue N°,Sci. name",
        "Images,Herbarium no.,Name on label",
        "SCAN,Cat. No,Full Name",
        "Image file name,Specimen #,Taxon",
    ],
)
def test_everyday_headers_are_recognised(header):
    manifest = read(f"{header}\na.jpg,X-1,Acer opalus\n")
    (row,) = manifest.rows
    assert (row.field("path"), row.ids, row.label) == ("a.jpg", ["X-1"], "Acer opalus")
    assert list(manifest.layout.field_headers.values()) == [
        header.split(",")[at] for at in (0, 2, 1)
    ]
    assert manifest.notices() == []


def test_vague_headers_give_way():
    (row,) = read("Barcode,Photo,Label,Taxon\n1,yes,Found by a wall,\n").rows
    assert (row.field("path"), row.label) == (None, None)


@pytest.mark.parametrize(
    ("header", "cells", "label"),
    [
        ("Genus,Species", "Sophora,japonica", "Sophora japonica"),
        ("Genus,Species", "Sophora,Japonica L.", "Sophora Japonica L."),
        ("Genus,Species", "Sophora,S. japonica", "Sophora japonica"),
        ("Genus,Species", "Platanus,x hispanica", "Platanus x hispanica"),
        ("Genus,Species", "Styphnolobium,Sophora japonica", "Sophora japonica"),
        ("Genus,Species", "Sophora,SOPHORA JAPONICA", "SOPHORA JAPONICA"),
        ("Genus,Species", "Sophora,", "Sophora"),
        ("Genus,Species", "Sophora,sophora", "sophora"),
        ("Genus,Species", "Sophora,sophora_japonica", "sophora_japonica"),
        ("Genus,Epithet,Variety,Label", "Pinus,nigra,corsicana,7", "Pinus nigra var. corsicana"),
        ("species,genus,specificEpithet", "Acer,Acer,opalus", "Acer"),
        ("Genus,Sp.", "Acer,opalus", "Acer opalus"),
        ("Genus,Species", "Salix,alba x Salix fragilis", "Salix alba x Salix fragilis"),
        ("Genus,Species,Rank,Subspecies", "Pinus,nigra,var.,laricio", "Pinus nigra var. laricio"),
        ("Genus,Species,Latin name", "Acer,opalus,Acer cf. opalus", "Acer cf. opalus"),
        ("Species,Latin name", "opalus,Acer opalus", "Acer opalus"),
        ("genus,specificEpithet,scientificName", "Acer,opalus,Acer", "Acer opalus"),
        ("genus,scientificName", "Acer,Negundo Boehm.", "Negundo Boehm."),
        ("genus,specificEpithet", "Acer,opalus", "Acer opalus"),
        ("genus,species,scientificName", "Quercus,,Quercus L.", "Quercus L."),
    ],
)
def test_a_label_is_put_together_from_its_columns(header, cells, label):
    assert read(f"path,{header}\na.jpg,{cells}\n").rows[0].label == label


def test_of_equal_headers_the_first_is_read_unless_another_is_chosen():
    text = "path,scientificName,locality,scientificName\na,Acer L.,wood,Acer opalus\n"
    assert read(text).rows[0].label == "Acer L."
    (notice,) = read(text).notices()
    assert (notice.code, "'scientificName (4)'" in notice.message) == ("repeated_header", True)
    chosen = read(text, species="scientificName (4)")
    assert (chosen.rows[0].label, chosen.notices()) == ("Acer opalus", [])


def test_the_gbif_id_of_a_download_can_be_chosen_as_the_plant():
    (row,) = read("gbifID\toccurrenceID\tspeciesKey\n41\turn:1\t9\n", plant_id="gbifID").rows
    assert (row.ids, row.field("gbif_id")) == (["41"], "9")


@pytest.mark.parametrize(
    "id",
    [
        *("s.n.", "S.N", "Roux s. n.", "unknown", "1.10000E+12", "1,1E+12", "1.1e12", "[s.n.]"),
        *("s/nº", "not recorded", "uncatalogued", "no tag", "Null", "<NA>", "XXX", "########"),
    ],
)
def test_a_placeholder_is_no_id(id):
    manifest = read(f"file;catalogNumber;species\na;{id};Acer\nb;{id};Acer\nc;1E5;Acer\n")
    assert [row.ids for row in manifest.rows] == [[], [], ["1E5"]]
    (notice,) = manifest.notices()
    assert (notice.code, id in notice.message) == ("placeholder_ids", True)


@pytest.mark.parametrize(
    ("text", "columns"),
    [("path,Arbre\na,Acer", {}), ("path,species\na,", {}), ("path,Label\na,x", {"species": ""})],
)
def test_a_manifest_that_checks_no_label_says_so(text, columns):
    assert [notice.code for notice in read(text, **columns).notices()] == ["no_label_checked"]


def test_a_manifest_that_checks_only_genera_says_so():
    assert [n.code for n in read("path,Genus,Art\na,Acer,opalus").notices()] == ["only_genera"]


def test_a_gbif_id_in_any_case_is_the_plant_if_nothing_else_is():
    assert read("gbifid,species\n41,Acer opalus\n").rows[0].ids == ["41"]


def test_a_count_of_images_is_no_path():
    with pytest.raises(DatasetError, match="no path column"):
        read("species,images\nAcer opalus,12\n")


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_valid_utf8_is_utf8_whatever_an_archive_states(encoding):
    dwc, file = "http://rs.tdwg.org/dwc/terms/", io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("o.txt", "1,Forêt\n".encode(encoding))
        archive.writestr(
            "meta.xml",
            f'<archive><core rowType="{dwc}Occurrence" encoding="ISO-8859-1"><files>'
            '<location>o.txt</location></files><id index="0"/>'
            f'<field index="1" term="{dwc}locality"/></core></archive>',
        )
    assert read(file.getvalue()).rows[0].columns["locality"] == "Forêt"
