"""Why the service cannot do what was asked. The gateway gives each an HTTP status."""

from leafset.errors import LeafsetError


class Forbidden(LeafsetError):
    """The caller may not do this."""


class NotFound(LeafsetError):
    """No such record, or it is another client's."""


class Conflict(LeafsetError):
    """The record's present state forbids the change."""


class TooLarge(LeafsetError):
    """An upload is past a stated limit."""


class Malformed(LeafsetError):
    """The body cannot be parsed."""


class TooManyRequests(LeafsetError):
    """This client has as much work waiting as it may."""


class Unavailable(LeafsetError):
    """The same request can succeed later."""


class Outage(Unavailable):
    """The database, the object store or the broker cannot be used. The message says why."""

    def __init__(self, part: str, advice: str = "try again shortly") -> None:
        super().__init__(f"{part}_unavailable", f"the {part} is unavailable; {advice}")
        self.part = part


class DiskFull(Outage):
    def __init__(self, part: str, place: str = "its disk") -> None:
        super().__init__(part, f"{place} is full, or has too little free space for this")
