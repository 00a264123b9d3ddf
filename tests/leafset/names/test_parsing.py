import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafset.names.parsing import Synonyms, parse_name
from leafset.names.resolver import Resolver


@pytest.mark.parametrize(
    ("label", "canonical", "authorship"),
    [
        ("Quercus ilex", "Quercus ilex", None),
        ("  quercus\u00a0 ILEX ", "Quercus ilex", None),
        ("QUERCUS ILEX L.", "Quercus ilex", "L."),
        ("Quercus_ilex", "Quercus ilex", None),
        ("Quercus Ilex", "Quercus ilex", None),
        ("Alnus glutinosa (L.) Gaertn.", "Alnus glutinosa", "(L.) Gaertn."),
        ("Quercus ilex Linnaeus, 1753", "Quercus ilex", "Linnaeus, 1753"),
        ("Carex nigra de Vries ex Hook. f.", "Carex nigra", "de Vries ex Hook. f."),
        ("Rosa alba Hook. f. et Thomson", "Rosa alba", "Hook. f. et Thomson"),
        (
            "Quercus ilex L. ssp. ballota (Desf.) Samp.",
            "Quercus ilex subsp. ballota",
            "(Desf.) Samp.",
        ),
        ("Fagus sylvatica f. purpurea", "Fagus sylvatica f. purpurea", None),
        ("Platanus x hispanica", "Platanus × hispanica", None),
        ("Platanus ×hispanica Mill. ex Münchh.", "Platanus × hispanica", "Mill. ex Münchh."),
        ("Platanus X Hispanica", "Platanus × hispanica", None),
        ("x Cupressocyparis leylandii", "× Cupressocyparis leylandii", None),
        ("Salix alba x fragilis", "Salix alba × fragilis", None),
        ("Xanthium strumarium", "Xanthium strumarium", None),
        ("Paliurus spina-christi Mill.", "Paliurus spina-christi", "Mill."),
        ("Salix alba 'Sericea'", "Salix alba 'Sericea'", None),
        ("Salix alba L. “Sericea”", "Salix alba 'Sericea'", "L."),
        ("Salix alba cv. 'Sericea'", "Salix alba 'Sericea'", None),
        ("Salix alba cv. Sericea", "Salix alba 'Sericea'", None),
        ("Rosa abyssinica L'Hér. ex d'Urv.", "Rosa abyssinica", "L'Hér. ex d'Urv."),
        ("Quercus", "Quercus", None),
        ("Quercus sp.", "Quercus", None),
        ("Quercus L.", "Quercus", "L."),
        ("Quercus Miller", "Quercus", "Miller"),
        ("Fagaceae Dumort.", "Fagaceae", "Dumort."),
        ("Quercus ilex L. (1753)", "Quercus ilex", "L. (1753)"),
        ("Quercus ilex L.,1753", "Quercus ilex", "L.,1753"),
        ("Quercus ilex da Silva", "Quercus ilex", "da Silva"),
        ("Acer negundo(L.) Karst.", "Acer negundo", "(L.) Karst."),
        ("Бук", "Бук", None),
        ("class_7", "class_7", None),
    ],
)
def test_a_label_splits_into_name_and_authorship(label, canonical, authorship):
    name = parse_name(label)
    assert (name.canonical, name.authorship) == (canonical, authorship)


@pytest.mark.parametrize(
    "labels",
    [
        ("Quercus sp. 1", "Quercus sp. 2", "Quercus sp. A", "Quercus"),
        ("class_1", "class_2", "class 1000", "class 1001", "1-12", "11-2"),
        ("Red Oak", "Red Maple", "Type A", "Type B", "Tree of heaven", "Tree of life"),
        ("Northern Red Oak", "Northern Red Maple", "Oak (red)", "Oak (white)"),
        (
            "Salix alba",
            "Salix alba 'Sericea'",
            "Salix alba var. vitellina",
            "Salix alba x fragilis",
        ),
        ("Malus domestica Gala", "Malus domestica Fuji 2", "银杏", "枫", "은행 나무", "은행 잎"),
    ],
)
def test_different_classes_stay_apart(labels):
    assert len({parse_name(label).key for label in labels}) == len(labels)


def test_an_index_finds_the_models_spelling():
    index = Resolver(["Platanus x hispanica", "Robinia pseudoacacia", "Acer", "Quercus ilex"])
    assert index.resolve("platanus hispanica Mill.").species == "Platanus x hispanica"
    assert index.resolve("Robinia pseudo-acacia L.").species == "Robinia pseudoacacia"
    assert index.resolve("Acer sp.").species == "Acer"
    assert index.resolve("Quercus ilex subsp. ballota").species == "Quercus ilex"
    assert index.resolve("Quercus ilex ballota").species == "Quercus ilex"
    assert index.resolve("Quercus ilex x suber").species is None
    assert index.resolve("Quercus").species is None


def test_synonyms_are_followed_to_the_accepted_name():
    synonyms = Synonyms(
        {"Ulmus carpinifolia": "Ulmus campestris", "Ulmus campestris": "Ulmus minor"}
    )
    assert synonyms.accepted("ulmus carpinifolia Gled.").canonical == "Ulmus minor"
    assert (
        Resolver(["Ulmus carpinifolia"], synonyms).resolve("Ulmus minor").species
        == "Ulmus carpinifolia"
    )


