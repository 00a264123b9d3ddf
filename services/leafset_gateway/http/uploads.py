"""Multipart bodies, read as they arrive: hashed on the way, and refused at the first excess.

A request's files share one temporary file, so its memory does not grow with their number.
"""

import hashlib
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import Any, BinaryIO, TypeVar

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from leafset.errors import OptionError
from leafset_gateway.context import Gateway
from leafset_gateway.http.problems import UnsupportedMedia
from leafset_gateway.http.spool import open_spool, spool_failures
from leafset_platform.errors import Malformed, TooLarge
from leafset_platform.settings import MEGABYTE
from leafset_platform.storage.streams import seekable_file

_FIELD_BYTES = 16_000
# Each of 50 images may have a tag.
_MAX_FIELDS = 100
_FILENAME_LENGTH = 255
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f]")

_Fields = TypeVar("_Fields", bound=BaseModel)


@dataclass(frozen=True)
class FileLimit:
    """How many files a field may hold, and how large each may be."""

    count: int
    megabytes: float
    required: bool = True

    @property
    def size(self) -> str:
        return (
            f"{self.megabytes:g} MB" if self.megabytes < 1000 else f"{self.megabytes / 1000:g} GB"
        )

    def __str__(self) -> str:
        return self.size if self.count == 1 else f"{self.count} files of {self.size} each"


@dataclass(frozen=True)
class Upload:
    filename: str
    digest: str
    size: int
    _spool: BinaryIO
    _offset: int

    def open(self, start: int = 0) -> BinaryIO:
        """A stream whose next `size` bytes are the file. Read a form's files one at a time."""
        self._spool.seek(self._offset + start)
        return self._spool

    def read(self) -> bytes:
        return self.open().read(self.size)

    def open_alone(self) -> BinaryIO:
        """A seekable file that begins and ends with this one."""
        return seekable_file(lambda start, length: self.open(start).read(length), self.size)


@dataclass
class Form:
    fields: dict[str, list[str]] = field(default_factory=dict)
    files: dict[str, list[Upload]] = field(default_factory=dict)

    def parse(self, schema: type[_Fields]) -> _Fields:
        """The text fields. One left blank counts as absent, as in an HTML form."""
        given = {name: texts for name, texts in self.fields.items() if any(texts)}
        try:
            return schema.model_validate(
                {name: texts[0] if len(texts) == 1 else texts for name, texts in given.items()}
            )
        except ValidationError as error:
            faults = [{**fault, "loc": ("body", *fault["loc"])} for fault in error.errors()]
            raise RequestValidationError(faults) from None


@asynccontextmanager
async def receive_form(
    request: Request, gateway: Gateway, limits: Mapping[str, FileLimit]
) -> AsyncIterator[Form]:
    """`limits` names the fields that hold files. The files last until the block ends."""
    media_type, options = parse_options_header(request.headers.get("content-type"))
    if media_type.lower() != b"multipart/form-data" or not options.get(b"boundary"):
        raise UnsupportedMedia(
            "not_multipart", f"send {' and '.join(limits)} as multipart/form-data (curl -F)"
        )
    limit = MEGABYTE * (1 + sum(each.count * each.megabytes for each in limits.values()))
    length = int(request.headers.get("content-length", 0))
    if length > limit:
        stated = " and ".join(f"{each} for {name}" for name, each in limits.items())
        raise TooLarge("body_too_large", f"the upload is over the limit of {stated}")
    request.state.body_limit = limit
    with gateway.upload_slot(request.state.client_id), open_spool(length) as spool:
        reader = _FormReader(spool, limits)
        with spool_failures():
            await reader.read(request, options[b"boundary"])
            spool.flush()
        for name, file_limit in limits.items():
            if file_limit.required and name not in reader.form.files:
                raise OptionError("file_required", f"{name}: attach a file (curl -F {name}=@FILE)")
        yield reader.form


def is_form(request: Request) -> bool:
    return request.headers.get("content-type", "").lower().startswith("multipart/form-data")


@asynccontextmanager
async def receive_one_file(
    request: Request, gateway: Gateway, field: str, limit: FileLimit
) -> AsyncIterator[Upload]:
    """The one in a form's `file` or `field`."""
    optional = dict.fromkeys(("file", field), replace(limit, required=False))
    async with receive_form(request, gateway, optional) as form:
        files = [file for found in form.files.values() for file in found]
        if len(files) != 1:
            raise OptionError("file_required", "attach one file (curl -F file=@FILE)")
        yield files[0]


