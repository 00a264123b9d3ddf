"""Sheets with old labels, doubts and histories."""

import pytest

from leafset.datasets.lists.determinations import UnclearColumn, parse_determinations
from leafset.names.resolver import Resolver


def sheet(text, name_column=None):
    return parse_determinations("a.csv", text.encode(), name_column, Resolver(["Corylus avellana"]))


def answers(text, name_column=None):
    rows = sheet(text, name_column).rows
    return [(row.plant_id, row.species, row.qualifier) for row in rows if not row.superseded]


@pytest.mark.parametrize("header", ["New determination", "REVISED_NAME", "new det.", "Redet"])
def test_a_new_name_is_read_without_the_old_labels_id_or_doubt(header):
    text = (
        f"catalogNumber;Species;identificationQualifier;{header};taxonID\n"
        "1;Alnus glutinosa;cf.;Corylus avellana;7\n2;Tilia cordata;;;8\n"
    )
    assert answers(text) == [("1", "Corylus avellana", None)]
    assert (sheet(text).name_column, sheet(text).rows[0].taxon_id) == (header, None)
    assert answers(text, "species")[0] == ("1", "Alnus glutinosa", "cf.")


@pytest.mark.parametrize(
    "header", ["Spring visit", "Nouvelle détermination", "Current name", "Current"]
)
def test_two_columns_of_names_are_refused_until_one_is_chosen(header):
    text = f"plant_id,Species,{header}\n1,Alnus glutinosa,Corylus avellana\n2,Tilia cordata,\n"
    with pytest.raises(UnclearColumn, match=header) as refusal:
        sheet(text)
    assert (refusal.value.code, refusal.value.columns[1]) == ("ambiguous_column", "Species")
    assert answers(text, header) == [("1", "Corylus avellana", None)]


def test_remarks_old_names_and_the_same_name_again_are_no_second_column():
    text = (
        "plant_id,Genus,Species,Notes,Previous name,Full name,Common name,Finder name\n"
        "1,Alnus,glutinosa,Dry leaves,Corylus avellana,Alnus glutinosa L.,Black alder,Ada Rossi\n"
    )
    assert answers(text) == [("1", "Alnus glutinosa", None)]
    assert sheet(text).name_column == "Genus + Species"


@pytest.mark.parametrize(
    ("header", "cell", "qualifier"),
    [
        *(("identificationQualifier", cell, "cf.") for cell in ("cf.", "CF", "cf. avellana")),
        ("Qualifier", "?", "?"),
        ("Certainty", "uncertain", "uncertain"),
        ("Certainty", "sure", None),
        ("cf.", "x", "?"),
        ("Doubtful", "no", None),
    ],
)
def test_a_doubt_in_another_column_is_kept(header, cell, qualifier):
    text = f"plant_id,species,{header}\n1,Corylus avellana,{cell}\n"
    assert answers(text) == [("1", "Corylus avellana", qualifier)]


@pytest.mark.parametrize(
    ("header", "old", "new"),
    [
        ("identificationIsCurrent", "0", "1"),
        ("Is current", "FALSE", "TRUE"),
        ("Current", "", "x"),
        ("Superseded", "yes", ""),
        ("dateIdentified", "1964", "2.III.2021"),
    ],
)
def test_only_a_plants_current_name_is_read(header, old, new):
    text = f"plant_id,species,{header}\n1,Corylus avellana,{new}\n1,Alnus glutinosa,{old}\n"
    assert answers(text) == [("1", "Corylus avellana", None)]


def test_dates_that_do_not_tell_the_later_name_leave_both():
    for dates in (("2021", "2021-03"), ("", "2021"), ("03/04/2021", "04/03/2021")):
        text = "plant_id,species,det date\n1,Aa bba,{}\n1,Cc dda,{}\n".format(*dates)
        assert len(answers(text)) == 2
