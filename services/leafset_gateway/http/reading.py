"""The options that can be changed when a stored record is read. They follow from `Options`."""

from collections.abc import Iterable
from inspect import Parameter, Signature
from typing import Annotated, Any

from fastapi import Depends, Query
from pydantic import create_model

from leafset.errors import OptionError
from leafset.options import LANGUAGE_HELP, READING_OPTIONS, Language, Options
from leafset.serialising import Json
from leafset_platform.clients.submissions import Text
from leafset_platform.plants.review import RECUT_OPTIONS

READING_FIELDS = frozenset((*READING_OPTIONS, "checklist"))

_CHECKLIST_HELP = "Cuts the sets among another checklist's species, or if blank among all."
_FIELDS = {name: Options.model_fields[name] for name in READING_OPTIONS}
_TYPES: Json = {name: field.rebuild_annotation() | None for name, field in _FIELDS.items()}


def _from_query(names: Iterable[str], defaults: Json) -> Any:
    async def given(**values: object) -> Json:
        return {name: value for name, value in values.items() if value is not None}

    # FastAPI finds a dependency's query parameters in its signature.
    given.__signature__ = Signature(  # type: ignore[attr-defined]
        [
            Parameter(
                name,
                Parameter.KEYWORD_ONLY,
                default=defaults.get(name),
                annotation=Annotated[_TYPES[name], Query(description=_FIELDS[name].description)],
            )
            for name in names
        ]
    )
    return Depends(given)


async def _with_checklist(
    options: Annotated[Json, _from_query(READING_OPTIONS, {})],
    checklist: Annotated[Text | None, Query(description=_CHECKLIST_HELP)] = None,
) -> Json:
    return options if checklist is None else options | {"checklist": checklist}


async def _without_checklist(
    options: Annotated[Json, _from_query(RECUT_OPTIONS, {})],
    checklist: Annotated[str | None, Query(include_in_schema=False)] = None,
) -> Json:
    if checklist:
        raise OptionError(
            "invalid_request",
            "checklist: lists and counts cannot follow another one; give it to one plant or to a "
            "batch's results, or identify the batch again with it",
        )
    return options


OptionChanges = Annotated[Json, Depends(_with_checklist)]
ListOptionChanges = Annotated[Json, Depends(_without_checklist)]
"""For lists and counts, which are cut again in SQL."""
QueryOptions = Annotated[Json, _from_query(READING_OPTIONS, Options().model_dump())]
"""For a new record, where an option that is not given takes its default."""
LanguageQuery = Annotated[
    Language | None, Query(description=f"{LANGUAGE_HELP} By default, as Accept-Language asks.")
]

_OPTIONAL: Json = {name: (kind, None) for name, kind in _TYPES.items()}
_OPTIONAL["checklist"] = (Text | None, None)
OptionChangesBody: Any = create_model("OptionChangesBody", **_OPTIONAL)
