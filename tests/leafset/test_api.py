import subprocess
import sys
import threading

import pytest

import leafset
from leafset.imaging.decode import decode_image


def test_train_save_load_identify_and_evaluate(garden, new_garden, tmp_path):
    training = leafset.train(garden, holdout=0.25, synonyms={"Salix picta": "Salix nova"})
    assert (training.holdout.overall.n, training.failures) == (6, ())
    leafset.save_model(training.model, str(tmp_path / "model"))
    model = leafset.load_model(str(tmp_path / "model"))

    first, second = sorted(garden.glob("Salix picta/0/*"))
    result = leafset.identify([str(first), second.read_bytes()], model=model, confidence=0.8)
    assert (result.species, result.leaves_used, result.model) == (["Salix nova"], 2, model.id)
    assert leafset.identify(first, model=tmp_path / "model").model == model.id
    overall = leafset.evaluate(new_garden, model=str(tmp_path / "model"), per_plant=True).overall
    assert (overall.n, overall.top1, overall.unknown_species) == (6, 1, 3)


def test_identify_raises_the_librarys_errors(garden_model, tmp_path):
    model = leafset.load_model(garden_model)
    with pytest.raises(leafset.ImageError, match=r"gone\.jpg: there is no such file"):
        leafset.identify(tmp_path / "gone.jpg", model=model)
    with pytest.raises(leafset.OptionError, match="each of the images"):
        leafset.identify([b"", b""], model=model, marks=leafset.Marks((0, 0), (1, 1), (0, 1)))


def test_large_files_and_bytes_are_decoded_in_turn(garden, garden_model, tmp_path, monkeypatch):
    threads = []

    def decode(data):
        threads.append(threading.current_thread().name)
        return decode_image(data)

    monkeypatch.setattr("leafset.features.bulk.threads.decode_image", decode)
    large = next(garden.glob("Salix picta/0/*")).read_bytes() + bytes(21_000_000)
    (tmp_path / "large").write_bytes(large)
    leafset.identify([tmp_path / "large", large], model=leafset.load_model(garden_model))
    assert threads == ["leafset-large-files_0"] * 2


def test_every_promised_name_exists_and_no_other():
    assert [getattr(leafset, name).__name__ for name in leafset.__all__] == leafset.__all__
    assert not hasattr(leafset, "open_collection")


def test_the_command_the_reader_and_the_exports_load_no_image_library():
    script = (
        "import sys, leafset_cli.main, leafset.datasets.reader, leafset.exports.formats\n"
        "from leafset import Model, Result\n"
        "print(*{'onnxruntime', 'cv2', 'PIL', 'scipy'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
