import datetime
import io

import pytest

from leafset.datasets.reader import read_archive
from leafset.observations.observation import NO_OBSERVATION, Observation
from tests.support.zips import zip_bytes


def read(manifest, **columns):
    files = {name: b"x" for name in ("1.jpg", "2.jpg") if name in manifest or "jpg" not in manifest}
    archive = zip_bytes({**files, "manifest.csv": manifest.encode()})
    return read_archive(io.BytesIO(archive), columns=columns)


def warnings(collection):
    return {n.code: n.message for n in collection.notices if n.code != "no_label_checked"}


def test_the_headers_of_platforms_and_people():
    for header in (
        "path,latitude,longitude,date,observer,coordinate_uncertainty",
        "file,decimalLatitude,decimalLongitude,eventDate,recordedBy,coordinateUncertaintyInMeters",
        "file,latitude,longitude,observed_on,user_login,positional_accuracy",
        "File,Lat (°N),Long.,Date collected,Collector,GPS accuracy",
    ):
        collection = read(f"{header}\n1.jpg,43.5,3.5,2024-05-13,ana,8\n")
        assert collection.leaves[0].observation == Observation(43.5, 3.5, "2024-05-13", "ana", 8)
        assert collection.columns == tuple(header.split(",")[1:])
    (leaf,) = read('path,GPS,Year,Month,Day\n1.jpg,"43.5, 3.5",2024,May,\n').leaves
    assert leaf.observation == Observation(43.5, 3.5, "2024-05")


def test_a_plant_has_what_any_of_its_rows_says():
    collection = read(
        "path;plant_id;lat;lon;date;organ\n1.jpg;A;;;03/04/2024;Flowers\n"
        "2.jpg;A;43,5;3,5;25/04/2024;\n"
    )
    (plant,) = collection.plants()
    assert plant.observation == Observation(43.5, 3.5, "2024-04-03")
    assert [leaf.organ for leaf in plant.leaves] == ["flower", None]
    filled = collection.with_defaults("bark", Observation(1, 2, observer="ana"))
    assert [leaf.organ for leaf in filled.leaves] == ["flower", "bark"]
    assert filled.plants()[0].observation == Observation(43.5, 3.5, "2024-04-03", "ana")


def test_what_cannot_be_read_is_a_warning_and_still_passes_through():
    collection = read("path,lat,lon,date,organ\n1.jpg,N,3,03/04/2024,liver\n2.jpg,4,3,5/4/2024,\n")
    first, second = collection.leaves
    assert (first.problem, first.observation, first.organ) == (None, NO_OBSERVATION, None)
    assert second.observation == Observation(4, 3)
    told = warnings(collection)
    assert set(told) == {"unreadable_place", "unreadable_date", "unreadable_organ"}
    assert "2 rows" in told["unreadable_date"]
    assert "Row 2: the date '03/04/2024' may be 2024-04-03 or 2024-03-04" in told["unreadable_date"]
    assert collection.plants()[0].columns["date"] == "03/04/2024"


@pytest.mark.parametrize("yes", ["true", "VRAI"])
def test_an_obscured_place_stays_obscured(yes):
    collection = read(
        "id,latitude,longitude,private_latitude,private_longitude,positional_accuracy,"
        f"coordinates_obscured\n1,43.1,3.2,43.01,3.34,5,{yes}\n2,,,43.01,3.34,5,true\n"
    )
    observations = [leaf.observation for leaf in collection.leaves]
    assert observations == [Observation(43.1, 3.2, uncertainty=28000), NO_OBSERVATION]


def test_columns_that_mean_something_else():
    collection = read("Date,Observer,Year\npath,Long,Year,photographer\n1.jpg,12,1990,Bo\n")
    assert (collection.leaves[0].observation, warnings(collection)) == (NO_OBSERVATION, {})
    assert collection.leaves[0].field("credit") == "Bo"
    (leaf,) = read("path,photographer,date\n1.jpg,Bo,x\n", observer="photographer", date="").leaves
    assert (leaf.observation, leaf.field("credit")) == (Observation(observer="Bo"), "Bo")


def test_equal_numbers_of_two_institutions_are_two_plants():
    rows = "path,catalogNumber,institutionCode\n1.jpg,7,K\n2.jpg,7,{}\n"
    collection = read(rows.format("P"))
    assert [plant.plant_id for plant in collection.plants()] == ["K:7", "P:7"]
    assert set(warnings(collection)) == {"shared_ids"}
    assert [plant.plant_id for plant in read(rows.format("k")).plants()] == ["7"]


def test_a_date_in_the_future_is_not_used():
    today = datetime.date.today()
    collection = read(f"path,date\n1.jpg,{today}\n2.jpg,{today + datetime.timedelta(days=3)}\n")
    assert [leaf.observation.date for leaf in collection.leaves] == [str(today), None]
    assert "in the future" in warnings(collection)["unreadable_date"]
