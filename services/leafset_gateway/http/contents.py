"""Bodies that have been received. A child process reads them, so no web framework is imported."""

import codecs
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, TypeVarTuple

from pydantic_core import from_json

from leafset.files.limits import MB
from leafset_platform.errors import Malformed, TooLarge
from leafset_platform.workers.child import Child

_Arguments = TypeVarTuple("_Arguments")
_Result = TypeVar("_Result")

_SMALL_BYTES = 20_000
_COMPRESSED = (b"PK", b"\x1f\x8b")
_READING_SECONDS = 3600
# JSON is read whole, and each of its values takes memory.
_JSON_MEGABYTES, _JSON_VALUES = 150, 8_000_000


@dataclass(frozen=True)
class Document:
    name: str
    data: bytes

    @property
    def is_json(self) -> bool:
        # curl calls every body a form, unless it is told otherwise.
        return self.data.removeprefix(codecs.BOM_UTF8).lstrip().startswith((b"[", b"{"))

    def json(self) -> Any:
        try:
            return from_json(self.data.removeprefix(codecs.BOM_UTF8))
        except ValueError as error:
            raise Malformed("malformed_body", f"{self.name} is not valid JSON: {error}") from None


@dataclass(frozen=True)
class ListFile:
    """Whatever is put beside it is removed with it."""

    name: str
    path: Path

    @property
    def is_json(self) -> bool:
        return Document(self.name, self._start()).is_json

    def json(self) -> Any:
        if self.path.stat().st_size <= _JSON_MEGABYTES * MB:
            data = self.path.read_bytes()
            if sum(map(data.count, b",[{")) <= _JSON_VALUES:
                return Document(self.name, data).json()
        raise TooLarge(
            "body_too_large",
            f"JSON may have {_JSON_MEGABYTES} MB and {_JSON_VALUES:,} values; "
            "send a longer list as a table",
        )

    def read(
        self, reader: Callable[["ListFile", *_Arguments], _Result], *arguments: *_Arguments
    ) -> _Result:
        """Unless it takes a moment, in a process that gives its memory back, and can be stopped."""
        if self.path.stat().st_size <= _SMALL_BYTES and not self._start().startswith(_COMPRESSED):
            return reader(self, *arguments)
        with closing(Child(_READING_SECONDS, background=True)) as child:
            return child.call(reader, self, *arguments)

    def _start(self) -> bytes:
        with self.path.open("rb") as file:
            return file.read(_SMALL_BYTES)
