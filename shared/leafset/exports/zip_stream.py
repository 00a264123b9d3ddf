"""A file for `zipfile` to write to, whose bytes are handed on as they come."""

from collections.abc import Iterator


class ZipStream:
    def __init__(self) -> None:
        self._pending = bytearray()

    def write(self, data: bytes, /) -> int:
        self._pending += data
        return len(data)

    def flush(self) -> None:
        """Bytes leave by `drain` alone."""

    def close(self) -> None:
        self._pending.clear()

    def drain(self) -> Iterator[bytes]:
        if self._pending:
            chunk, self._pending = bytes(self._pending), bytearray()
            yield chunk
