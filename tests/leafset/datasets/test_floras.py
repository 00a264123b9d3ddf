"""Checklists and taxonomies with their publishers' headers. Ids and some synonymies are made up."""

import gzip
from dataclasses import replace

import pytest

from leafset.datasets.lists.checklists import checklist_in, checklist_names
from leafset.datasets.lists.taxonomy import taxonomy_in
from leafset.errors import DatasetError
from leafset.files.limits import LIST_LIMITS
from leafset.tables.table import TableFile
from tests.support.zips import zip_bytes


def file_of(content):
    return TableFile.of("list", content if isinstance(content, bytes) else content.encode())


def tabs(text):
    return text.replace("|", "\t")


def taxa(content):
    return {taxon.name: taxon for taxon in taxonomy_in(file_of(content)).taxa}


def outline(content):
    """Each accepted name with its id and its synonyms, and the counts of what was left out."""
    found = taxonomy_in(file_of(content))
    assert len({taxon.name for taxon in found.taxa}) == len(found.taxa)
    return {x.name: (x.taxon_id, *x.synonyms) for x in found.taxa}, counts(found)


def listed(content):
    found = checklist_in(file_of(content))
    return set(found.names), counts(found)


def counts(found):
    return {each.code: each.count for each in found.left_out}


def archive(core, **extensions):
    def section(tag, row_type, key):
        return (
            f'<{tag} rowType="http://rs.tdwg.org/dwc/terms/{row_type}" ignoreHeaderLines="1">'
            f'<files><location>{row_type}.txt</location></files><{key} index="0"/></{tag}>'
        )

    sections = [section("extension", row_type, "coreid") for row_type in extensions]
    meta = f"<archive>{section('core', 'Taxon', 'id')}{''.join(sections)}</archive>"
    files = {f"{row_type}.txt": text for row_type, text in {"Taxon": core, **extensions}.items()}
    return zip_bytes({"meta.xml": meta, **files})


KEW = """\
plant_name_id|taxon_rank|taxon_status|family|genus|species|first_published|taxon_name|taxon_authors|accepted_plant_name_id
1|Species|Illegitimate|Fagaceae|Quercus|ilex|"1789" (1790)|Quercus ilex|Lour.|3
2|Species|Accepted|Fagaceae|Quercus|ilex|"1753|Quercus ilex|L.|2
3|Species|Accepted|Fagaceae|Quercus|helferiana||Quercus helferiana|A.DC.|3
4|Species|Unplaced|Fagaceae|Quercus|ilex||Quercus ilex|Blanco|
5|Species|Invalid|Rosaceae|Sorbus|aria||Sorbus aria|Wirtg.|3
6|Species|Synonym|Rosaceae|Sorbus|aria|1763"|Sorbus aria|(L.) Crantz|7
7|Species|Accepted|Rosaceae|Aria|edulis||Aria edulis|(Willd.) M.Roem.|7
8|Species|Synonym|Fagaceae|Quercus|mixta||Quercus mixta|Mill.|2
9|Species|Synonym|Fagaceae|Quercus|mixta||Quercus mixta|Raf.|3
10|Species|Misapplied|Fagaceae|Quercus|suber||Quercus suber|Kotschy|2
11|Species|Synonym|Fagaceae|Quercus|perdita||Quercus perdita|Raf.|999
12|Species|Artificial Hybrid|Fagaceae|Quercus|turneri||Quercus × turneri|Willd.|12
13|Genus|Accepted|Fagaceae|Quercus|||Quercus|L.|13
14|Species|Synonym|Fagaceae|Quercus|dubia||Quercus dubia|L.|13
"""


