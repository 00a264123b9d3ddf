import io
import zipfile

import pytest

from leafset.datasets.manifests.manifest import ManifestFile
from leafset.datasets.preview import preview_manifest
from leafset.datasets.reader import open_collection, read_archive
from leafset.errors import DatasetError
from tests.support.zips import zip_bytes

DWC = "http://rs.tdwg.org/dwc/terms/"
ARCHIVE = {
    "meta.xml": f"""<archive xmlns="http://rs.tdwg.org/dwc/text/">
      <core rowType="{DWC}Occurrence" encoding="ISO-8859-1" fieldsTerminatedBy=";"
            fieldsEnclosedBy="'">
        <files><location>data/specimens.csv</location></files><id index="0"/>
        <field index="1" term="{DWC}scientificName"/><field index="2" term="{DWC}catalogNumber"/>
        <field index="3" term="{DWC}locality"/><field term="{DWC}country" default="France"/>
      </core>
      <extension rowType="http://rs.gbif.org/terms/1.0/Multimedia" fieldsTerminatedBy="\\t"
                 ignoreHeaderLines="1">
        <files><location>multimedia.txt</location></files><coreid index="0"/>
        <field index="1" term="http://purl.org/dc/terms/identifier"/>
      </extension></archive>""",
    "data/specimens.csv": "41;Acer opalus;X1;'Sète; port'\n42;Olea;X2\n43;Ficus;X3\n".encode("l1"),
    "multimedia.txt": "id\turl\n42\thttps://example.invalid/full/sheet%20b.jpg?size=2\n",
    "verbatim.txt": "catalogNumber\tscientificName\nX1\tsomething else\n",
}
IMAGES = {"X1.jpg": "a", "sheet b.jpg": "b", "43.jpg": "c"}


def check(collection):
    plants = collection.plants()
    assert [(p.plant_id, p.species, p.leaves[0].read()) for p in plants] == [
        *(("X1", "Acer opalus", b"a"), ("X2", "Olea", b"b"), ("X3", "Ficus", b"c"))
    ]
    assert (plants[0].columns["locality"], plants[1].columns["country"]) == ("Sète; port", "France")
    assert collection.notices == ()


def test_an_archive_is_read_by_its_descriptor_in_every_way_that_it_can_be_given(tmp_path):
    wrapped = {f"download/{name}": content for name, content in (ARCHIVE | IMAGES).items()}
    for name, files in (("list", ARCHIVE), ("images", IMAGES), ("both", wrapped)):
        (tmp_path / f"{name}.zip").write_bytes(zip_bytes(files))
        with zipfile.ZipFile(tmp_path / f"{name}.zip") as archive:
            archive.extractall(tmp_path / name)
    for name in ("both", "both.zip", "both/download"):
        with open_collection([tmp_path / name]) as collection:
            check(collection)
    for name in ("list", "list.zip", "list/meta.xml"):
        with open_collection([tmp_path / name], images=tmp_path / "images") as collection:
            check(collection)
    manifest = ManifestFile("list.zip", zip_bytes(ARCHIVE))
    check(read_archive(io.BytesIO(zip_bytes(IMAGES)), manifest=manifest))
    with (
        pytest.raises(DatasetError, match="--images DIR"),
        open_collection([tmp_path / "list.zip"]),
    ):
        pass


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("data/specimens", "gone", "lacks gone.csv"),
        ("data/specimens", "../specimens", "lacks"),
        ("Occurrence", "Taxon", "no table of occurrences"),
        ('index="3"', 'index="999999999"', "meta.xml is damaged"),
        ("</archive>", "", "meta.xml is damaged"),
    ],
)
def test_a_faulty_archive_names_the_cause(old, new, cause):
    files = ARCHIVE | IMAGES | {"meta.xml": ARCHIVE["meta.xml"].replace(old, new)}
    with pytest.raises(DatasetError, match=cause):
        read_archive(io.BytesIO(zip_bytes(files)))


def test_a_preview_says_which_column_is_read_as_what():
    preview = preview_manifest(None, io.BytesIO(zip_bytes(ARCHIVE | IMAGES)))
    assert preview.field_headers == {"species": "scientificName", "plant_id": "catalogNumber"}
    assert (preview.rows[1], preview.problem) == (["42", "Olea", "X2", "", "France"], None)
    assert preview_manifest(None, io.BytesIO(zip_bytes(IMAGES))) is None


def test_a_preview_of_unknown_headers_offers_them_to_choose_from():
    table = "Cliché;Essence\na.jpg;Olea\n"
    file, archive = ManifestFile("m.csv", table.encode()), io.BytesIO(zip_bytes({"m.csv": table}))
    for preview in (preview_manifest(file), preview_manifest(None, archive)):
        assert (preview.headers, preview.problem.code) == (["Cliché", "Essence"], "missing_column")
    chosen = preview_manifest(file, columns={"path": "Cliché"})
    assert (chosen.problem, chosen.notices[0].code) == (None, "no_label_checked")
