"""Blobs in a bucket of S3, or of a server that speaks its protocol.

The client is called by keyword and through its top-level names, which its releases keep.
"""

import logging
import os
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import timedelta
from functools import cached_property
from http import HTTPStatus
from typing import BinaryIO

import certifi
import tenacity
import urllib3
from minio import InvalidResponseError, Minio, S3Error, ServerError
from minio.deleteobjects import DeleteObject

from leafset.errors import OptionError
from leafset_platform.errors import DiskFull, NotFound, Outage
from leafset_platform.logs import log
from leafset_platform.settings import Backends
from leafset_platform.storage.blobs import PIECE, Ranges, blob_missing, pieces, write_blob
from leafset_platform.storage.s3_credentials import credentials_of
from leafset_platform.storage.streams import sequential_file

_CONNECT_SECONDS, _READ_SECONDS = 2, 4
# S3 takes no more in one request.
_SINGLE_PUT_BYTES = 5_000_000_000
_SLOWEST_DISK_BYTES_PER_SECOND = 20_000_000
# S3 expects its clients to try again after these. SlowDown is a 503.
_BUSY = (429, 500, 502, 503, 504)
_RETRIES, _FIRST_PAUSE_SECONDS = 3, 0.1
_PROBE = "leafset-probe"

_KEYS = "check LEAFSET_S3_ACCESS_KEY and LEAFSET_S3_SECRET_KEY"
_ADVICE = {
    "AccessDenied": "check the credentials, and their rights to the bucket",
    "InvalidAccessKeyId": _KEYS,
    "SignatureDoesNotMatch": _KEYS,
    "ExpiredToken": "the temporary credentials have run out",
    "RequestTimeTooSkewed": "set this machine's clock",
    "InvalidBucketName": "check LEAFSET_S3_BUCKET",
    "NoSuchBucket": "run `leafset migrate`",
    **dict.fromkeys(
        ("AuthorizationHeaderMalformed", "InvalidRegion", "PermanentRedirect", "BadRequest"),
        "check LEAFSET_S3_ENDPOINT and LEAFSET_S3_REGION",
    ),
}


