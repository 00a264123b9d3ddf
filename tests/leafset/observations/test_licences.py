import pytest

from leafset.observations.licences import OPEN_KINDS, RESERVED, Licence, parse_licence

SPELLINGS = {
    "CC0": ["CC0", "cc-0", "CC0_1_0", "http://creativecommons.org/publicdomain/zero/1.0/legalcode"],
    "Public domain": ["PD", "public domain", "https://creativecommons.org/publicdomain/mark/1.0/"],
    "CC BY": ["CC-BY", "cc by", "ccby", "by", "Attribution License", "© Museu SA (CC BY)"],
    "CC BY 4.0": ["CC_BY_4_0", "Creative Commons Attribution 4.0 International"],
    "CC BY-SA": ["cc-by-sa", "A. Name (cc-by-sa)", "Attribution-ShareAlike License"],
    "CC BY-NC": ["CC-BY-NC", "by-nc", "CCBYNC", "(c) ana, some rights reserved (CC BY-NC)"],
    "CC BY-NC 4.0": ["CC_BY_NC_4_0", "http://creativecommons.org/licenses/by-nc/4.0/"],
    "CC BY-NC-SA 3.0": ["Creative Commons Attribution Non Commercial Share Alike 3.0"],
    "CC BY-ND 2.5": ["https://creativecommons.org/licenses/by-nd/2.5/deed.fr"],
    "CC BY-NC-ND": ["CC-BY-NC-ND", "Attribution-NonCommercial-NoDerivs"],
    RESERVED: ["C", "(c) ana, all rights reserved", "© Herbarium", "Copyright 2020"],
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_licence_is_read_however_it_is_spelled(name):
    assert {parse_licence(text).name for text in [name, *SPELLINGS[name]]} == {name}


@pytest.mark.parametrize(
    "text", [None, "", "UNSPECIFIED", "by Ana", "Attribution required", "not in the public domain"]
)
def test_other_terms_are_not_taken_for_a_licence(text):
    assert parse_licence(text) is None


def test_a_picture_needs_a_licence_that_allows_a_changed_copy():
    refused = [kind for kind in (*OPEN_KINDS, RESERVED) if not Licence(kind).allows_picture]
    assert refused == ["CC BY-ND", "CC BY-NC-ND", RESERVED]


def test_a_licence_links_to_its_text_only_where_that_is_known():
    assert parse_licence("CC_BY_NC_4_0").url == "https://creativecommons.org/licenses/by-nc/4.0/"
    assert parse_licence("CC-BY-NC").url is None
