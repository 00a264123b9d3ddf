from leafset.datasets.lists.checklists import checklist_of
from leafset.names.parsing import Synonyms
from leafset.names.species import Species
from leafset.workflows.labels import Naming
from leafset.workflows.listed import listed_species


def test_a_listed_species_is_one_class_under_the_name_that_the_base_or_the_photos_have():
    checklist = checklist_of(
        [
            "Sorbus aria = Aria edulis",
            "Sorbus torminalis = Aria torminalis",
            "Sophora japonica = Styphnolobium japonicum",
            "Acer negundo (absent)",
        ]
    )
    naming, notices = Naming(Synonyms(), False, [Species("Sorbus aria")]), []
    classes = listed_species(checklist, naming, notices, ["Sophora japonica L."])
    assert [x.name for x in classes] == ["Sorbus aria", "Aria torminalis", "Sophora japonica"]
    assert [(x.code, "Acer negundo" in x.message) for x in notices] == [("names_left_out", True)]
