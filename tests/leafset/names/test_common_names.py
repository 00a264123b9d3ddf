import csv
import io
from dataclasses import replace

import pytest

import leafset
from leafset.errors import OptionError
from leafset.names.common_names import browsers_language, by_language, translated
from leafset.names.resolver import Resolver
from leafset.names.species import Species
from leafset.names.taxonomy import Taxon, Taxonomy
from leafset.options import DEFAULT_OPTIONS
from tests.support.api import leaf
from tests.support.command import leafset as run

NAMES = [("fra", "Arbre de Judée"), ("French", "Gainier"), ("pt_br", "Olaia"), ("?", "Lost")]
CERCIS = Species("Cercis siliquastrum", common_name="Judas Tree", common_names=by_language(NAMES))


@pytest.mark.parametrize(
    ("language", "name", "stated"),
    [
        (None, "Judas Tree", None),
        ("fr", "Arbre de Judée", "fr"),
        ("FRE", "Arbre de Judée", "fr"),
        ("fr-CA", "Arbre de Judée", "fr"),
        ("pt", "Olaia", "pt-BR"),
        ("de", None, None),
        ("de, fr", "Arbre de Judée", "fr"),
        ("en,fr", "Judas Tree", None),
        ("de,*", "Judas Tree", None),
    ],
)
def test_a_name_is_given_only_for_a_language_that_it_may_be_in(language, name, stated):
    found = translated(DEFAULT_OPTIONS.changed(language=language).language, CERCIS)
    assert (found.name, found.language) == (name, stated)


def test_a_taxonomys_french_name_is_never_taken_for_english():
    french = {"fr": ("Gainier", "Arbre d'amour")}
    taxon = Taxon(CERCIS.name, common_name="Gainier, Arbre d'amour", common_names=french)
    names = {x: Taxonomy([taxon]).common_names(CERCIS, x).name for x in ("fr", "en", "pt")}
    assert names == {"fr": "Gainier", "en": "Judas Tree", "pt": "Olaia"}


@pytest.mark.parametrize("text", ["", "Latin name", "fr;q=1", "fr,"])
def test_what_is_no_language_is_refused(text):
    with pytest.raises(OptionError, match="such as fr"):
        DEFAULT_OPTIONS.changed(language=text)


@pytest.mark.parametrize("header", ["", "*", "fr;q=0", ";;=,"])
def test_a_header_that_asks_for_nothing_is_ignored(header):
    assert browsers_language(header) is None


def test_a_name_in_any_language_means_its_species_unless_it_is_latin():
    robinia = Species("Robinia pseudoacacia", common_names={"fr": ("Acacia", "Acacia blanc")})
    resolver = Resolver([CERCIS, robinia])
    meant = [resolver.resolve(x).species for x in ("ARBRE DE JUDEE", "Acacia blanc", "Acacia")]
    assert meant == [CERCIS.name, robinia.name, None]


def test_python_and_the_command_answer_in_a_language(tmp_path):
    starter = leafset.load_model()
    species = (replace(x, common_names={"fr": (f"Le {x.name}",)}) for x in starter.species)
    model, image = tmp_path / "french.leafset", tmp_path / "leaf.jpg"
    leafset.save_model(replace(starter, species=tuple(species)), model)
    image.write_bytes(leaf())
    first = leafset.identify(image, model=model, language="French").confidence_set[0]
    assert (first.common_name, first.common_name_language) == (f"Le {first.species}", "fr")
    table = run("identify", image, "--model", model, "--language", "fr", "--format", "csv")
    [row] = csv.DictReader(io.StringIO(table.text))
    assert row["top_common_name"] == first.common_name
    listing = run("species", "--model", model, "--language", "de")
    assert "Judas" not in listing.text
    assert "leafset enrich" in listing.messages
