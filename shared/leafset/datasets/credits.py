"""Whose an image is, and whether a model may show it."""

from leafset.datasets.collection import Leaf
from leafset.model.sources import Source
from leafset.observations.licences import allows_picture, parse_licence
from leafset.observations.observation import stated

_LONGEST_CREDIT = 300


def source_of(leaf: Leaf) -> Source | None:
    """An observer is named only where a licence may ask for a name, and no other is given."""
    terms = stated(leaf.field("licence"))
    credit = stated(leaf.field("credit"))
    if terms and not credit:
        credit = stated(leaf.field("photographer")) or leaf.observation.observer
    if not (terms or credit):
        return None
    licence = parse_licence(terms)
    name = licence.name if licence else terms or ""
    return Source((credit or "")[:_LONGEST_CREDIT], name[:_LONGEST_CREDIT])


def may_be_shown(leaf: Leaf) -> bool:
    """Data with no licence column are the user's own. In such a column, a blank grants nothing."""
    if "licence" not in leaf.manifest_row.layout.fields:
        return True
    return allows_picture(leaf.field("licence"))
