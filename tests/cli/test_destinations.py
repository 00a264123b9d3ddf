"""What the commands write, and what they never write over."""

import os
import zipfile

import pytest

from leafset.errors import OptionError
from leafset.files.outputs import write_output, writing_output
from tests.support.command import leafset
from tests.support.garden import write_leaf


def assert_kept(path, run):
    before = path.read_bytes()
    assert "is not overwritten" in run().error
    assert path.read_bytes() == before


@pytest.mark.parametrize("suffix", [".xlsx", ".csv", ".jsonl", ".zip", ".txt"])
def test_results_are_replaced_only_until_someone_changes_them(identify, oak, tmp_path, suffix):
    output = tmp_path / f"results{suffix}"
    output.touch()
    for level in (0.8, 0.9):
        assert identify(oak, "-o", output, "--confidence", level).code == 0
    output.write_bytes(output.read_bytes() + b"Quercus ilex")
    assert_kept(output, lambda: identify(oak, "-o", output))


def test_an_untouched_file_is_known_without_the_cache_and_when_it_is_copied(tmp_path, monkeypatch):
    write_output(output := tmp_path / "a.csv", b"first")
    monkeypatch.setenv("LEAFSET_CACHE_DIR", str(tmp_path / "emptied"))
    write_output(output, b"second")
    (copy := tmp_path / "b.csv").write_bytes(b"second")
    write_output(copy, b"third")


def test_an_untouched_file_is_known_in_a_fresh_container(tmp_path, monkeypatch):
    write_output(output := tmp_path / "a.csv", b"first")
    try:
        os.setxattr(tmp_path, "user.probe", b"")
    except (AttributeError, OSError):
        pytest.skip("this file system has no extended attributes")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "fresh"))
    write_output(output, b"second")
    output.write_bytes(b"second, and typed in")
    with pytest.raises(OptionError, match="is not overwritten"):
        write_output(output, b"third")


def test_no_command_replaces_a_file_that_is_not_its_own(garden, garden_model, oak, tmp_path):
    (notes := tmp_path / "notes-plants.csv").write_text("typed by hand")
    (model := tmp_path / "a.leafset").write_bytes(garden_model.read_bytes())
    for path, *command in (
        (notes, "train", garden, "-o", notes),
        (notes, "train", garden, "-o", model, "--audit", tmp_path / "notes.csv"),
        (notes, "evaluate", garden, "--report", notes),
        (notes, "submit", oak, "--url", "http://127.0.0.1:9", "-o", notes),
        (model, "identify", oak, "-o", model),
        (oak, "identify", garden, "-o", oak),
    ):
        assert_kept(path, lambda command=command: leafset(*command))


def test_results_that_are_read_are_not_replaced_under_another_name(identify, tmp_path):
    with writing_output(manifest := tmp_path / "m.csv") as file:
        file.write(b"path\na.jpg\n")
    write_leaf(tmp_path / "a.jpg", "lobed")
    os.link(manifest, link := tmp_path / "link.csv")
    assert "also reads" in identify(manifest, "-o", link).error


def test_what_an_interrupted_job_wrote_can_be_replaced(identify, oak, tmp_path):
    with pytest.raises(KeyboardInterrupt), writing_output(output := tmp_path / "a.csv") as file:
        file.write(b"half a row")
        raise KeyboardInterrupt
    assert identify(oak, "-o", output).code == 0


def test_an_archive_says_what_it_withholds_and_keeps_a_failed_plants_name(identify, tmp_path):
    write_leaf(tmp_path / "a.jpg", "lobed")
    (sheet := tmp_path / "m.csv").write_text(
        "path,Art,lat,lon,Rote Liste\n"
        "a.jpg,,43.61234,3.1,\nlost.jpg,Orchis militaris,12.34567,3.2,stark\n"
    )

    def publish(*flags):
        run = identify(sheet, "--column", "species=Art", "-o", tmp_path / "a.zip", *flags)
        with zipfile.ZipFile(tmp_path / "a.zip") as archive:
            return " ".join(run.messages.split()), archive.read("occurrence.txt").decode()

    said, text = publish()
    assert "2 generalised" in said and "43.61234" not in text
    assert "\tOrchis militaris\tspecies\t" in text
    assert "No plant is marked" in publish("--exact-places")[0]
    said, text = publish("--exact-places", "--sensitive-column", "Rote Liste")
    assert "1 exact, 1 withheld" in said and "Rote Liste (1)" in said
    assert "43.61234" in text and "12.34567" not in text
    assert "no column 'Rot'" in identify(sheet, "--format=dwca", "--sensitive-column=Rot").error
    assert "dwca only" in identify(sheet, "--format=csv", "--sensitive-column=Art").error
