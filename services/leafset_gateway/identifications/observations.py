"""The fields that say where, when and by whom a plant was seen, and what each image shows."""

import json
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, StrictFloat, WithJsonSchema

from leafset.errors import OptionError
from leafset.observations.observation import (
    ORGANS,
    Observation,
    Organ,
    parse_observation,
    parse_organ,
)
from leafset_platform.clients.submissions import Text
from leafset_platform.plants.observations import OBSERVATION_FIELDS, ObservationChanges

ORGAN_HELP = f"{', '.join(ORGANS)} or auto"

_Typed = Text | StrictFloat | None


class ObservationFields(BaseModel):
    latitude: _Typed = Field(None, description="In degrees, such as `43.61` or `43° 36' N`.")
    longitude: _Typed = Field(None, description="In degrees, such as `3.88` or `3° 52' E`.")
    uncertainty: _Typed = Field(None, description="Of the place, in metres.")
    date: _Typed = Field(None, description="Such as `2024-05-12`, `2024-05` or `12 May 2024`.")
    observer: str | None = Field(None, description="Who saw or collected the plant.")
    licence: Text | None = Field(
        None,
        description="Of its photos, such as `CC BY 4.0`. Only under an open licence may a trained "
        "model show one to public keys, with the observer's name.",
    )

    def observation_changes(self) -> ObservationChanges:
        given = ObservationFields.model_fields.keys() & self.model_fields_set
        # JSON's 2024 has become 2024.0, which is no year.
        return {name: _whole(getattr(self, name)) for name in given}

    def observation(self) -> Observation:
        """Raises OptionError."""
        return parse_observation(
            **{name: _whole(getattr(self, name)) for name in OBSERVATION_FIELDS}
        )


def _whole(value: str | float | None) -> str | float | None:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _as_list(tags: object) -> object:
    """The field may be repeated, or hold all tags: as JSON, or with commas between them."""
    if not isinstance(tags, str):
        return tags
    if not tags.lstrip().startswith("["):
        return tags.split(",")
    try:
        return json.loads(tags)
    except RecursionError:
        raise ValueError("it is no list of organs") from None


Tags = Annotated[
    list[Text | None] | None,
    BeforeValidator(_as_list),
    WithJsonSchema(
        {
            "type": "string",
            "description": f"What each image shows, in their order: {ORGAN_HELP}. "
            "Repeat the field, or separate them with commas.",
        }
    ),
]


def organ_of(tag: str | None, field: str) -> Organ | None:
    try:
        return parse_organ(tag)
    except OptionError as error:
        raise OptionError(error.code, f"{field}: {error.message}") from None


def organs_of(tags: list[str | None] | None, images: int) -> list[Organ | None]:
    if tags is None:
        return [None] * images
    if len(tags) != images:
        raise OptionError(
            "invalid_organ",
            f"organs: give one for each image ({images}), not {len(tags)}; "
            "use auto for an image without a tag",
        )
    return [organ_of(tag, "organs") for tag in tags]
