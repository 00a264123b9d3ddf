"""When a leaf's stored features can be used again."""

import hashlib

from leafset.features.spec import ExtractorSpec
from leafset.observations.marks import Marks
from leafset.options import Background

# Release 0.1.0 kept one leaf of a page, and its keys lack this word.
_WHOLE_PAGES = "pages"


def features_key(spec: ExtractorSpec, background: Background, marks: Marks | None) -> str:
    """Features of one image with the same key are the same."""
    made_with = (spec.key, background, marks, _WHOLE_PAGES)
    return hashlib.sha256(repr(made_with).encode()).hexdigest()[:24]
