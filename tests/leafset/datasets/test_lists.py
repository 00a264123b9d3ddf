import io

import openpyxl
import pytest

from leafset.datasets.lists.checklists import checklist_in, read_checklist
from leafset.datasets.lists.determinations import DeterminationRow, parse_determinations
from leafset.datasets.lists.taxonomy import taxonomy_in
from leafset.errors import DatasetError
from leafset.files.limits import Limits
from leafset.names.taxonomy import Taxon
from leafset.tables.table import TableFile
from tests.support.zips import zip_bytes

NAMES = ("Acer opalus", "Quercus ilex", "Quercus robur")
ELM = Taxon("Ulmus minor", "1", ("Ulmus carpinifolia", "Ulmus foliacea"))


def parse_checklist(name, data, *limits):
    return checklist_in(TableFile.of(name, data), *limits)


def parse_taxonomy(name, data):
    return taxonomy_in(TableFile.of(name, data)).taxa


def workbook(*rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def refusal(parse, text, *limits):
    with pytest.raises(DatasetError) as raised:
        parse("list.csv", text.encode(), *limits)
    return f"{raised.value.code}: {raised.value.message}"


def test_a_checklist_is_read_however_it_is_written():
    texts = [
        "Acer opalus\nQuercus ilex\nQuercus robur",
        "\ufeffACER OPALUS Mill., 1768\r\n\r\nquercus_ilex\r\nQuercus robur L.\r\nAcer opalus\n",
        "# Ours, since 2020\n1. Acer opalus # rare\n2) Quercus ilex - Holm oak\n3 Q. robur\n",
        "Woody plants of the park\nSAPINDACEAE\n- Acer opalus (Italian maple)\nFagaceae\nQuercus\n"
        "* Quercus ilex\n• Quercus robur [planted]\n",
        "Acer opalus, Quercus ilex, Quercus robur\n",
        "species\nAcer opalus Mill., 1768\nQuercus ilex\nNA\nQuercus robur\n",
        "Park\n\n#;Name;Scientific name\n1;Maple;Acer opalus\n2;;Quercus ilex\n3;;Quercus robur",
        "Family,Genus,Species\nS,Acer,opalus\nF,Quercus,ilex\nF,Quercus,robur\n",
        "id\tname\n1\tAcer opalus\n2\tQuercus ilex\n3\tQuercus robur\n",
        "1,Italian maple,Acer opalus\n2,Holm oak,Quercus ilex\n3,Common oak,Quercus robur\n",
        "Nr;Baum\n1;Acer opalus\n2;Quercus ilex\n3;Quercus robur\n",
        "Acer,opalus\nQuercus,ilex\nQuercus,robur\n",
    ]
    files = [text.encode() for text in texts] + ["\n".join(NAMES).encode("utf-16")]
    files += [workbook(*enumerate(NAMES)), workbook(["Park"], ["n", "Taxon"], *enumerate(NAMES))]
    for data in files:
        assert parse_checklist("lists/park.txt", data).names == NAMES, data[:200]
    assert parse_checklist("lists/park.txt", files[0]).name == "park"


def test_a_checklist_keeps_classes_that_are_no_species():
    names = ("Quercus sp.", "Quercus ilex", "Acer", "class 3", "Salix alba 'Sericea'", "Бук")
    text = "\n".join(names)
    assert parse_checklist("a", text.encode()).names == names


def test_a_checklist_is_refused_with_its_cause(tmp_path):
    assert refusal(parse_checklist, "# nothing\n") == "invalid_checklist: list.csv is empty"
    assert "has no names" in refusal(parse_checklist, "species\n")
    assert "over 2 rows" in refusal(parse_checklist, "\n".join(NAMES), Limits(max_entries=2))
    with pytest.raises(DatasetError, match=r"park\.txt: No such file"):
        read_checklist(tmp_path / "park.txt")


def test_the_forms_of_a_taxonomy():
    for text in (
        "name,taxon_id,synonyms\nUlmus minor,1,Ulmus carpinifolia Gled. | Ulmus foliacea\n",
        'Our list\nID;Accepted name;Synonyms\n1;Ulmus minor;"Ulmus carpinifolia, Ulmus foliacea"\n',
        "synonym,accepted,id\nUlmus carpinifolia,Ulmus minor,1\nUlmus foliacea,Ulmus minor,1\n",
        "name,accepted_name,taxon_id\nUlmus carpinifolia,Ulmus foliacea,\n"
        "Ulmus foliacea,Ulmus minor,1\nUlmus minor,,1\n",
    ):
        assert parse_taxonomy("taxa.csv", text.encode()) == [ELM], text


def test_a_darwin_core_taxonomy_with_homonyms():
    table = (
        "taxonID\tscientificName\tacceptedNameUsageID\ttaxonomicStatus\tfamily\n"
        "3\tUlmus carpinifolia Gled.\t4.0\tsynonym\t\n"
        "1\tUlmus minor Mill.\t1\taccepted\tUlmaceae\n"
        "2\tUlmus glabra Huds.\t\taccepted\t\n"
        "4\tUlmus glabra Mill.\t1\theterotypic synonym\t\n"
        "5\tUlmus laevis\t2\tmisapplied\t\n"
    )
    taxa = [
        Taxon("Ulmus minor", "1", ("Ulmus carpinifolia",), ("3", "4"), "Mill.", "Ulmaceae"),
        Taxon("Ulmus glabra", "2", authorship="Huds."),
    ]
    assert parse_taxonomy("taxon.txt", table.encode()) == taxa
    meta = (
        '<archive><core rowType="http://rs.tdwg.org/dwc/terms/Taxon" ignoreHeaderLines="1">'
        '<files><location>taxon.txt</location></files><id index="0"/></core></archive>'
    )
    assert parse_taxonomy("a.zip", zip_bytes({"meta.xml": meta, "taxon.txt": table})) == taxa


def test_a_taxonomy_that_contradicts_itself_is_refused_at_its_row():
    for text, cause in {
        "name,id\nAa bb,1\nCc dd,1": "row 3: the id 1 is also that of Aa bb",
        "name,id\nAa bb,1\nAa bb,2": "row 3: Aa bb has two ids, 1 and 2",
        "synonym,accepted\nAa bb,Cc dd\nCc dd,Aa bb": "lead back to it",
        "name,id,accepted_id\nAa bb,1,7": "row 2: Aa bb is a synonym, but no row has the id 7",
        "name,id\nAa bb,1.2E+15": "Excel has rounded",
        "name,id\nAa bb L., 1753,1": "row 2 has more cells",
        "colour\nred": "invalid_taxonomy: list.csv needs a header",
    }.items():
        assert cause in refusal(parse_taxonomy, text)


def test_a_sheet_of_determinations():
    key = "0" * 31 + "a"
    text = (
        "Checked in May\nID;Genus;Species;Taxon ID;Det.\n007;Acer;opalus;;Ana\n8;;;;\n"
        f"{key};;;52;\n9;;None of these;;\n"
    )
    assert parse_determinations("a.csv", text.encode()).rows == [
        DeterminationRow(3, plant_id="007", species="Acer opalus", determined_by="Ana"),
        DeterminationRow(5, key, taxon_id="52"),
        DeterminationRow(6, plant_id="9", none_of_these=True),
    ]
    beside_label = b"file,species,determination\na.jpg,Aa bb,Cc dd\nb.jpg,Aa bb,\n"
    assert parse_determinations("a", beside_label).rows == [
        DeterminationRow(2, path="a.jpg", species="Cc dd")
    ]
    assert "which plant" in refusal(parse_determinations, "species\nAa bb")
    assert "no row" in refusal(parse_determinations, "plant_id,species,top_species\n1,Aa bb,Cc dd")
