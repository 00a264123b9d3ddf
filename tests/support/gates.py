"""Holds a `gated` service's work at one point, so that a fault strikes there and not by luck."""

from tests.support.processes import eventually


class Gate:
    """Holds the leaves whose file names sort from `first` on, until it is opened.

    `point` is a service's name or "unpacking". At "messages", each is sent twice instead.
    """

    def __init__(self, service, point, first=""):
        self._gate = service.folder / f"{point}.gate"
        self._reached = service.folder / f"{point}.reached"
        self._reached.write_text("")
        draft = service.folder / "draft"
        draft.write_text(first)
        draft.replace(self._gate)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.open()

    @property
    def arrivals(self):
        return len(self._reached.read_text())

    def wait_for(self, arrivals=1):
        eventually(lambda: self.arrivals >= arrivals, f"work to reach {self._gate.name}")

    def open(self):
        self._gate.unlink(missing_ok=True)