def test_kews_homonyms_mean_the_accepted_name_in_any_order_and_any_packing():
    header, *rows = KEW.splitlines(keepends=True)
    notes = {"wcvp_distribution.csv": "plant_name_id|area|extinct\n" + "2|Spain|0\n" * 200}
    for content in (
        KEW,
        "".join([header, *reversed(rows)]),
        gzip.compress(KEW.encode()),
        zip_bytes({"wcvp_names.csv": KEW, "README.txt": "Cite us. " * 500, **notes}),
        KEW.replace("taxon_name|taxon_authors", "scientfiicname|scientfiicnameauthorship"),
    ):
        assert outline(content) == (
            {
                "Quercus ilex": ("2",),
                "Quercus helferiana": ("3",),
                "Aria edulis": ("7", "Sorbus aria"),
                "Quercus × turneri": ("12",),
                "Quercus": ("13",),
            },
            {"misapplied": 1, "ambiguous": 5, "unplaced": 2},
        )
    oak = taxa(KEW)["Quercus ilex"]
    assert (oak.authorship, oak.family, oak.synonym_ids) == ("L.", "Fagaceae", ("8",))


TAXREF = tabs("""\
"REGNE"|"FAMILLE"|"CD_NOM"|"CD_REF"|"RANG"|"LB_NOM"|"LB_AUTEUR"|"NOM_VALIDE"|"NOM_VERN"|"NOM_VERN_ENG"|"FR"|"GF"
"Plantae"|"Fagaceae"|"6"|"5"|"ES"|"Quercus pubescens"|"Brot., 1804"|"Quercus pyrenaica Willd."|"Tauzin"|""|"Q"|""
"Plantae"|"Fagaceae"|"4"|"4"|"ES"|"Quercus pubescens"|"Willd., 1796"|"Quercus pubescens Willd."|"Chêne blanc, Chêne noir (Midi, Corse)"|"Downy Oak"|"P"|""
"Plantae"|"Fagaceae"|"5"|"5"|"ES"|"Quercus pyrenaica"|"Willd., 1805"|"Quercus pyrenaica Willd."|"Tauzin"|""|"Q"|""
"Plantae"|"Fagaceae"|"7"|"4"|"ES"|"Quercus petraea"|"auct. non (Matt.) Liebl."|"Quercus pubescens Willd."|""|""|"P"|""
"Plantae"|"Fagaceae"|"8"|"4"|"ES"|"Quercus robur"|"sensu Rouy, 1910"|"Quercus pubescens Willd."|""|""|"P"|""
"Plantae"|"Fagaceae"|"9"|"5"|"ES"|"Quercus toza"|"Bosc, 1792"|"Quercus pyrenaica Willd."|""|""|""|""
"Plantae"|"Fagaceae"|"10"|"4"|"ES"|"Quercus cerris"|"Pall., non L."|"Quercus pubescens Willd."|""|""|"P"|""
"Animalia"|"Sulidae"|"11"|"11"|"ES"|"Morus bassanus"|"(Linnaeus, 1758)"|"Morus bassanus"|"Fou"|""|"P"|""
""")  # noqa: E501


def test_taxref_with_its_authors_territories_and_common_names():
    names = {"Quercus pubescens": ("4",), "Quercus pyrenaica": ("5", "Quercus toza")}
    assert outline(TAXREF) == (names, {"misapplied": 2, "ambiguous": 1, "not_plants": 1})
    more = tabs("CD_VERN|CD_NOM|LB_VERN|LANGUE|ISO639_3\n1|4|Flaum-Eiche|Allemand|deu\n")
    oak = taxa(zip_bytes({"TAXREFv18.txt": TAXREF, "TAXVERNv18.txt": more}))["Quercus pubescens"]
    assert (oak.authorship, oak.common_name) == ("Willd., 1796", "Chêne blanc")
    french = ("Chêne blanc", "Chêne noir (Midi, Corse)")
    assert oak.common_names == {"fr": french, "en": ("Downy Oak",), "de": ("Flaum-Eiche",)}
    names, left_out = listed(TAXREF)
    assert (names, left_out["absent"]) == ({"Quercus pubescens"}, 1)


