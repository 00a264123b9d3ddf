import io
from dataclasses import replace

import pytest

from leafset.datasets.collection import Collection
from leafset.datasets.manifests.manifest import ManifestFile
from leafset.datasets.reader import open_collection, read_archive
from leafset.errors import DatasetError, OptionError
from leafset.files.limits import Limits
from tests.support.zips import zip_bytes


def summary(collection):
    """Each plant's id, with its leaves' contents or problems."""
    return [
        (
            plant.plant_id,
            [leaf.problem.code if leaf.problem else leaf.read().decode() for leaf in plant.leaves],
        )
        for plant in collection.plants()
    ]


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    return root


@pytest.fixture(params=["folder", "zip"])
def packed(request, tmp_path):
    def pack(files):
        if request.param == "folder":
            return write(tmp_path / "data", files)
        (tmp_path / "data.zip").write_bytes(zip_bytes(files))
        return tmp_path / "data.zip"

    return pack


def test_without_a_manifest_each_image_is_a_plant_and_litter_is_not(packed):
    files = {"b/2.JPG": "2", "a.png": "1", "no-extension": "3", "notes.txt": "Hello"}
    files |= dict.fromkeys([".DS_Store", "b/Thumbs.db", "__MACOSX/b/._2.JPG"], "litter")
    with open_collection([packed(files)]) as collection:
        assert summary(collection) == [(None, ["1"]), (None, ["2"]), (None, ["3"])]
        assert "notes.txt" in collection.notices[0].message


def test_mismatches_are_reported_both_ways(packed):
    manifest = (
        "path,plant_id\nscans/a.jpg,1\nscans/gone.jpg,2\nSCANS\\É.JPG,1\n,3\n./scans/c.jpg,\n"
    )
    files = {"scans/a.jpg": "a", "scans/e\u0301.jpg": "e", "scans/c.jpg": "c", "stray.jpg": "s"}
    files = {f"trip/{name}": text for name, text in (files | {"list.csv": manifest}).items()}
    with open_collection([packed(files)]) as collection:
        assert summary(collection) == [
            ("1", ["a", "e"]),
            ("2", ["missing_file"]),
            ("3", ["missing_file"]),
            (None, ["c"]),
            (None, ["not_in_manifest"]),
        ]


def test_an_external_manifest_replaces_the_inner_one_and_finds_files_in_subfolders():
    files = {"t/manifest.csv": "path\nx\n", "t/s/a.jpg": "a", "t/s/b.jpg": "b", "t/s/c.jpg": "c"}
    files |= {"t/1/d.jpg": "d", "t/2/d.jpg": "d"}
    rows = "path,plant_id\ns/a.jpg,1\nb.jpg,1\nD:\\t\\s\\c.jpg,1\nd.jpg,2\nother/a.jpg,3\n"
    collection = read_archive(
        io.BytesIO(zip_bytes(files)), manifest=ManifestFile("m", rows.encode())
    )
    assert summary(collection)[:3] == [
        ("1", ["a", "b", "c"]),
        ("2", ["ambiguous_file"]),
        ("3", ["missing_file"]),
    ]


def test_a_manifest_alone_lists_only_its_rows_and_downloads_nothing(tmp_path):
    rows = f"path\n../a.jpg\n{tmp_path}/b.jpg\nhttps://example.invalid/a.jpg\nx,y.jpg\n"
    write(tmp_path, {"lists/m.csv": rows, "a.jpg": "a", "b.jpg": "b", "lists/other.jpg": "o"})
    with open_collection([tmp_path / "lists/m.csv"]) as collection:
        contents = [leaves for _, leaves in summary(collection)]
    assert contents == [["a"], ["b"], ["url_not_fetched"], ["invalid_row"]]


def test_ids_match_file_names_as_whole_tokens(packed, tmp_path):
    rows = "occurrenceID,catalogNumber\n,7\n,1\n,007\nurn:x:9,MPU-12\n,MPU-12-3\n,55\n,7\n"
    names = ["7_1.jpg", "scan 007 a.jpg", "mpu_12 b.jpg", "MPU-12-3.jpg", "1/7.jpg"]
    images = packed({name: name for name in [*names, "x_7_1.jpg", "755.jpg"]})
    with open_collection([write(tmp_path, {"m.csv": rows}) / "m.csv"], images=images) as collection:
        assert summary(collection) == [
            ("7", ["7_1.jpg", "invalid_row"]),
            ("1", ["1/7.jpg"]),
            ("007", ["scan 007 a.jpg"]),
            ("urn:x:9", ["mpu_12 b.jpg"]),
            ("MPU-12-3", ["MPU-12-3.jpg"]),
            ("55", ["missing_file"]),
            (None, ["ambiguous_file"]),
            (None, ["not_in_manifest"]),
        ]


