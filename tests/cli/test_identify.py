import json
import os
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import safetensors.numpy

from leafset.imaging.drawing import draw_leaf
from leafset.results.outcome import PlantOutcome
from leafset_cli.demo import write_demo
from tests.support.command import leafset
from tests.support.garden import write_leaf


def test_a_line_has_the_set_the_paths_and_the_leafs_outline(identify, oak):
    finished = identify(oak, "--format", "jsonl", "--confidence", "0.9")
    (line,) = finished.lines
    assert (finished.code, finished.messages) == (0, "")
    assert line["confidence_set"][0]["species"] == "Quercus picta"
    assert (line["paths"], line["plant_id"], line["confidence"]) == ([str(oak)], None, 0.9)
    assert len(line["leaves"][0]["outline"]) > 10
    assert PlantOutcome.from_dict(line).to_dict() == line


def test_a_plant_goes_on_without_its_failed_leaf(identify, oak, tmp_path):
    (tmp_path / "empty.jpg").touch()
    paths = [tmp_path / "empty.jpg", oak, oak.with_name("1.jpg")]
    finished = identify(*paths, "--same-plant", "--format", "jsonl")
    (line,) = finished.lines
    assert (finished.code, line["leaves_used"]) == (1, 2)
    assert [leaf["used"] for leaf in line["leaves"]] == [False, True, True]
    assert "leaf_failed" in [warning["code"] for warning in line["warnings"]]
    assert "empty.jpg" in finished.messages


def test_the_exit_code_says_whether_some_or_all_failed(identify, oak, tmp_path):
    some = identify(tmp_path / "gone.jpg", oak, "--format", "csv")
    assert (some.code, [row["error_code"] for row in some.rows]) == (1, ["missing_file", ""])
    (tmp_path / "page.jpg").write_text("<html>")
    every = identify(tmp_path / "page.jpg", "--format", "jsonl")
    assert (every.code, every.lines[0]["error"]["code"]) == (2, "not_an_image")


def test_existing_names_are_checked(identify, oak, tmp_path):
    labels = ["quercus picta L.", "Salix picta", "Olea europaea", "Quercus sp.", "Quercus vetus"]
    rows = "".join(f"{oak};{label}\n" for label in labels)
    (tmp_path / "m.csv").write_text(f"Photo;Nom\n{rows}")
    (tmp_path / "synonyms.csv").write_text("synonym,accepted\nQuercus vetus,Quercus picta\n")
    arguments = [tmp_path / "m.csv", "--column", "path=Photo", "--column", "species=Nom"]
    arguments += ["--synonyms", tmp_path / "synonyms.csv", "--confidence", "0.8"]
    rows = identify(*arguments, "--format", "csv").rows
    assert [row["Nom"] for row in rows] == labels
    checks = [row["name_check"] for row in rows]
    assert checks == ["in_set", "outside_set", "unknown_to_model", "in_set", "in_set"]
    assert float(rows[1]["name_probability"]) < 0.5 < float(rows[0]["name_probability"])
    assert "Salix picta" in identify(*arguments).text.partition("likeliest mislabels")[2]


def test_marks_in_a_manifest_reach_the_extractor(identify, tmp_path):
    (tmp_path / "a.jpg").write_bytes(draw_leaf("lobed").encode())
    header = "path,base_x,base_y,apex_x,apex_y,edge_x,edge_y"
    (tmp_path / "m.csv").write_text(
        f"{header}\na.jpg,.5,.85,.5,.1,.8,.4\na.jpg,180,400,180,50,9,9\n"
    )
    marked, in_pixels = identify(tmp_path, "--format", "jsonl").lines
    assert marked["leaves"][0]["landmarks"]["source"] == "marked"
    assert in_pixels["error"]["code"] == "invalid_marks"


def test_marks_on_the_command_line_go_to_the_images_in_order(identify, oak):
    marks = ["--marks", ".5,.85,.5,.1,.8,.4", "--marks", ".5,.1,.5,.85,.8,.4"]
    lines = identify(oak, oak.with_name("1.jpg"), *marks, "--format", "jsonl").lines
    found = [line["leaves"][0]["landmarks"] for line in lines]
    assert [(one["source"], one["base"][1]) for one in found] == [("marked", 0.85), ("marked", 0.1)]