def test_world_flora_online_where_an_unchecked_name_gives_way():
    table = tabs("""\
taxonID|scientificName|taxonRank|scientificNameAuthorship|namePublishedIn|taxonomicStatus|acceptedNameUsageID
wfo-1|"Quercus ilex"|species|"Lour."|"Fl. "Cochinch." 2"|Unchecked|
wfo-2|"Quercus ilex"|species|"L."|"Sp. "Pl." 995"|Accepted|
wfo-3|"Quercus falsa"|species|"Raf."||Synonym|wfo-1
wfo-4|"Quercus sola"|species|"Raf."||Unchecked|
wfo-5|"Acer duplex"|species|"Pax"||Accepted|
wfo-6|"Acer duplex"|species|"Rehder"||Accepted|
wfo-7|"Acer primum"|species|"Pax"||Synonym|wfo-5
wfo-8|"Acer alterum"|species|"Pax"||Synonym|wfo-6
wfo-9|"Acer rotans"|species|"Pax"||Synonym|wfo-10
wfo-10|"Acer volvens"|species|"Pax"||Synonym|wfo-9
""")
    names = {"Quercus ilex": ("wfo-2",), "Quercus sola": ("wfo-4",), "Acer duplex": (None,)}
    assert outline(table) == (names, {"ambiguous": 6, "unplaced": 2})
    assert taxa(table)["Quercus ilex"].authorship == "L."


def test_vascan_with_its_synonyms_of_several_species_and_its_extensions():
    core = (
        "id\tacceptedNameUsageID\tscientificName\tacceptedNameUsage\ttaxonRank\ttaxonomicStatus\n"
        "1\t1\tAcer saccharum Marshall\tAcer saccharum Marshall\tspecies\taccepted\n"
        "2\t2\tAcer nigrum F. Michaux\tAcer nigrum F. Michaux\tspecies\taccepted\n"
        "3\t1|2\tAcer mixtum K. Koch\tAcer saccharum Marshall|Acer nigrum\tspecies\tsynonym\n"
        "4\t1\tAcer barbatum Michaux p.p.\t\tspecies\tsynonym\n"
        "5\t1\tAcer bifidum Pax\t\tspecies\tsynonym\n"
        "5\t2\tAcer bifidum Pax\t\tspecies\tsynonym\n"
        "6\t6\tTilia Linnaeus\t\tgenus\taccepted\n"
        "7\t7\tTilia cordata Miller\t\tspecies\taccepted\n"
    )
    content = archive(
        core,
        VernacularName=tabs(
            "id|vernacularName|language|isPreferredName\n1|érable franc|FR|false\n"
            "1|érable à sucre|FR|true\n1|sugar maple|EN|true\n2|érable noir|FR|true\n"
        ),
        Distribution=tabs(
            "id|locality|occurrenceStatus\n1|Yukon|excluded\n1|Quebec|present\n7|Quebec|excluded\n"
        ),
    )
    found = taxa(content)
    assert not any(taxon.synonyms or taxon.synonym_ids for taxon in found.values())
    sugar, black = found["Acer saccharum"], found["Acer nigrum"]
    assert sugar.common_names == {"fr": ("érable à sucre", "érable franc"), "en": ("sugar maple",)}
    assert (sugar.common_name, black.common_name) == ("sugar maple", None)
    assert listed(content) == ({"Acer saccharum", "Acer nigrum"}, {"absent": 1, "ambiguous": 4})


def test_inaturalist_where_ranks_and_kingdoms_share_names():
    rows = [
        (11, "Plantae", "Fagaceae", "Quercus", "section"),
        (10, "Plantae", "Fagaceae", "Quercus", "genus"),
        (13, "Plantae", "Betulaceae", "Betula pendula", "complex"),
        (14, "Plantae", "Betulaceae", "Betula pendula", "species"),
        (15, "Plantae", "Betulaceae", "Betula pendula carelica", "variety"),
        (16, "Animalia", "Sulidae", "Morus", "genus"),
        (17, "Fungi", "Mycaceae", "Morus", "genus"),
        (18, "Plantae", "Moraceae", "Morus", "genus"),
    ]
    core = "id,taxonID,kingdom,family,scientificName,taxonRank\n" + "".join(
        f"{key},https://example.org/{key},{','.join(rest)}\n" for key, *rest in rows
    )
    common = "id,vernacularName,language\n14,silver birch,en\n16,gannets,en\n14,Bedwen,und\n"
    found = taxa(archive(core, VernacularName=common))
    ids = {name: taxon.taxon_id[-2:] for name, taxon in found.items()}
    birches = {"Betula pendula": "14", "Betula pendula var. carelica": "15"}
    assert ids == {"Quercus": "10", "Morus": "18", **birches}
    assert found["Betula pendula"].common_names == {"en": ("silver birch",)}
    assert found["Morus"].common_name is None


