"""Object storage: a folder in embedded mode, S3 otherwise."""

import io
import os
import tempfile
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from http import HTTPStatus
from pathlib import Path
from typing import BinaryIO, Protocol

import certifi
import urllib3
from minio import Minio
from minio.deleteobjects import DeleteObject
from minio.error import MinioException, S3Error

from leafset.errors import OptionError
from leafset_platform.errors import NotFound, Outage
from leafset_platform.settings import Backends

_PIECE = 256 * 1024
_ABANDONED_SECONDS = 3600
_CONNECT_SECONDS, _READ_SECONDS = 2, 4
# S3 takes no more in one request.
_SINGLE_PUT_BYTES = 5_000_000_000
_SLOWEST_DISK_BYTES_PER_SECOND = 20_000_000


class BlobStore(Protocol):
    """Every method raises `Outage` when the store does not answer."""

    def create(self) -> None:
        """Makes the bucket or folder unless it is there."""

    def check(self) -> None: ...

    def put(self, name: str, stream: BinaryIO, size: int) -> None:
        """Stores the next `size` bytes, whole or not at all, and durably."""

    def stream(self, name: str, start: int = 0, length: int = 0) -> Generator[bytes, None, None]:
        """A `length` of 0 reads to the end. The first step raises `NotFound` if there is none."""

    def remove(self, *names: str) -> None:
        """A missing blob is no error."""

    def names(self, folder: str) -> Iterator[str]: ...


def read_blob(store: BlobStore, name: str) -> bytes:
    return b"".join(store.stream(name))


def write_blob(store: BlobStore, name: str, data: bytes) -> None:
    store.put(name, io.BytesIO(data), len(data))


class FolderStore:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._partial = root / "partial"

    def create(self) -> None:
        with self._failures():
            self._partial.mkdir(parents=True, exist_ok=True)
            for leftover in self._partial.iterdir():
                with suppress(FileNotFoundError):
                    if leftover.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                        leftover.unlink()

    def check(self) -> None:
        if not os.access(self._partial, os.W_OK):
            raise Outage("storage")

    def put(self, name: str, stream: BinaryIO, size: int) -> None:
        path = self._root / name
        with self._failures():
            path.parent.mkdir(parents=True, exist_ok=True)
            descriptor, partial = tempfile.mkstemp(dir=self._partial)
            try:
                with os.fdopen(descriptor, "wb") as file:
                    file.writelines(_pieces(stream, size))
                    file.flush()
                    os.fsync(descriptor)
                Path(partial).replace(path)
            finally:
                Path(partial).unlink(missing_ok=True)

    def stream(self, name: str, start: int = 0, length: int = 0) -> Generator[bytes, None, None]:
        with self._failures():
            try:
                file = (self._root / name).open("rb")
            except FileNotFoundError:
                self.check()
                raise _missing() from None
            with file:
                end = start + length if length else file.seek(0, os.SEEK_END)
                for position in range(file.seek(start), end, _PIECE):
                    yield file.read(min(_PIECE, end - position))

    def remove(self, *names: str) -> None:
        with self._failures():
            for name in names:
                (self._root / name).unlink(missing_ok=True)

    def names(self, folder: str) -> Iterator[str]:
        for parent, _, files in os.walk(self._root / folder):
            for file in files:
                yield Path(parent, file).relative_to(self._root).as_posix()

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Outage("storage", error.strerror or "try again shortly") from error


class S3Store:
    def __init__(self, backends: Backends) -> None:
        scheme, _, host = backends.s3_endpoint.rstrip("/").rpartition("://")
        self._bucket = backends.s3_bucket
        # The client's own defaults wait for five minutes, five times over.
        self._http = urllib3.PoolManager(
            maxsize=16,
            timeout=urllib3.Timeout(connect=_CONNECT_SECONDS, read=_READ_SECONDS),
            retries=urllib3.Retry(total=1, connect=0),
            ca_certs=os.environ.get("SSL_CERT_FILE") or certifi.where(),
        )
        try:
            self._client = Minio(
                host,
                access_key=backends.s3_access_key,
                secret_key=backends.s3_secret_key.get_secret_value(),
                secure=scheme == "https",
                region=backends.s3_region,
                http_client=self._http,
            )
        except ValueError as error:
            raise OptionError("invalid_setting", f"LEAFSET_S3_ENDPOINT: {error}") from None

    def create(self) -> None:
        with self._failures():
            if not self._client.bucket_exists(self._bucket):
                self._client.make_bucket(self._bucket)

    def check(self) -> None:
        with self._failures():
            if not self._client.bucket_exists(self._bucket):
                raise Outage("storage", "run `leafset migrate`")

    def put(self, name: str, stream: BinaryIO, size: int) -> None:
        with self._failures():
            if _PIECE < size <= _SINGLE_PUT_BYTES:
                self._put_in_pieces(name, stream, size)
            else:
                # Parts sent side by side would each be held in memory.
                self._client.put_object(self._bucket, name, stream, size, num_parallel_uploads=1)

    def stream(self, name: str, start: int = 0, length: int = 0) -> Generator[bytes, None, None]:
        with self._failures():
            response = self._client.get_object(self._bucket, name, start, length)
            try:
                yield from response.stream(_PIECE)
            finally:
                response.close()
                response.release_conn()

    def remove(self, *names: str) -> None:
        with self._failures():
            for refusal in self._client.remove_objects(self._bucket, map(DeleteObject, names)):
                raise Outage("storage", f"it answered {refusal.code}")

    def names(self, folder: str) -> Iterator[str]:
        with self._failures():
            for blob in self._client.list_objects(self._bucket, f"{folder}/", recursive=True):
                yield str(blob.object_name)

    def _put_in_pieces(self, name: str, stream: BinaryIO, size: int) -> None:
        """The client would hold some 15 MB for each upload, to hash a part before sending it."""
        seconds = _READ_SECONDS + size / _SLOWEST_DISK_BYTES_PER_SECOND
        response = self._http.request(
            "PUT",
            self._client.presigned_put_object(self._bucket, name, timedelta(minutes=15)),
            body=_pieces(stream, size),
            headers={"Content-Length": str(size)},
            timeout=seconds,
            retries=False,
        )
        if response.status != HTTPStatus.OK:
            raise Outage("storage", f"it answered {response.status}")

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except S3Error as error:
            if error.code == "NoSuchKey":
                raise _missing() from None
            raise Outage("storage", f"it answered {error.code}") from error
        except (MinioException, urllib3.exceptions.HTTPError) as error:
            raise Outage("storage") from error


def _pieces(stream: BinaryIO, size: int) -> Iterator[bytes]:
    for start in range(0, size, _PIECE):
        yield stream.read(min(_PIECE, size - start))


def _missing() -> NotFound:
    return NotFound("blob_missing", "the stored file is missing")
