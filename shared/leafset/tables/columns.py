"""Finds columns by their headers, however those are spelled."""

import re


def header_key(header: str) -> str:
    """`Plant ID`, `plant_id` and `plantId` are one header, as are `dwc:family` and `family`."""
    term = re.sub(r"^(dwc:|dcterms:|https?://\S+/terms/)", "", header.casefold())
    return re.sub(r"[\W_]", "", term.replace("#", "no")) or term