class S3Store:
    def __init__(self, backends: Backends) -> None:
        self._host, self._secure = _parse_endpoint(backends.s3_endpoint)
        self._bucket = backends.s3_bucket
        self._region = backends.s3_region
        self._may_be_full = True
        # The client's own defaults wait for five minutes, five times over.
        self._http = _connections(
            urllib3.Retry(
                connect=0,
                read=1,
                other=0,
                status=_RETRIES,
                status_forcelist=_BUSY,
                allowed_methods=None,
                backoff_factor=_FIRST_PAUSE_SECONDS,
                respect_retry_after_header=False,
                raise_on_status=False,
            )
        )
        self._credentials = credentials_of(backends, _connections(retries=False))
        try:
            self._client_for(self._region)
        except ValueError as error:
            raise OptionError("invalid_setting", f"LEAFSET_S3_ENDPOINT: {error}") from None

    def create(self) -> None:
        with self._failures():
            if not self._client.bucket_exists(bucket_name=self._bucket):
                try:
                    self._client.make_bucket(bucket_name=self._bucket)
                except ValueError as error:
                    # The name of a new bucket has to meet stricter rules.
                    raise OptionError("invalid_setting", f"LEAFSET_S3_BUCKET: {error}") from None

    def check(self) -> None:
        with self._failures():
            if not self._client.bucket_exists(bucket_name=self._bucket):
                raise Outage("storage", _ADVICE["NoSuchBucket"])

    def check_room(self) -> None:
        """Only a write can tell. One is tried at the start, and after the store was found full."""
        if self._may_be_full:
            write_blob(self, _PROBE, bytes(PIECE))
            self.remove(_PROBE)
            self._may_be_full = False

    def put(self, name: str, stream: BinaryIO, size: int) -> None:
        with self._failures():
            if PIECE < size <= _SINGLE_PUT_BYTES:
                self._put_in_pieces(name, stream, size)
            else:
                # Parts sent side by side would each be held in memory.
                self._client.put_object(
                    bucket_name=self._bucket,
                    object_name=name,
                    data=stream,
                    length=size,
                    num_parallel_uploads=1,
                )

    def stream(self, name: str, start: int = 0, length: int = 0) -> Generator[bytes, None, None]:
        with self._failures():
            response = self._client.get_object(
                bucket_name=self._bucket, object_name=name, offset=start, length=length
            )
            try:
                yield from response.stream(PIECE)
            finally:
                response.close()
                response.release_conn()

    def wipe(self, name: str, ranges: Ranges) -> None:
        """S3 cannot change an object, so it is replaced. That takes room for a moment."""
        with suppress(NotFound), self._failures():
            size = self._client.stat_object(bucket_name=self._bucket, object_name=name).size or 0
            with closing(self.stream(name)) as content:
                self.put(name, sequential_file(_zeroed(sequential_file(content), ranges)), size)

    def remove(self, *names: str) -> None:
        with self._failures():
            if len(names) > 1 and self._removed_together(names):
                return
        for name in names:
            with suppress(NotFound), self._failures():
                self._client.remove_object(bucket_name=self._bucket, object_name=name)

    def names(self, folder: str) -> Iterator[str]:
        with self._failures():
            for blob in self._client.list_objects(
                bucket_name=self._bucket, prefix=f"{folder}/", recursive=True
            ):
                yield str(blob.object_name)

    def _removed_together(self, names: Iterable[str]) -> bool:
        """A thousand to a request. False if some are left, or the server lacks that request."""
        try:
            refusals = self._client.remove_objects(
                bucket_name=self._bucket, delete_object_list=map(DeleteObject, names)
            )
            return all(refusal.code == "NoSuchKey" for refusal in refusals)
        except S3Error:
            return False

    @cached_property
    def _client(self) -> Minio:
        """With no region set, it reads one from the endpoint's name or asks the server."""
        client = self._client_for(self._region)
        try:
            client.presigned_get_object(bucket_name=self._bucket, object_name=_PROBE)
        except S3Error as error:
            # A server names its region even when the bucket is yet to be made.
            answer = error.response
            if region := answer.headers.get("x-amz-bucket-region") or _tag("Region", answer):
                return self._client_for(region)
            # These credentials may not ask. Most servers outside AWS take this region.
            if error.code == "AccessDenied":
                return self._client_for("us-east-1")
        return client

    def _client_for(self, region: str | None) -> Minio:
        return Minio(
            endpoint=self._host,
            secure=self._secure,
            region=region,
            credentials=self._credentials,
            http_client=self._http,
        )

    def _put_in_pieces(self, name: str, stream: BinaryIO, size: int) -> None:
        """The client would hold some 15 MB for each upload, to hash a part before sending it."""
        start = stream.tell() if stream.seekable() else None

        # Not urllib3's retries, which would log the signed URL.
        @tenacity.retry(
            retry=tenacity.retry_if_result(lambda answer: answer.status in _BUSY),
            stop=tenacity.stop_after_attempt(1 if start is None else 1 + _RETRIES),
            wait=tenacity.wait_exponential(_FIRST_PAUSE_SECONDS),
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        def send() -> urllib3.BaseHTTPResponse:
            if start is not None:
                stream.seek(start)
            return self._http.request(
                "PUT",
                self._client.presigned_put_object(
                    bucket_name=self._bucket, object_name=name, expires=timedelta(minutes=15)
                ),
                body=pieces(stream, size),
                headers={"Content-Length": str(size)},
                timeout=_READ_SECONDS + size / _SLOWEST_DISK_BYTES_PER_SECOND,
                retries=False,
            )

        answer = send()
        if answer.status != HTTPStatus.OK:
            raise self._refused(_tag("Code", answer) or str(answer.status))

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except S3Error as error:
            if error.code == "NoSuchKey":
                raise blob_missing() from None
            raise self._refused(str(error.code)) from error
        except (InvalidResponseError, ServerError) as error:
            advice = "LEAFSET_S3_ENDPOINT answered with an error that is not one of S3's"
            raise Outage("storage", advice) from error
        except urllib3.exceptions.HTTPError as error:
            cause = getattr(error, "reason", error)
            if isinstance(cause, urllib3.exceptions.SSLError):
                raise Outage("storage", f"TLS to LEAFSET_S3_ENDPOINT failed: {cause}") from error
            raise Outage("storage", "LEAFSET_S3_ENDPOINT does not answer") from error

    def _refused(self, code: str) -> Outage:
        if code.endswith(("StorageFull", "QuotaExceeded", "InsufficientStorage", "507")):
            self._may_be_full = True
            return DiskFull("storage", "the object store")
        return Outage("storage", f"it answered {code}; {_ADVICE.get(code, 'try again shortly')}")


def _zeroed(file: BinaryIO, ranges: Ranges) -> Iterator[bytes]:
    position = 0
    for start, end in ranges:
        yield from pieces(file, start - position)
        yield from (bytes(len(piece)) for piece in pieces(file, end - start))
        position = end
    yield from iter(lambda: file.read(PIECE), b"")


def _parse_endpoint(endpoint: str) -> tuple[str, bool]:
    """The host with its port, and whether to use TLS."""
    scheme, _, host = endpoint.rstrip("/").rpartition("://")
    if not scheme:
        log(
            "LEAFSET_S3_ENDPOINT has no scheme, so images travel over plain HTTP; "
            "begin it with https://, or with http:// if that is meant",
            logging.WARNING,
        )
    elif scheme.lower() not in ("http", "https"):
        raise OptionError("invalid_setting", "LEAFSET_S3_ENDPOINT must begin https:// or http://")
    return host, scheme.lower() == "https"


def _tag(name: str, answer: urllib3.BaseHTTPResponse) -> str | None:
    """An element of an error's XML."""
    found = re.search(rf"<{name}>([\w-]+)</", answer.data.decode(errors="replace"))
    return found[1] if found else None


def _connections(retries: urllib3.Retry | bool) -> urllib3.PoolManager:
    return urllib3.PoolManager(
        maxsize=16,
        timeout=urllib3.Timeout(connect=_CONNECT_SECONDS, read=_READ_SECONDS),
        retries=retries,
        ca_certs=os.environ.get("SSL_CERT_FILE") or certifi.where(),
    )
