"""The answers in a request, each with what it says of its plant. A bad row spoils no other."""

from collections.abc import Sized
from dataclasses import dataclass, field
from typing import Any

from pydantic import AliasChoices, ConfigDict, Field, ValidationError

from leafset.datasets.lists.determinations import DeterminationRow, parse_determinations
from leafset.errors import DatasetError, OptionError
from leafset.names.resolver import Resolver
from leafset.results.result import Notice
from leafset_gateway.http.contents import Document
from leafset_gateway.identifications.determinations import AnswerInput
from leafset_platform.clients.submissions import Text
from leafset_platform.errors import TooLarge

MAX_MEGABYTES = 50

_MAX_ANSWERS = 5000
_TOO_MANY = "too_many_entries"
_LISTS = ("determinations", "items", "rows")


class RowInput(AnswerInput):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    identification_id: Text | None = Field(
        None, validation_alias=AliasChoices("identification_id", "id")
    )
    external_id: Text | None = Field(None, validation_alias=AliasChoices("external_id", "plant_id"))
    path: str | None = Field(
        None,
        max_length=1000,
        pattern=r"^[^\x00]*$",
        validation_alias=AliasChoices("path", "filename"),
        description="Of one of its images.",
    )

    qualifier: Text | None = Field(None, description="A doubt about the name, such as `cf.`.")

    @property
    def plant_as_given(self) -> str | None:
        return self.external_id or self.path or self.identification_id


@dataclass(frozen=True)
class Row:
    """`number` is the sheet's own, or counts JSON items from 1."""

    number: int
    given: RowInput | Notice
    superseded: bool = False


@dataclass(frozen=True)
class Rows:
    rows: list[Row]
    name_column: str | None = None
    columns: list[str] = field(default_factory=list)


def read_rows(document: Document, name_column: str | None, resolver: Resolver) -> Rows:
    if document.is_json:
        items = _json_items(document.json())
        _check_count(document, items)
        return Rows([Row(number, _validated(item)) for number, item in enumerate(items, 1)])
    try:
        sheet = parse_determinations(document.name, document.data, name_column, resolver)
    except DatasetError as error:
        # The reader's own limit is higher, as it counts the rows that have no answer too.
        if getattr(error.__cause__, "code", None) == _TOO_MANY:
            raise _too_many(document, "too many rows") from error
        raise
    _check_count(document, sheet.rows)
    rows = [Row(row.row, _validated(_fields(row)), row.superseded) for row in sheet.rows]
    return Rows(rows, sheet.name_column, sheet.columns)


def _check_count(document: Document, items: Sized) -> None:
    if len(items) > _MAX_ANSWERS:
        raise _too_many(document, f"{len(items):,} answers")


def _too_many(document: Document, amount: str) -> TooLarge:
    limit = f"one request takes {_MAX_ANSWERS:,} answers"
    return TooLarge(_TOO_MANY, f"{document.name} has {amount}, and {limit}; split it")


def _json_items(body: Any) -> list[Any]:
    """A `determined_by` beside the list is the default for its items."""
    shared: dict[str, Any] = {}
    if isinstance(body, dict):
        shared = {"determined_by": body["determined_by"]} if "determined_by" in body else {}
        if stray := body.keys() - {*_LISTS, *shared}:
            raise _invalid(f'{min(stray)[:50]}: beside "determinations", give only determined_by')
        body = next((body[name] for name in _LISTS if name in body), None)
    if not isinstance(body, list) or not body:
        raise _invalid('send a list of answers, or an object with one under "determinations"')
    return [shared | item if isinstance(item, dict) else item for item in body]


def _fields(row: DeterminationRow) -> dict[str, Any]:
    names = ("identification_id", "plant_id", "path", "species", "taxon_id", "determined_by")
    return {name: getattr(row, name) for name in (*names, "qualifier")}


def _validated(item: object) -> RowInput | Notice:
    try:
        given = RowInput.model_validate(item)
    except ValidationError as error:
        fault = error.errors()[0]
        return Notice("invalid_request", ": ".join([*map(str, fault["loc"][:1]), fault["msg"]]))
    if given.plant_as_given is None:
        message = "the row names no plant; give its identification_id, plant_id or path"
        return Notice("invalid_request", message)
    return given


def _invalid(message: str) -> OptionError:
    return OptionError("invalid_determinations", message)
