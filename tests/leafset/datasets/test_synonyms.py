import pytest

from leafset.datasets.lists.synonyms import read_synonyms
from leafset.errors import DatasetError


def read(tmp_path, text):
    (tmp_path / "synonyms.csv").write_text(text)
    return read_synonyms(tmp_path / "synonyms.csv")


@pytest.mark.parametrize(
    "text",
    [
        "synonym,accepted\nUlmus carpinifolia,Ulmus minor\n",
        "Elms;\nAccepted name;Synonym\nUlmus minor Mill.;ulmus carpinifolia\nUlmus glabra;\n",
    ],
)
def test_a_synonym_leads_to_its_accepted_name(tmp_path, text):
    assert read(tmp_path, text).accepted("Ulmus carpinifolia").canonical == "Ulmus minor"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Aa bb,Cc dd\n", "needs a header"),
        ("synonym,accepted\nAa bb,Cc dd\nAa bb,Ee ff\n", "row 3: Aa bb is a synonym of both"),
        ("synonym,accepted\nAa bb,Cc dd\nCc dd,Aa bb\n", "synonyms of each other"),
    ],
)
def test_an_ambiguous_table_names_the_cause(tmp_path, text, cause):
    with pytest.raises(DatasetError, match=cause):
        read(tmp_path, text)