def test_a_species_list_of_gbif_names_both_the_synonym_and_the_species():
    table = tabs("""\
taxonKey|scientificName|acceptedTaxonKey|acceptedScientificName|taxonRank|taxonomicStatus|family|genus|species|speciesKey
1|Quercus ilex L.|1|Quercus ilex L.|SPECIES|ACCEPTED|Fagaceae|Quercus|Quercus ilex|1
2|Sorbus aria (L.) Crantz|3|Aria edulis (Willd.) M.Roem.|SPECIES|SYNONYM|Rosaceae|Aria|Aria edulis|3
4|Cornus mas var. alba Weston|1|Quercus ilex L.|VARIETY|SYNONYM|Fagaceae|Quercus|Quercus ilex|1
5|Fagaceae|5|Fagaceae|FAMILY|ACCEPTED|Fagaceae|||
""")
    assert outline(table)[0]["Aria edulis"] == ("3", "Sorbus aria")
    checklist = checklist_in(file_of(zip_bytes({"0012345-260101.csv": table})))
    assert checklist.names == ("Quercus ilex", "Aria edulis", "Sorbus aria")
    assert checklist.accepted_names == ("Quercus ilex", "Aria edulis")
    assert checklist.missing({"Sorbus aria"}) == ("Quercus ilex",)
    download = tabs("gbifID|species|scientificName|taxonKey|speciesKey|occurrenceStatus\n") + tabs(
        "1|Aria edulis|Sorbus aria (L.) Crantz|2|3|PRESENT\n2|Cornus mas|Cornus mas L.|4|4|ABSENT\n"
    )
    assert listed(download) == ({"Aria edulis", "Sorbus aria"}, {"absent": 1})


def test_the_usda_with_its_symbols():
    table = """\
"Symbol","Synonym Symbol","Scientific Name with Author","Common Name","Family"
"MAPU","","Malus pumila Mill.","paradise apple","Rosaceae"
"MAPU","MASY3","Malus sylvestris Amer. auth., non (L.) Mill.","",""
"STJA9","SOJA","Sophora japonica L.","",""
"STJA9","","Styphnolobium japonicum (L.) Schott","pagoda tree","Fabaceae"
"PLHI","","Platanus ×hispanica Mill. ex Münchh. (pro sp.) [occidentalis × orientalis]","",""
"VIPA","","Vitellaria paradoxa C.F. Gaertn.","",""
"""
    names = {"Malus pumila": ("MAPU",), "Styphnolobium japonicum": ("STJA9", "Sophora japonica")}
    names |= {"Platanus × hispanica": ("PLHI",), "Vitellaria paradoxa": ("VIPA",)}
    assert outline(table) == (names, {"misapplied": 1})
    pagoda = taxa(table)["Styphnolobium japonicum"]
    assert (pagoda.synonym_ids, pagoda.common_names) == (("SOJA",), {"en": ("pagoda tree",)})
    assert listed(table) == ({*names, "Sophora japonica"}, {"misapplied": 1})