def test_a_darwin_core_sheet_becomes_an_archive(identify, tmp_path):
    write_leaf(tmp_path / "scans/MPU012_a.jpg", "lobed")
    (tmp_path / "sheet.tsv").write_text("catalogNumber\tscientificName\nMPU012\tQuercus picta L.\n")
    arguments = ["--images", tmp_path / "scans", "--format", "dwca", "-o", tmp_path / "out.zip"]
    assert identify(tmp_path / "sheet.tsv", *arguments, "--confidence", "0.8").code == 0
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        assert b"MPU012" in archive.read("occurrence.txt")
        assert b"Quercus picta" in archive.read("identification.txt")


def test_a_file_name_is_neither_markup_nor_a_terminal_command(identify, tmp_path):
    write_leaf(tmp_path / "[red]:smile:\x1b[2J.jpg", "lobed")
    assert "[red]:smile:\\x1b[2J.jpg" in identify(tmp_path).text


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["--confidence", "95"], "0.95 means 95%"),
        (["--column", "plant_id"], "FIELD=HEADER"),
        (["-o", "."], "it is a folder"),
        (["--marks", "0.5,0.9"], "six numbers"),
        (["--marks", "180,400,180,50,9,9"], "not pixels"),
        (["--marks", ".5,.9,.5,.1,.8,.4"] * 2, "2 times for 1 image"),
        (["--images", "."], "one manifest with --images"),
    ],
)
def test_a_bad_option_gets_one_line(identify, oak, arguments, advice):
    assert advice in identify(oak, *arguments).error


def test_an_input_is_never_overwritten(identify, oak):
    assert "also reads" in identify(oak, "-o", oak).error


def test_the_manifest_in_a_folder_is_never_overwritten(identify, tmp_path):
    write_leaf(tmp_path / "a.jpg", "lobed")
    labels = tmp_path / "labels.csv"
    labels.write_text("path,species\na.jpg,Quercus picta\n")
    assert "also reads" in identify(tmp_path, "-o", labels).error
    assert "also reads" in leafset("train", tmp_path, "-o", tmp_path / "m", "--audit", labels).error
    assert "also reads" in leafset("evaluate", tmp_path, "--report", labels).error
    assert labels.read_text() == "path,species\na.jpg,Quercus picta\n"


def test_the_output_may_be_a_pipe(identify, oak):
    reading, writing = os.pipe()
    with os.fdopen(reading) as results, os.fdopen(writing, "w"):
        assert identify(oak, "--format", "jsonl", "-o", f"/dev/fd/{writing}").code == 0
        assert json.loads(results.readline())["paths"] == [str(oak)]


def test_a_damaged_or_newer_model_gets_one_line(garden_model, oak, tmp_path):
    (tmp_path / "damaged").write_bytes(garden_model.read_bytes()[:-100])
    assert "damaged" in leafset("identify", oak, "--model", tmp_path / "damaged").error

    tensors = safetensors.numpy.load_file(garden_model)
    manifest = json.loads(tensors["manifest"].tobytes()) | {"format": 999}
    tensors["manifest"] = np.frombuffer(json.dumps(manifest).encode(), "u1")
    safetensors.numpy.save_file(tensors, tmp_path / "newer")
    assert "upgrade Leafset" in leafset("identify", oak, "--model", tmp_path / "newer").error


def test_without_the_encoder_one_line_says_how_to_get_it(garden_model, oak, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "LEAFSET_ENCODER_DIR": ""}
    command = [sys.executable, "-c", "from leafset_cli.main import main; main()"]
    finished = subprocess.run(
        [*command, "identify", oak.parent, "--model", garden_model, "--format", "csv"],
        env=os.environ | offline | {"LEAFSET_CACHE_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    (line,) = finished.stderr.splitlines()
    assert (finished.returncode, finished.stdout) == (2, "")
    assert "LEAFSET_ENCODER_DIR" in line


def test_the_demo_says_that_its_leaves_are_drawn_and_what_the_starter_knows(tmp_path, capsys):
    write_demo(tmp_path)
    assert "drawn, not real" in capsys.readouterr().err
    finished = leafset("identify", tmp_path)
    assert (finished.code, finished.text.count("95% set")) == (0, 6)
    assert "knows only 71 woody species of France" in finished.messages


def test_a_plant_whose_rows_disagree_says_so(identify, oak, tmp_path):
    rows = f"path,plant_id,species\n{oak},1,Quercus picta\n{oak.with_name('1.jpg')},1,Salix picta\n"
    (tmp_path / "m.csv").write_text(rows)
    (line,) = identify(tmp_path / "m.csv", "--format", "jsonl").lines
    assert line["name_check"]["label"] == "Quercus picta"
    assert "conflicting_labels" in [warning["code"] for warning in line["warnings"]]