def test_folders_name_species_and_plants(packed):
    files = {"Acer campestre/1/a.jpg": "", "Acer campestre/b.jpg": "", "Olea/1/x/c.jpg": ""}
    with open_collection([packed(files)], labelled=True) as collection:
        assert [(leaf.species, leaf.plant_id) for leaf in collection.leaves] == [
            ("Acer campestre", "Acer campestre/1"),
            ("Acer campestre", None),
            ("Olea", "Olea/1"),
        ]


def test_a_zips_wrapping_folder_is_no_species(tmp_path):
    (tmp_path / "t.zip").write_bytes(zip_bytes({"t/Acer/a.jpg": "", "t/Olea/b.jpg": ""}))
    with open_collection([tmp_path / "t.zip"], labelled=True) as collection:
        assert [leaf.species for leaf in collection.leaves] == ["Acer", "Olea"]


def test_a_plants_columns_list_the_values_that_differ(packed):
    rows = "path,plant_id,site,side\na.jpg,1,Sète,upper\nb.jpg,1,Sète,lower\n"
    with open_collection([packed({"m.csv": rows, "a.jpg": "", "b.jpg": ""})]) as collection:
        assert collection.columns == ("site", "side")
        assert collection.plants()[0].columns == {"site": "Sète", "side": "upper | lower"}


def test_saved_results_and_unrelated_tables_are_not_taken_for_a_manifest(packed):
    files = {"a.jpg": "a", "new.csv": "", "old.csv": "plant_id,paths,name_probability\n,a.jpg,1\n"}
    files["budget.csv"] = "id,cost\n1,20\n"
    with open_collection([packed(files)]) as collection:
        assert summary(collection) == [(None, ["a"])]


