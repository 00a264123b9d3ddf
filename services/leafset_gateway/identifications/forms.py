"""What callers send."""

import hashlib
import json
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from fastapi import Header, Path, Query
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, Json, WithJsonSchema

from leafset.errors import OptionError
from leafset.observations.licences import read_licence
from leafset.observations.marks import Marks, Point
from leafset.options import Options
from leafset_gateway.http.uploads import FileLimit, Upload
from leafset_gateway.identifications.observations import ObservationFields, Tags, organs_of
from leafset_platform.clients.roles import Caller
from leafset_platform.clients.submissions import Text
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Forbidden, NotFound
from leafset_platform.hosts import allowed_url
from leafset_platform.models.catalogue import NAME_PATTERN
from leafset_platform.plants.lifecycle import MAX_LEAVES, NewLeaf
from leafset_platform.settings import Settings

DEFAULT_WAIT = 30
MODEL_HELP = "An id or a name. By default, the active model."
CHECKLIST_HELP = "The name of a stored checklist. The sets are cut among its species."

RecordId = Annotated[str, Path(max_length=64, pattern=r"^[^\x00]*$")]
Wait = Annotated[float, Query(ge=0, le=300, description="Seconds to wait for the result.")]
IdempotencyKey = Annotated[
    str | None,
    Header(
        pattern=r"^[ -~]{1,255}$",
        description="Repeating a request with the same key gives the first one's record.",
    ),
]

IMAGES_SCHEMA = {
    "images": {
        "type": "array",
        "items": {"type": "string", "format": "binary", "contentMediaType": "image/*"},
        "minItems": 1,
        "maxItems": MAX_LEAVES,
        "description": "Leaves of one plant: JPEG, PNG, TIFF, WebP, AVIF, HEIC, JPEG 2000 or PDF.",
    }
}
_MARKS_EXAMPLE: dict[str, Any] = {"base": [0.5, 0.9], "apex": [0.5, 0.1], "edge": [0.8, 0.5]}


def image_limits(settings: Settings) -> dict[str, FileLimit]:
    return {"images": FileLimit(MAX_LEAVES, settings.max_image_mb)}


def chosen_model(deployment: Deployment, caller: Caller, id_or_name: str | None) -> str:
    if id_or_name is None:
        return deployment.models.active_id(caller.client_id)
    try:
        return deployment.models.find(id_or_name, caller.client_id).id
    except NotFound as error:
        raise OptionError(error.code, f"model: {error.message}") from None


class StrictModel(BaseModel):
    # A misspelt option would otherwise give a set at the wrong level without a word.
    model_config = ConfigDict(extra="forbid")


class MarksInput(StrictModel):
    """[x, y] as fractions of the upright image's width and height, from its top left corner."""

    model_config = ConfigDict(json_schema_extra={"examples": [_MARKS_EXAMPLE]})

    base: Point
    apex: Point
    edge: Point = Field(description="A point on the margin where the leaf is widest.")

    def checked(self, subject: str) -> Marks:
        try:
            return Marks(self.base, self.apex, self.edge)
        except OptionError as error:
            raise OptionError(error.code, f"{subject}: {error.message}") from None


def json_text(description: str, example: object) -> WithJsonSchema:
    text = f"{description} Such as `{json.dumps(example)}`."
    return WithJsonSchema({"type": "string", "description": text})


def _blank_examples(schema: dict[str, Any]) -> None:
    """Swagger UI sends the example of a field that is left alone, or else makes up a value."""
    for field in schema["properties"].values():
        if field.get("default") is None:
            field["examples"] = [""]


class MultipartForm(StrictModel):
    """The text fields of a request with files. A blank one counts as absent."""

    model_config = ConfigDict(json_schema_extra=_blank_examples)

    hashed_defaults: ClassVar[Mapping[str, object]] = {}
    """Stored fingerprints include these. Never add to them, or retries fail after an upgrade."""

    def fingerprint(self, *files: object) -> str:
        """A hash of the request. A field that is left at its default never changes it."""
        fields = {**self.hashed_defaults, **self.model_dump(exclude_defaults=True)}
        return hashlib.sha256(json.dumps([fields, *files], sort_keys=True).encode()).hexdigest()


