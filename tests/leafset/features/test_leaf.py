from dataclasses import replace

import numpy as np
import pytest

from leafset.features.leaf import LeafFeatures
from leafset.observations.marks import Landmarks


def test_a_page_keeps_its_parts_in_bytes():
    landmarks = Landmarks((0.1, 0.2), (0.3, 0.4), "found")
    # The second vector's bytes hold newlines, which also end a header.
    vectors = np.float32([1, np.nan]), np.frombuffer(b"\n" * 8, "<f4")
    parts = tuple(LeafFeatures(vector, "plain", ((0.5, 0.5),), landmarks) for vector in vectors)
    data = replace(parts[0], parts=(parts[0], replace(parts[1], crowded=True))).to_bytes()
    page = LeafFeatures.from_bytes(data)
    np.testing.assert_array_equal([part.vector for part in page.parts], vectors)
    np.testing.assert_array_equal(page.vector, vectors[0])
    assert [(part.landmarks, part.crowded) for part in page.parts] == [
        (landmarks, False),
        (landmarks, True),
    ]
    with pytest.raises(ValueError):
        LeafFeatures.from_bytes(data[:-5])
