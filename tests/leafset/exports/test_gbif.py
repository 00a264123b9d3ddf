"""What GBIF asks of an archive before it indexes it."""

import io
import json
import os
import re
import subprocess
import zipfile
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from leafset.exports.darwin_core.privacy import Privacy, Withholding
from leafset.exports.darwin_core.terms import PLACELESS_TERMS, term_uri
from leafset.exports.eml import DatasetDescription
from leafset.exports.formats import export
from leafset.observations.observation import Observation
from leafset.results.outcome import Determination, LeafOutcome
from leafset.results.result import Notice
from tests.leafset.exports.test_formats import (
    COLUMNS,
    DWC,
    EXACT,
    FAILED,
    OAK,
    RESULT,
    occurrences,
    one_occurrence,
)

CONTACTS = {
    "Ann Lee <a@example.org>": {"givenName": "Ann", "surName": "Lee"},
    '"Lee, Ann" <a@example.org>': {"givenName": "Ann", "surName": "Lee"},
    "Jan van der Berg a@example.org": {"givenName": "Jan", "surName": "van der Berg"},
    "Lee (MNHN) <a@example.org>": {"surName": "Lee", "organizationName": "MNHN"},
    "Zoé Roy, Kew <a@example.org>": {
        "givenName": "Zoé",
        "surName": "Roy",
        "organizationName": "Kew",
    },
    "Royal Botanic Gardens, Kew <a@example.org>": {
        "organizationName": "Royal Botanic Gardens, Kew"
    },
    "Oak & Olive <a@example.org>": {"organizationName": "Oak & Olive"},
    "a@example.org": {"positionName": "Contact"},
}
TAKEN = Observation(43.60833, 3.87917, "2024-05-13", from_photo=("place", "date"))


def test_the_metadata_name_gbifs_profile_and_keep_its_order():
    eml = ElementTree.fromstring(DatasetDescription("Oaks", "Ann Lee", "CC0").to_eml())
    namespace, profile = eml.get(
        "{http://www.w3.org/2001/XMLSchema-instance}schemaLocation"
    ).split()
    assert (eml.tag, eml.get("scope")) == (f"{{{namespace}}}eml", "system")
    assert profile == "http://rs.gbif.org/schema/eml-gbif-profile/1.2/eml.xsd"
    assert [part.tag for part in eml.find("dataset")] == [
        *("title", "creator", "metadataProvider", "pubDate", "language", "abstract"),
        *("intellectualRights", "contact"),
    ]


@pytest.mark.parametrize(("contact", "names"), CONTACTS.items())
def test_a_person_is_told_from_an_organisation(contact, names):
    party = ElementTree.fromstring(DatasetDescription(contact=contact).to_eml()).find("*/contact")
    found = {part.tag: part.text for part in party.iter() if not len(part)}
    assert found == names | {"electronicMailAddress": "a@example.org"}


def test_no_occurrence_id_is_repeated_and_repeats_are_counted(tmp_path):
    own = [{"occurrenceID": text} for text in ("H-1", "h-1", "H-1", "H-1", "", "")]
    plants = [replace(OAK, id=x, columns=cells) for x, cells in zip("abccde", own, strict=True)]
    withholding = Withholding()
    counted = withholding.counting(plants, ["occurrenceID"], EXACT)
    ids = [row[DWC + "occurrenceID"] for row, _ in occurrences(tmp_path, counted, ["occurrenceID"])]
    assert ids == ["H-1", "h-1#b", "H-1#c", "H-1#c-2", "007", "007#e"]
    assert withholding.repeated_ids == 4


@pytest.mark.parametrize("folder", ["/home/zed/oaks/", "C:\\Users\\zed\\", "../zed/"])
def test_no_folder_is_published_and_media_are_addresses(tmp_path, folder):
    def published(folder):
        error = Notice("leaf_failed", f"left out {folder}x/a.jpg: it is empty")
        leaves = [LeafOutcome(folder + name, organ="leaf") for name in ("a.jpg", "x/a.jpg")]
        media = {"associatedMedia": f"{folder}a.jpg | https://example.org/a.jpg;http://b.example/b"}
        result = replace(RESULT, warnings=(error,))
        return one_occurrence(tmp_path, media, plant_id=None, leaves=leaves, result=result)

    occurrence, _ = rows = published(folder)
    assert rows == published("") and "zed" not in str(rows)
    assert occurrence["associatedMedia"] == "https://example.org/a.jpg | http://b.example/b"
    assert json.loads(occurrence["dynamicProperties"])["files"] == ["a.jpg", "a.jpg (2)"]


def test_every_name_has_its_kingdom(tmp_path):
    mulberry = {"label": "Morus", "determination": Determination("Morus alba", "2026-05-01")}
    for plant in (mulberry, mulberry | {"determination": None, "result": None}, {"result": None}):
        assert {row["kingdom"] for row in one_occurrence(tmp_path, {}, **plant)} == {"Plantae"}
    assert one_occurrence(tmp_path, {"kingdom": "Fungi"}, label="Amanita")[0]["kingdom"] == "Fungi"


@pytest.mark.parametrize(
    ("columns", "privacy"),
    [
        ({}, Privacy()),
        ({"Sensitive": "yes"}, EXACT),
        ({"geoprivacy": "private"}, EXACT),
        ({"geoprivacy": "obscured"}, EXACT),
        ({"informationWithheld": "site not given for a rare orchid"}, EXACT),
    ],
)
def test_a_photos_own_place_and_date_are_private(tmp_path, columns, privacy):
    rows = one_occurrence(tmp_path, columns, privacy, observation=TAKEN)
    assert rows[0].keys().isdisjoint(("decimalLatitude", "decimalLongitude", "eventDate"))
    assert "photo's metadata: place, date" in rows[0]["informationWithheld"]
    assert not re.search("43.6|2024-05", str(rows))


def test_they_are_published_on_request_but_never_over_the_users_date(tmp_path):
    occurrence, _ = one_occurrence(tmp_path, {}, observation=TAKEN)
    assert (occurrence["decimalLatitude"], occurrence["eventDate"]) == ("43.60833", "2024-05-13")
    for columns in ({"eventDate": "spring"}, {"verbatimEventDate": "spring 1923"}):
        assert "2024-05" not in str(one_occurrence(tmp_path, columns, observation=TAKEN))


@pytest.mark.skipif("LEAFSET_TEST_SCHEMAS" not in os.environ, reason="no LEAFSET_TEST_SCHEMAS")
@pytest.mark.parametrize("contact", [None, " ", *CONTACTS])
def test_the_published_schemas_accept_an_archive(contact):
    """The folder has eml.xsd and tdwg_dwc_text.xsd with what they import, and a terms.csv."""
    folder = Path(os.environ["LEAFSET_TEST_SCHEMAS"])
    dataset = DatasetDescription(contact and "Oaks & olives", contact, contact and "CC-BY")
    archive = zipfile.ZipFile(io.BytesIO(b"".join(export("dwca", [OAK, FAILED], COLUMNS, dataset))))
    for name, schema in {"eml.xml": "eml.xsd", "meta.xml": "tdwg_dwc_text.xsd"}.items():
        command = ["xmllint", "--nonet", "--noout", "--schema", folder / schema, "-"]
        subprocess.run(command, input=archive.read(name), check=True)
    used = re.findall(r'term="(.+?)"', archive.read("meta.xml").decode())
    known = set(re.findall(r"http://[\w./]+", (folder / "terms.csv").read_text("utf-8")))
    assert {*used, *map(term_uri, PLACELESS_TERMS)} <= known