def _plain_json(value: dict[str, Any]) -> dict[str, Any]:
    if _depth(value) > 16:
        raise ValueError("it is nested more than 16 deep")
    json.dumps(value, allow_nan=False)
    return value


def _depth(value: object) -> int:
    if isinstance(value, dict):
        value = list(value.values())
    return 1 + max(map(_depth, value), default=0) if isinstance(value, list) else 0


class LeavesForm(ObservationFields, MultipartForm):
    organs: Tags = None
    marks: Annotated[
        Json[list[MarksInput | None]] | None,
        json_text(
            "A JSON list in the order of the images, with null for no marks.", [_MARKS_EXAMPLE]
        ),
    ] = None

    def new_leaves(self, images: list[Upload]) -> list[NewLeaf]:
        marks = [None] * len(images) if self.marks is None else self.marks
        if len(marks) != len(images):
            raise OptionError(
                "invalid_marks",
                f"marks: give one entry for each image ({len(images)}), not {len(marks)}; "
                "use null for an image without marks",
            )
        organs = organs_of(self.organs, len(images))
        return [
            NewLeaf(image, points.checked(f"marks for {image.filename}") if points else None, organ)
            for image, points, organ in zip(images, marks, organs, strict=True)
        ]


class SubmissionForm(Options, ObservationFields, MultipartForm):
    """The fields that a plant's form and a batch's share."""

    hashed_defaults: ClassVar[Mapping[str, object]] = {
        **{"confidence": 0.95, "method": "ranked", "background": "auto"},
        **dict.fromkeys(("model", "external_id", "metadata", "callback_url")),
    }

    model: str | None = Field(None, pattern=NAME_PATTERN, description=MODEL_HELP)
    checklist: Text | None = Field(None, description=CHECKLIST_HELP)
    external_id: Text | None = Field(None, description="Your own label. It need not be unique.")
    metadata: Annotated[
        Json[Annotated[dict[str, Any], AfterValidator(_plain_json)]] | None,
        json_text("A JSON object, kept and returned as it is.", {"locality": "Montpellier"}),
    ] = None
    callback_url: str | None = Field(
        None,
        max_length=2000,
        description="Gets a signed webhook at the end, if its host is listed.",
    )

    def fingerprint(self, *files: object) -> str:
        # Stored fingerprints leave out a share of 0.1, which was the default when they were made.
        hashed = {"unknown_share": "auto"} if self.unknown_share == 0.1 else {}
        return MultipartForm.fingerprint(self.model_copy(update=hashed), *files)

    def submission(self, deployment: Deployment, caller: Caller) -> dict[str, Any]:
        """The fields of a `Submission` that the form and its sender decide."""
        return {
            "client_id": caller.client_id,
            "model_id": chosen_model(deployment, caller, self.model),
            "options": Options(**self.model_dump(include=set(Options.model_fields))),
            "observation": self.observation(),
            "licence": read_licence(self.licence),
            "checklist": self.checklist,
            "external_id": self.external_id,
            "metadata": self.metadata,
            "callback_url": self._checked_callback(deployment.settings, caller),
        }

    def _checked_callback(self, settings: Settings, caller: Caller) -> str | None:
        if self.callback_url is None:
            return None
        if caller.role == "identify":
            # The key is public, and anybody could have text signed with its client's secret.
            raise Forbidden("role_forbidden", "callback_url: an identify key may not set one")
        return str(allowed_url(self.callback_url, settings.webhook_hosts))


class IdentificationForm(SubmissionForm, LeavesForm):
    hashed_defaults: ClassVar[Mapping[str, object]] = {
        **SubmissionForm.hashed_defaults,
        "marks": None,
    }