def test_the_catalogue_of_life_in_one_table_or_in_three():
    usages = tabs("""\
col:ID|col:parentID|col:status|col:rank|col:scientificName|col:authorship|col:namePhrase|col:code
A1|G|accepted|species|Aria edulis|M.Roem.||botanical
A2|A1|synonym|species|Sorbus aria|(L.) Crantz||botanical
A3|A1|synonym, pro parte|species|Pyrus alpina|Willd.||botanical
A4|A1|synonym|species|Sorbus graeca||auct.|botanical
A5|G|accepted|species|Morus bassanus|||zoological
""")
    common = {"VernacularName.tsv": tabs("col:taxonID|col:name|col:language\nA1|Alouchier|fra\n")}
    parts = {
        "Name.csv": "ID,scientificName,rank\nn1,Aria edulis,species\nn2,Sorbus aria,species\n"
        "n3,Pyrus alpina,species\nn4,Nomen nudum,species\n",
        "Taxon.csv": "ID,nameID\nA1,n1\n",
        "Synonym.csv": "taxonID,nameID,status\nA1,n2,\nA1,n3,misapplied\n",
    }
    packages = [zip_bytes(files | common) for files in ({"NameUsage.tsv": usages}, parts)]
    for content in (usages, *packages):
        assert outline(content)[0] == {"Aria edulis": ("A1", "Sorbus aria")}
        assert listed(content)[0] == {"Aria edulis", "Sorbus aria"}
    for content in packages:
        assert taxa(content)["Aria edulis"].common_names == {"fr": ("Alouchier",)}


def test_homonyms_in_ones_own_table_merge_nothing():
    table = "name,synonyms\nAa bb,Ee ff; Cc dd; Gg hh auct.\nCc dd,Ee ff; Ii jj\n"
    names = {"Aa bb": (None,), "Cc dd": (None, "Ii jj")}
    assert outline(table) == (names, {"misapplied": 1, "ambiguous": 3})
    table = "name,accepted\nUlmus glabra Mill.,Ulmus minor\nUlmus montana,Ulmus glabra Huds.\n"
    assert outline(table)[0] == {"Ulmus minor": (None,), "Ulmus glabra": (None, "Ulmus montana")}


def test_a_lone_illegitimate_name_renames_no_species():
    table = """\
id,name,status,accepted_id
1,Quercus helferiana A.DC.,accepted,
2,Quercus ilex Lour.,illegitimate,1
3,Quercus robur Thunb. nom. illeg.,synonym,1
4,Quercus helferana A.DC.,orthographic,1
5,Cyclobalanopsis helferiana Oerst.,invalid,1
"""
    names = ("Quercus helferana", "Cyclobalanopsis helferiana")
    assert outline(table) == ({"Quercus helferiana": ("1", *names)}, {"ambiguous": 2})
    assert listed(table)[0] == {"Quercus helferiana", *names}


@pytest.mark.parametrize("rank", ["", ",rank"])
def test_homonyms_without_authors_and_misapplied_names_refuse_no_file(rank):
    table = f"""\
id,name,status,accepted_id{rank}
1,Acer duplex,accepted,
2,Acer duplex,accepted,
3,Acer primum,synonym,1
4,Acer alterum,synonym,2
5,Acer falsum,misapplied,1
6,Acer sequens,synonym,5
"""
    left_out = {"misapplied": 1, "ambiguous": 4, "unplaced": 1}
    assert outline(table) == ({"Acer duplex": (None,)}, left_out)
    assert outline("name,id\nMorus,1\nMorus,2\n")[0] == {"Morus": (None,)}


def test_common_names_have_the_language_that_their_column_states():
    table = (
        "species,common_name,common_name_pt-BR,German name,Vernacular fr,common_name_id\n"
        'Quercus ilex,holm oak,"azinho, o|azinheira",Stein-Eiche,yeuse; chêne vert,17\n'
    )
    names = {"pt-BR": ("azinho, o", "azinheira"), "de": ("Stein-Eiche",)}
    names["fr"] = ("yeuse", "chêne vert")
    for oak in (*taxa(table).values(), *checklist_in(file_of(table)).details):
        assert (oak.common_name, oak.common_names) == ("holm oak", names)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (
            "taxon_name,occurrence_status\nQuercus ilex,\nAcer negundo,Absent (felled)\nAcer,",
            "absent",
        ),
        (
            "species,status\nQuercus ilex,extinct\nQuercus ilex,native\nAcer negundo,extinct",
            "absent",
        ),
        ("site,species,present\nA,Quercus ilex,yes\nA,Acer negundo,no", "absent"),
        ("Quercus ilex\nAcer negundo (absent)", "absent"),
        ("Quercus ilex;native\nAcer negundo;recorded in error", "absent"),
        ("scientificName,taxonomicStatus\nQuercus ilex,\nAcer negundo,misapplied", "misapplied"),
        ("species,author\nQuercus ilex,L.\nAcer negundo,auct. non L.", "misapplied"),
        ("Quercus ilex\nAcer negundo Amer. auth., non L.", "misapplied"),
        ("Quercus suber auct. non L. = Q. ilex", "misapplied"),
    ],
)
def test_a_checklist_leaves_out_and_counts_what_is_not_there(text, reason):
    assert listed(text) == ({"Quercus ilex"}, {reason: 1})


