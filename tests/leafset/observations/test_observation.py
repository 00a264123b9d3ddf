import pytest

from leafset.errors import OptionError
from leafset.observations.coordinates import split_coordinates
from leafset.observations.dates import is_day_first, read_date
from leafset.observations.observation import (
    NO_OBSERVATION,
    Observation,
    parse_observation,
    parse_organ,
    read_place,
)


def refusal(**values):
    with pytest.raises(OptionError) as raised:
        parse_observation(**values)
    return raised.value


def test_a_place_is_read_however_it_is_written():
    for latitude, longitude in [
        (-43.51, -3.875),
        ("-43,51", " \u22123,875 "),
        ("'-43.51", "-3.875°"),
        ("-4.351E+01", "-3875e-3"),
        ("43.51 S", "3.875W"),
        ("S 43° 30.6'", "w 3° 52,5\u2032"),
        ("43°30'36\"S", "3\u00ba52\u201930\u201d W"),
        ("43 30 36 south", "-3:52:30"),
        ("43d30m36s S", "3 deg 52' 30.00'' West"),
        ("43°30'36S", "-3°52'30\""),
    ]:
        assert read_place(latitude, longitude) == (-43.51, -3.875), latitude
    assert read_place("43d30m36s", "-0°30'") == (43.51, -0.5)
    assert read_place(0, 1e-05) == (0, 1e-05)
    for both in (
        "43.5, 3.5",
        "43,5; 3,5",
        "(43.5,3.5)",
        "43,5 3,5",
        "43°30'N 3°30'E",
        "N43.5 E3.5",
    ):
        assert read_place(*split_coordinates(both)) == (43.5, 3.5), both


def test_blanks_and_placeholders_are_unknown():
    for blank in (
        None,
        "",
        " ",
        "NA",
        "n/a",
        "unknown",
        "Inconnu",
        "?",
        "--",
        "NULL",
        float("nan"),
    ):
        assert parse_observation(*[blank] * 5) == NO_OBSERVATION
    assert parse_observation("0", "0,0", "0000-00-00", "anon.", 30) == NO_OBSERVATION
    assert parse_observation(-9999, -9999, "s.d.") == NO_OBSERVATION


def test_a_wrong_place_is_refused_by_name():
    for latitude in ("91", "43.5 E", "-43.5 N", "43°75'", "43.5°30'", "here", "inf", "4" * 5000):
        assert refusal(latitude=latitude, longitude="3").code == "invalid_latitude", latitude
    # O is west in French, and east in German.
    for longitude in (None, "181", "3.5 O", "1,234.5"):
        assert refusal(latitude="43", longitude=longitude).code == "invalid_longitude"
    assert refusal(latitude=1, longitude=1, uncertainty="far").code == "invalid_uncertainty"


def test_uncertainty_is_in_metres():
    for text, metres in {"30": 30, "±2,5 m": 2.5, "28,000": 28000, "1.5 km": 1500}.items():
        assert parse_observation(1, 2, uncertainty=text).uncertainty == metres
    assert parse_observation(1, 2, None, " A.\0 Gray\n", 0) == Observation(1, 2, None, "A. Gray")


def test_a_date_is_read_however_it_is_written():
    for text in (
        *("2024-05-13", "2024/5/13", "20240513", "13/05/2024", "5/13/2024", "13.05.24", "45425"),
        *("45425.75", "13 May 2024", "May 13th, 2024", "13-May-24", "13.V.2024", "13 mai 2024"),
        *("13 de mayo de 2024", "2024-05-13T23:30:00-07:00", "2024-05-13 10:41:07 UTC"),
        *("2024:05:13 10:41:07", "5/13/2024 3:05 PM", "2024-05-13T10:41:07.123Z", "1715600000"),
        *("Mon May 13 2024 10:41:07 GMT+0200 (CEST)", "2024-05-13/15", "13-15 May 2024"),
        *("2024-05-13T10:00/2024-05-14T09:00", "13/05/2024 - 16/05/2024"),
    ):
        assert read_date(text) == "2024-05-13", text
    for text in ("2024-05", "May 2024", "05/2024", "2024-05-00", "00/05/2024", "2024-05-01/31"):
        assert read_date(text) == "2024-05", text
    for text in ("2024", "2024-00-00", "2024-03/07", "2024-03-01/2024-09-01"):
        assert read_date(text) == "2024", text
    assert read_date("2019/2024") is read_date("1899-12-30") is None
    assert read_date("14 juil. 1898") == "1898-07-14"


def test_a_date_that_cannot_be_told_is_refused():
    for text in ("2024-02-30", "13/13/2024", "spring", "May-24", "12", "13 May", "9" * 50 + "x"):
        assert refusal(date=text.replace("9", "8")).code == "invalid_date", text
    assert "2024-04-03 or 2024-03-04" in refusal(date="03/04/2024").message


def test_a_column_settles_the_order_of_day_and_month():
    assert read_date("03/04/2024", is_day_first(["03/04/2024", "25/04/2024"])) == "2024-04-03"
    assert read_date("03/04/2024", is_day_first(["4/25/24 10:00", "2024-01-30"])) == "2024-03-04"
    assert is_day_first(["25/04/2024", "04/25/2024"]) is is_day_first(["03/04/2024"]) is None


def test_organs():
    for organ, words in {
        "leaf": ("leaf", "Leaves", "SCAN", "branch", "branches"),
        "flower": ("flower", " Flowers "),
        "fruit": ("fruits", "seed"),
        "bark": ("bark",),
        "habit": ("habit", "whole plant", "Whole_Plant"),
        "sheet": ("sheet", "herbarium sheet"),
        "other": ("other", "drawing", "bud", "anatomy", "aerial"),
        None: (None, "", "auto", "NA"),
    }.items():
        assert {parse_organ(word) for word in words} == {organ}
    with pytest.raises(OptionError, match="one of leaf, flower"):
        parse_organ("liver")
