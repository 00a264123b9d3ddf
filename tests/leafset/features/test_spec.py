import hashlib
from dataclasses import replace

from leafset.features.spec import LANDMARK_DETECTOR, UNTRIMMED, is_computable, spec_for
from leafset.imaging.landmarks import DETECTOR_PATH


def test_models_pin_the_landmark_detector_that_is_shipped():
    assert hashlib.sha256(DETECTOR_PATH.read_bytes()).hexdigest().startswith(LANDMARK_DETECTOR)


def test_the_extractor_of_the_last_release_keeps_its_key_and_its_patches():
    released = replace(UNTRIMMED, version=2)
    assert is_computable(released) and released.key == "9007229d62a3a662"
    assert spec_for("default", "small") == spec_for("default") != UNTRIMMED
