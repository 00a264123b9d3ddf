"""Evidence whose header is a list, as model formats 1 and 2 stored it."""

_POSITIONS = ("fingerprint", "unfamiliar", "warnings", "threshold_offset")


def named_header(header: object) -> object:
    # Format 1 had no threshold offset.
    return dict(zip(_POSITIONS, header, strict=False)) if isinstance(header, list) else header
