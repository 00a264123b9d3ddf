"""Models of earlier releases can be calibrated, whatever their files kept."""

from pathlib import Path

import pytest

import leafset
from tests.support.garden import write_leaf


@pytest.mark.parametrize(
    "path",
    sorted(Path(__file__).parent.glob("*/*.leafset")),
    ids=lambda x: f"{x.parent.name}-{x.stem}",
)
def test_a_released_model_is_calibrated_saved_and_used(path, tmp_path):
    species = leafset.load_model(path).species[0].name
    for plant in range(90, 99):
        write_leaf(tmp_path / f"checked/{species}/new-{plant}/leaf.jpg", "ovate", plant)
    done = leafset.calibrate(path, tmp_path / "checked", confidence=0.5)
    leafset.save_model(done.model, tmp_path / "ours.leafset")
    leaf = write_leaf(tmp_path / "leaf.jpg", "ovate", 99)
    result = leafset.identify(leaf, model=tmp_path / "ours.leafset", confidence=0.5)
    assert result.model == done.model.id != leafset.load_model(path).id
    assert result.calibrated or result.unfamiliar
    assert done.model.calibration.plants == done.report.plants > 0