def allow_body(request: Request, limit: FileLimit) -> None:
    """For a file that is the whole body."""
    request.state.body_limit = round(limit.megabytes * MEGABYTE)
    if int(request.headers.get("content-length", 0)) > request.state.body_limit:
        raise TooLarge("body_too_large", f"the body is over the limit of {limit.size}")


def multipart_body(files: Mapping[str, Any], schema: type[BaseModel] | None = None) -> Any:
    """OpenAPI for a route that calls `receive_form`, whose body FastAPI does not see."""
    fields = schema.model_json_schema()["properties"] if schema else {}
    body = {"type": "object", "required": list(files)[:1], "properties": {**files, **fields}}
    return {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": body}}}}


class _FormReader:
    def __init__(self, spool: BinaryIO, limits: Mapping[str, FileLimit]) -> None:
        self.form = Form()
        self._spool = spool
        self._limits = limits
        self._complete = False
        self._begin_part()

    async def read(self, request: Request, boundary: bytes) -> None:
        try:
            parser = MultipartParser(
                boundary,
                {
                    "on_part_begin": self._begin_part,
                    "on_header_field": self._on_header_name,
                    "on_header_value": self._on_header_value,
                    "on_header_end": self._end_header,
                    "on_headers_finished": self._begin_content,
                    "on_part_data": self._on_content,
                    "on_part_end": self._end_part,
                    "on_end": self._end,
                },
            )
            async for piece in request.stream():
                parser.write(piece)
        except FormParserError as error:
            raise Malformed("malformed_body", f"the multipart body is malformed: {error}") from None
        if not self._complete:
            raise Malformed("malformed_body", "the multipart body is cut short")

    def _begin_part(self) -> None:
        self._header_name = self._header_value = self._text = b""
        self._name = ""
        self._filename: str | None = None
        self._hash = hashlib.sha256()
        self._size = 0

    def _on_header_name(self, data: bytes, start: int, end: int) -> None:
        self._header_name += data[start:end]

    def _on_header_value(self, data: bytes, start: int, end: int) -> None:
        self._header_value += data[start:end]

    def _end_header(self) -> None:
        if self._header_name.lower() == b"content-disposition":
            _, options = parse_options_header(self._header_value)
            self._name = _printable(options.get(b"name", b""))
            if b"filename" in options:
                self._filename = _printable(options[b"filename"])
        self._header_name = self._header_value = b""

    def _begin_content(self) -> None:
        name, limit = self._name, self._limits.get(self._name)
        if limit is None:
            if sum(map(len, self.form.fields.values())) >= _MAX_FIELDS:
                raise OptionError("too_many_fields", f"a form may have {_MAX_FIELDS} text fields")
        elif self._filename is not None and len(self.form.files.get(name, ())) >= limit.count:
            code = "too_many_images" if name == "images" else "too_many_files"
            raise OptionError(code, f"{name}: send at most {limit.count}")

    def _on_content(self, data: bytes, start: int, end: int) -> None:
        self._size += end - start
        limit = self._limits.get(self._name)
        if limit is None:
            if self._size > _FIELD_BYTES:
                raise self._bad_text(f"the text is over {_FIELD_BYTES // 1000} kB")
            self._text += data[start:end]
        elif self._filename is None:
            # Only now, because a field left blank counts as absent.
            if self._size:
                name = self._name
                raise OptionError(
                    "file_required", f"{name}: this is text; attach a file (curl -F {name}=@FILE)"
                )
        elif self._size > limit.megabytes * MEGABYTE:
            raise TooLarge(
                "file_too_large",
                f"{self._filename}: the file is over the limit of {limit.size}",
            )
        else:
            content = memoryview(data)[start:end]
            self._hash.update(content)
            self._spool.write(content)

    def _end_part(self) -> None:
        if self._name not in self._limits:
            try:
                self.form.fields.setdefault(self._name, []).append(self._text.decode())
            except UnicodeDecodeError:
                raise self._bad_text("the text is not UTF-8") from None
        # A browser sends an empty, nameless part for a file input that was left alone.
        elif self._filename or self._size:
            files = self.form.files.setdefault(self._name, [])
            filename = self._filename or f"{self._name} {len(files) + 1}"
            offset = self._spool.tell() - self._size
            files.append(Upload(filename, self._hash.hexdigest(), self._size, self._spool, offset))

    def _end(self) -> None:
        self._complete = True

    def _bad_text(self, cause: str) -> OptionError:
        if self._filename:
            cause = f"files go in the field {' or '.join(self._limits)}"
        return OptionError("invalid_request", f"{self._name}: {cause}")


def _printable(raw: bytes) -> str:
    return _CONTROL_CHARACTERS.sub("\ufffd", raw.decode(errors="replace"))[-_FILENAME_LENGTH:]
