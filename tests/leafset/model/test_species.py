import pytest

from leafset.names.species import CommonTaxon, Species, common_taxon

HOLM, KERMES = Species("Quercus ilex", "Fagaceae"), Species("Quercus coccifera", "Fagaceae")


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        ([HOLM], CommonTaxon("species", "Quercus ilex")),
        ([Species("Tilia")], CommonTaxon("genus", "Tilia")),
        ([Species("Quercus ilex subsp. ballota"), HOLM], CommonTaxon("species", "Quercus ilex")),
        ([Species("Rosa 'Peace'"), Species("Rosa 'Iceberg'")], CommonTaxon("genus", "Rosa")),
        ([HOLM, KERMES], CommonTaxon("genus", "Quercus")),
        ([HOLM, Species("Fagus sylvatica", "FAGACEAE")], CommonTaxon("family", "Fagaceae")),
        ([HOLM, Species("Olea europaea", "Oleaceae")], None),
        ([Species("Acer campestre"), Species("Olea europaea")], None),
        ([Species("x Sorbopyrus auricularis"), Species("x Chitalpa tashkentensis")], None),
    ],
)
def test_the_common_taxon_is_the_lowest_that_holds_the_set(members, expected):
    assert common_taxon(members) == expected