def test_links_to_folders_are_followed_once(tmp_path):
    write(tmp_path, {"data/a.jpg": "a", "elsewhere/b.jpg": "b"})
    (tmp_path / "data/linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "data/loop").symlink_to(tmp_path / "data")
    with open_collection([tmp_path / "data"]) as collection:
        assert summary(collection) == [(None, ["a"]), (None, ["b"])]


@pytest.mark.parametrize(
    ("files", "path", "cause"),
    [
        ({"a.jpg": "", "a.csv": "path\na", "b.csv": "path\nb"}, ".", "manifests a.csv and b.csv"),
        ({"a.jpg": "", "manifest.csv": "x,y\n1,2"}, ".", "no path column"),
        ({"m.csv": "catalogNumber\n1"}, "m.csv", "--images DIR"),
        ({}, "gone.csv", "no such file"),
        ({}, "gone", "no such file or folder"),
        ({}, ".", "holds no images"),
    ],
)
def test_what_cannot_be_read_names_the_cause(tmp_path, files, path, cause):
    with pytest.raises(DatasetError, match=cause), open_collection([write(tmp_path, files) / path]):
        pass


def test_an_unknown_field_lists_the_fields(tmp_path):
    with (
        pytest.raises(OptionError, match="path, species, plant_id"),
        open_collection([tmp_path], columns={"tree": "Arbre"}),
    ):
        pass


def test_a_file_is_one_input_however_its_path_is_spelled(tmp_path):
    rows = f"path\n{tmp_path}/a.jpg\nsub/../b.jpg\nsub//c.jpg\n{'x' * 300}/d.jpg\n"
    write(tmp_path, {"m.csv": rows, "a.jpg": "a", "b.jpg": "b", "sub/c.jpg": "c"})
    with open_collection([tmp_path]) as collection:
        assert [leaves for _, leaves in summary(collection)] == [
            ["a"],
            ["b"],
            ["c"],
            ["missing_file"],
        ]


def test_paths_stay_relative_to_a_manifest_beside_the_images(packed, tmp_path):
    manifest = write(tmp_path, {"m.csv": "path\ndata/a.jpg\n"}) / "m.csv"
    with open_collection([packed({"a.jpg": "a"})], manifest=manifest) as collection:
        assert summary(collection) == [(None, ["a"])]


def test_one_id_in_two_manifests_is_two_plants(tmp_path):
    for trip in "ab":
        write(tmp_path / trip, {"m.csv": "path,plant_id\n1.jpg,1\n", "1.jpg": trip})
    with open_collection([tmp_path / "a", tmp_path / "b"]) as collection:
        assert summary(collection) == [("1", ["a"]), ("1", ["b"])]
        with pytest.raises(OptionError, match="several plants: 1, 2"):
            Collection(
                (collection.leaves[0], replace(collection.leaves[1], plant_id="2"))
            ).as_one_plant()


def test_labelled_data_may_have_more_rows_than_a_batch(tmp_path, monkeypatch):
    monkeypatch.setattr("leafset.datasets.reader.DEFAULT_LIMITS", Limits(max_entries=1))
    for name in "ab":
        (tmp_path / f"{name}.jpg").write_text(name)
    manifest = tmp_path / "leaves.csv"
    manifest.write_text("path,species\na.jpg,Acer\nb.jpg,Salix\n")
    with open_collection([manifest], labelled=True) as collection:
        assert len(collection.leaves) == 2
    with pytest.raises(DatasetError, match="over 1 rows"), open_collection([manifest]):
        pass


def owners(tmp_path, ids, names):
    """Each file's plant, or its problem."""
    rows = "\n".join(["catalogNumber", *ids])
    with open_collection([write(tmp_path, dict.fromkeys(names, "") | {"m.csv": rows})]) as found:
        owned = {x.entry: x.problem.code if x.problem else x.plant_id for x in found.leaves}
    return [owned[name] for name in names]


def test_dates_and_counters_in_file_names_are_not_ids(tmp_path):
    strays = [
        *("2024-05-12 10.41.07.jpg", "IMG_0007 (2).jpg", "12.05.2024.jpg", "leaf (12).jpg"),
        *("WhatsApp Image 2024-02-12 at 10.12.41.jpeg", "DSC_1001.jpg", "XYZ-99_2.jpg"),
        *("12_05_2024.jpg", "12.05.24.jpg", "2024-5-12.jpg", "12 May 2024.jpg", "DSC_0007-2.jpg"),
        *("May 12, 2024.jpg", "Photo 12-05-2024, 10 12 41.jpg", "IMG_20240512_104107_2.jpg"),
        "2024/05/12/IMG_0099.jpg",
    ]
    named = ["12 (2).jpg", "2024-05-12 10.41.07 2.jpg", "19240512_1.jpg", "IMG_0042_2.jpg"]
    named += ["12 May 2024 1001.jpg", "2024-05-12_7.jpg", "2024_1_2.jpg", "IMG_0042.jpg"]
    ids = ["12", "2", "7", "1001", "2024", "19240512", "IMG_0042"]
    found = owners(tmp_path, ids, strays + named)
    assert found == ["not_in_manifest"] * len(strays) + [
        *("12", "2", "19240512", "IMG_0042", "1001", "7", "2024", "IMG_0042")
    ]


def test_leading_zeros_are_ignored_where_nothing_else_fits(tmp_path):
    ids = ["000001001", "X-0002", "007", "05", "005"]
    names = ["1001.jpg", "1001_b.jpg", "x-2.jpg", "007.jpg", "7.jpg", "5.jpg"]
    assert owners(tmp_path, ids, names) == [
        *("000001001", "000001001", "X-0002", "007", "not_in_manifest", "ambiguous_file")
    ]


@pytest.mark.parametrize("prefix", ["D:\\My trip\\", "/home/ana/", "file:///C:/My%20trip/"])
def test_files_of_one_name_are_found_under_another_computers_paths(packed, prefix):
    files = {f"P{number}/leaf.jpg": str(number) for number in range(1, 12)}
    rows = "path\n" + "".join(f"{prefix}{name}\n" for name in files)
    with open_collection([packed(files | {"m.csv": rows})]) as collection:
        assert [leaves for _, leaves in summary(collection)] == [[n] for n in files.values()]


def test_only_commands_are_told_of_flags(tmp_path):
    files = {"a.jpg": "", "manifest.csv": "x,y\n1,2"}
    with pytest.raises(DatasetError, match="--column"), open_collection([write(tmp_path, files)]):
        pass
    with pytest.raises(DatasetError) as raised:
        read_archive(io.BytesIO(zip_bytes(files)))
    assert "--" not in raised.value.message


def test_a_list_of_files_wins_over_a_register_beside_it(packed):
    files = {"a.jpg": "a", "accessions.csv": "Accession no.\n7\n", "list.csv": "file\na.jpg\n"}
    with open_collection([packed(files)]) as collection:
        assert summary(collection) == [(None, ["a"])]
        assert collection.field_headers == {"path": "file"}
