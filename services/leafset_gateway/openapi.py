"""The OpenAPI document: FastAPI's own, with the webhooks, in a form that client generators read."""

import json
from collections.abc import Collection, Iterator
from functools import cache

from fastapi import FastAPI

from leafset.serialising import Json
from leafset_platform.batches.lifecycle import BATCH_EVENT_FIELDS
from leafset_platform.trainings.records import Training
from leafset_platform.webhooks.lifecycle import PLANT_EVENT_FIELDS, EventType

_SCHEMAS = "#/components/schemas/"
_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}

# When each is sent, the record that its data are from, and which of that record's fields they are.
_EVENTS: dict[EventType, tuple[str, str, Collection[str]]] = {
    "identification.finished": (
        "A plant is done or has failed, and again after each change. A batch's plants send none.",
        "Identification",
        PLANT_EVENT_FIELDS,
    ),
    "batch.finished": (
        "A batch ends in any way, and again after a retry or a new model.",
        "Batch",
        BATCH_EVENT_FIELDS,
    ),
    "training.finished": (
        "A training ends in any way.",
        "Training",
        Training.model_fields.keys() - {"progress"},
    ),
}
_SIGNED_HEADERS = {
    "webhook-id": "The same in every attempt. Skip one that you have seen.",
    "webhook-timestamp": "Of this attempt, in seconds since 1970.",
    "webhook-signature": "As in Standard Webhooks, with the secret from `/v1/webhook-secret`.",
}
_RECEIVERS_ANSWERS = {
    "2XX": "The event is done.",
    "410": "The event is dropped.",
    "default": "The event is sent again, later each time, for about two days.",
}


def install_openapi(app: FastAPI) -> None:
    as_generated = app.openapi
    app.openapi = cache(lambda: _completed(as_generated()))  # type: ignore[method-assign]


def _completed(generated: Json) -> Json:
    document = _with_short_names(generated)
    schemas = document["components"]["schemas"]
    for operation in _operations(document):
        if body := operation.get("requestBody"):
            body["content"] = _sendable(body["content"])
        for answer in operation["responses"].values():
            if "content" in answer:
                answer["content"] = _receivable(answer["content"], schemas)
    document["webhooks"] = {event: {"post": _webhook(event, schemas)} for event in _EVENTS}
    # Generators name their classes by these.
    for name, schema in schemas.items():
        schema["title"] = name
    return document


def _operations(document: Json) -> Iterator[Json]:
    for methods in document["paths"].values():
        yield from methods.values()


def _with_short_names(document: Json) -> Json:
    """Pydantic tells namesakes apart by their whole modules. Their domains are enough."""
    text = json.dumps(document)
    for name in document["components"]["schemas"]:
        if len(parts := name.split("__")) > 2:
            domain = parts[1].title().replace("_", "")
            text = text.replace(f'{name}"', f'{domain}{parts[-1]}"')
    renamed: Json = json.loads(text)
    return renamed


def _sendable(content: Json) -> Json:
    """A table is read whatever its type says, and generators can send a file only as bytes."""
    kept = {kind: media for kind, media in content.items() if not kind.startswith("text/")}
    for media in kept.values():
        # A bare list is taken too, but a generated client cannot choose between such bodies.
        if len(content) > 1 and "anyOf" in media["schema"]:
            media["schema"] = media["schema"]["anyOf"][0]
    if form := kept.get("multipart/form-data"):
        for field in form["schema"]["properties"].values():
            _drop_null(field)
    return kept if len(kept) == len(content) else kept | _BYTES


def _drop_null(field: Json) -> None:
    """A form has no null, and a generated client would send the word None."""
    choices = [choice for choice in field.pop("anyOf", ()) if choice != {"type": "null"}]
    if choices:
        field |= choices[0] if len(choices) == 1 else {"anyOf": choices}


def _receivable(content: Json, schemas: Json) -> Json:
    """Generators read the first type that they know: JSON, text or plain bytes."""
    for kind, media in content.items():
        schema = media.get("schema") or {"type": "string"}
        if "properties" in schema:
            # Written out in each place, it would become a class for each.
            schemas.setdefault(schema["title"], schema)
            schema = _reference(schema["title"])
        elif "json" not in kind and not kind.startswith("text/"):
            schema = schema | {"format": "binary"}
        media["schema"] = schema
    has_files = any(media["schema"].get("format") == "binary" for media in content.values())
    return _BYTES | content if has_files and "application/json" not in content else content


def _webhook(event: EventType, schemas: Json) -> Json:
    """Adds the event's schema to `schemas`."""
    when, record, fields = _EVENTS[event]
    data = {name: field for name, field in schemas[record]["properties"].items() if name in fields}
    schemas[f"{record}Event"] = _object(
        type={"type": "string", "const": event},
        timestamp={"type": "string", "format": "date-time"},
        data=_reference(f"{record}EventData"),
    )
    schemas[f"{record}EventData"] = _object(**data)
    header = {"in": "header", "required": True, "schema": {"type": "string"}}
    return {
        "operationId": event.replace(".", "_"),
        "summary": event,
        "description": f"{when} It goes to the request's `callback_url`.",
        "parameters": [
            {"name": name, "description": meaning, **header}
            for name, meaning in _SIGNED_HEADERS.items()
        ],
        "requestBody": {
            "required": True,
            "content": {"application/json": {"schema": _reference(f"{record}Event")}},
        },
        "responses": {status: {"description": x} for status, x in _RECEIVERS_ANSWERS.items()},
    }


def _object(**properties: Json) -> Json:
    return {"type": "object", "required": list(properties), "properties": properties}


def _reference(name: str) -> Json:
    return {"$ref": _SCHEMAS + name}
