import hashlib

from leafset.features.spec import LANDMARK_DETECTOR
from leafset.imaging.landmarks import DETECTOR_PATH


def test_models_pin_the_landmark_detector_that_is_shipped():
    assert hashlib.sha256(DETECTOR_PATH.read_bytes()).hexdigest().startswith(LANDMARK_DETECTOR)
