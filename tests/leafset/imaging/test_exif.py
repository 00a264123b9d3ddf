import io

import pytest
from PIL.TiffImagePlugin import IFDRational

from leafset.imaging.exif import read_taken
from leafset.observations.geotags import remove_geotags
from leafset.observations.observation import NO_OBSERVATION, Observation, with_photos
from tests.support.api import leaf
from tests.support.pictures import PHOTOS_OWN, taken_at

TAKEN = Observation(**PHOTOS_OWN, from_photo=("place", "date"))
ONLY_DATED = TAKEN.without(["place"])
NO_FIX = (IFDRational(0, 0),) * 3


def taken(data):
    return read_taken(io.BytesIO(data))


@pytest.mark.parametrize("format", ["JPEG", "HEIF", "AVIF", "WEBP", "PNG", "TIFF"])
def test_the_place_and_the_day_of_the_exposure_are_read_in_every_format(format):
    photo = taken_at(leaf(), format)
    assert taken(photo) == TAKEN
    remove_geotags(file := bytearray(photo))
    assert taken(bytes(file)) == ONLY_DATED


def test_the_south_and_the_receivers_own_uncertainty():
    found = taken(taken_at(leaf(), GPSLatitudeRef="S", GPSHPositioningError=4.74))
    assert (found.latitude, found.uncertainty) == (-TAKEN.latitude, 4.7)


@pytest.mark.parametrize(
    "tags",
    [
        {"GPSLatitude": (0.0, 0.0, 0.0), "GPSLongitude": (0.0, 0.0, 0.0)},
        {"GPSLatitude": NO_FIX, "GPSLongitude": NO_FIX},
        {"GPSLatitude": (95.0, 0.0, 0.0)},
        {"GPSLongitude": None},
        {"GPSLongitudeRef": None},
        {"GPSStatus": "V"},
    ],
)
def test_what_is_no_fix_is_no_place(tags):
    assert taken(taken_at(leaf(), **tags)) == ONLY_DATED


@pytest.mark.parametrize(
    "when", ["0000:00:00 00:00:00", "    :  :     :  :  ", "2000:01:01 00:02:10", "2999:05:13"]
)
def test_a_clock_that_was_not_set_gives_no_date(when):
    assert taken(taken_at(leaf(), when=when)) == TAKEN.without(["date"])


def test_other_files_tell_nothing():
    for data in (leaf(), b"", b"%PDF-1.4", taken_at(leaf())[:40]):
        assert taken(data) == NO_OBSERVATION


def test_a_photo_fills_only_gaps_and_a_herbarium_sheet_none():
    given = Observation(48.85, 2.35, observer="Ann")
    filled = Observation(48.85, 2.35, TAKEN.date, "Ann", from_photo=("date",))
    assert with_photos(given, [(TAKEN, "plain")]) == filled
    assert filled.as_given == with_photos(given, [(TAKEN, "sheet")]) == given