def test_a_hybrid_is_listed_by_its_name_and_its_formula_and_lists_no_parent():
    text = (
        "Platanus occidentalis x orientalis\xa0=P. x hispanica\n"
        "Tilia x europaea L. = T. cordata x T. platyphyllos\n"
        "Salix x rubens (S. alba x S. fragilis)\nBuxus sempervirens = Common box\n"
    )
    names = ("Platanus × hispanica", "Tilia × europaea", "Salix × rubens", "Buxus sempervirens")
    checklist = checklist_in(file_of(text))
    assert checklist.accepted_names == names
    assert checklist_names(checklist.names) == checklist.names
    plane = outline(f"Taxon\n{text}")[0]["Platanus x hispanica"]
    assert plane == (None, "Platanus occidentalis × orientalis")


@pytest.mark.parametrize(
    "text",
    [
        "family,species\nFagaceae,Quercus ilex\nRosaceae,\n",
        "scientificName,taxonRank\nQuercus ilex,species\nRosaceae,family\n",
        "FAGACEAE\nQuercus ilex\nRosaceae\n",
        "```csv\nspecies,note\nRosaceae,all\nQuercus ilex,\n```\n",
        "Familie;Baum\nFagaceae;Quercus ilex\n;Rosaceae\n",
    ],
)
def test_a_checklist_may_name_a_family(text):
    assert listed(text)[0] == {"Quercus ilex", "Rosaceae"}
    assert listed("family,count\nRosaceae,3\nFagaceae,4\n")[0] == {"Rosaceae", "Fagaceae"}


@pytest.mark.parametrize(
    "text",
    [
        "site,date,count\nNorth meadow,2024-05-01,3\nOld quarry,2024-05-02,4\n",
        "name,latitude,longitude\nCentral Park,40.7,-73.9\n",
        "plot,species\nA,12\nB,7\n",
        "id,vernacularName,language\n1,holm oak,en\n",
        tabs("col:taxonID|col:name|col:language\nA1|Alouchier|fra\n"),
        "1,2,3\n4,5,6\n",
        "Path,Surface\nNorth walk,gravel\nDrive,paved\n",
    ],
)
def test_a_table_with_no_column_of_species_is_refused(text):
    for read in (checklist_in, taxonomy_in):
        with pytest.raises(DatasetError, match="needs a header with a column of species"):
            read(file_of(text))


def test_a_row_that_says_accepted_or_species_is_no_header():
    rows = "1,Quercus ilex L.,accepted,species\n2,Cornus mas L.,accepted,species\n"
    nameless = "taxonID,taxonomicStatus,family\n1,accepted,Fagaceae\n2,synonym,Rosaceae\n"
    for text in (rows, f"Nr,Binom,Stand,Stufe\n{rows}"):
        assert listed(text)[0] == {"Quercus ilex", "Cornus mas"}
    for text in (rows, nameless):
        with pytest.raises(DatasetError, match="needs a header with a column of species"):
            taxa(text)
    assert outline("Species,Victoria status\nAcer negundo,weed\n")[0] == {"Acer negundo": (None,)}


def test_a_list_over_the_limits_is_not_told_to_be_split():
    for content, limits in (
        (KEW, replace(LIST_LIMITS, max_entries=3)),
        (gzip.compress(KEW.encode() * 100), replace(LIST_LIMITS, max_manifest_bytes=10_000)),
    ):
        with pytest.raises(DatasetError, match="keep only the plants that you need"):
            taxonomy_in(file_of(content), limits)
    with pytest.raises(DatasetError, match="cut short"):
        taxonomy_in(file_of(gzip.compress(KEW.encode())[:-20]))