@given(
    st.lists(st.sampled_from(["Acer", "x", "×", "sp.", "f.", "L.", "cf.", "alba", "'A'", "2", ""]))
)
def test_a_canonical_name_means_the_same_as_its_label(words):
    name = parse_name(" ".join(words))
    assert parse_name(name.canonical).key == name.key


@pytest.mark.parametrize(
    ("label", "qualifier"),
    [
        *((label, "cf.") for label in ("Acer cf. opalus", "cf. Acer opalus", "Acer opalus (cf.)")),
        *((label, "?") for label in ("Acer opalus?", "Acer ? opalus", "?Acer opalus Mill.")),
        ("Acer sp. aff. opalus", "aff."),
        ("acer_cf_opalus", "cf."),
    ],
)
def test_a_doubted_name_is_that_name_with_its_qualifier(label, qualifier):
    name = parse_name(label)
    assert (name.canonical, name.qualifier, name.rank) == ("Acer opalus", qualifier, "species")
    assert Resolver(["Acer", "Acer opalus"]).resolve(label).species == "Acer opalus"


def test_a_choice_of_two_species_is_neither():
    index = Resolver(["Quercus robur", "Quercus petraea"])
    assert {
        index.resolve(f"Quercus robur{word}petraea").species for word in ("/", " or ", " vel ")
    } == {None}


def test_a_class_with_a_qualifier_in_an_older_model_is_still_found():
    index = Resolver(["Acer opalus", "Acer cf. opalus"])
    assert [index.resolve(label).species for label in ("Acer cf. opalus", "Acer opalus Mill.")] == [
        *("Acer cf. opalus", "Acer opalus")
    ]


@pytest.mark.parametrize(
    "label",
    [
        *("Acer, negundo", "Acer [negundo]", "Acer L. negundo", "Sapindaceae: Acer negundo L."),
        *("*Acer negundo*", "<i>Acer negundo</i> L.", "Acer Negundo Linnaeus", "Acer xnegundo"),
        *(
            "Acer negundo v. violaceum",
            "Acer negundo 'Cream and green'",
            "Acer negundo (Variegatum Group)",
        ),
        *("Acer negundo Torr. & Gray subsp. interius", "Acer negundo Torr. & Gray sensu lato"),
    ],
)
def test_a_species_is_found_however_it_is_laid_out(label):
    assert Resolver(["Acer", "Acer negundo"]).resolve(label).species == "Acer negundo"


@pytest.mark.parametrize(
    "label",
    [
        *("Acer non negundo", "Acer Q. robur", "Acer negundo hybrid", "Acer negundo x ?"),
        *("Acer negundo & opalus", "Acer negundo L. or A. opalus", "Acer negundo, Acer opalus"),
        "Acer negundo L. / Quercus ilex",
    ],
)
def test_a_label_does_not_pass_as_a_part_of_itself(label):
    assert Resolver(["Acer", "Acer negundo"]).resolve(label).species is None


@pytest.mark.parametrize(
    ("label", "qualifier"),
    [
        ("Acer c.f. opalus", "cf."),
        ("Acer opalus vel sp. aff.", "aff."),
        ("Acer poss. opalus", "poss."),
        ("Acer opalus (uncertain)", "uncertain"),
        ("maybe Acer opalus", "maybe"),
    ],
)
def test_everyday_doubts_are_qualifiers(label, qualifier):
    name = parse_name(label)
    assert (name.canonical, name.qualifier) == ("Acer opalus", qualifier)


def test_words_for_no_name_make_no_species():
    assert all(parse_name(x).placeholder for x in ("not det.", "No ID", "Unidentified shrub"))
    for label in ("Acer sp. indet.", "Acer ssp.", "Acer unknown", "Acer L. emend. Pax"):
        assert parse_name(label).canonical == "Acer"
    assert parse_name("Fagaceae gen. sp.").canonical == "Fagaceae"


def test_a_misapplied_name_is_not_the_species_that_it_denies():
    labels = ("Ulmus glabra auct. non Huds.", "Ulmus glabra sensu auct., non Huds.")
    assert {parse_name(label).canonical for label in labels} == {labels[0]}
    assert Resolver(["Ulmus glabra"]).resolve(labels[0]).species is None
    index = Resolver(["Ulmus glabra", "Ulmus minor"], Synonyms({labels[0]: "Ulmus minor"}))
    assert [index.resolve(labels[1]).species, index.resolve("Ulmus glabra Huds.").species] == [
        "Ulmus minor",
        "Ulmus glabra",
    ]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Aria edulis (Willd.) M.Roem., 1847", ("Aria edulis", "(Willd.) M.Roem., 1847", None)),
        ("Acer rubrum L. f. pallidum Pax", ("Acer rubrum f. pallidum", "Pax", None)),
        ("Vitellaria paradoxa C.F.Gaertn.", ("Vitellaria paradoxa", "C.F.Gaertn.", None)),
        ("Vitellaria paradoxa C.F. Gaertn.", ("Vitellaria paradoxa", "C.F. Gaertn.", None)),
        ("Quercus ilex Cf.", ("Quercus ilex", None, "cf.")),
        ("Quercus ilex C.F.", ("Quercus ilex", None, "cf.")),
        ("Quercus ilex L. (Probably)", ("Quercus ilex", "L.", "probably")),
        ("Quercus species", ("Quercus", None, None)),
    ],
)
def test_a_name_as_floras_print_it_and_words_that_only_look_so(text, name):
    read = parse_name(text)
    assert (read.canonical, read.authorship, read.qualifier) == name
