"""The choices that a caller makes per request."""

from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from leafset.errors import OptionError
from leafset.names.common_names import asked_language

Method = Literal["ranked", "tree"]
Background = Literal["auto", "plain", "cluttered", "sheet"]
Scene = Literal["plain", "cluttered", "sheet"]
"""`sheet` is a herbarium sheet, with a pressed plant."""
"""What an image turned out to have behind its leaf."""
RecipeName = Literal["default", "paper"]

METHODS: tuple[Method, ...] = get_args(Method)
RECIPE_NAMES: tuple[RecipeName, ...] = get_args(RecipeName)

MIN_CONFIDENCE = 0.5
MAX_CONFIDENCE = 0.999
MAX_UNKNOWN_SHARE = 0.9
LONE_CALL_SHARE = 0.34
"""What `auto` assumes with too few plants to go on: at least a third."""
UnknownShare = Annotated[float, Field(ge=0, le=MAX_UNKNOWN_SHARE)] | Literal["auto"]
Language = Annotated[str, Field(max_length=100), AfterValidator(asked_language)]
LANGUAGE_HELP = (
    "That of common names: a code such as fr, or a few, the best first, such as fr,en. "
    "A species that has no name in them gets none, unless the last is *."
)


class Options(BaseModel):
    """How plants are to be identified. The forms, the flags and the stored JSON follow from it."""

    model_config = ConfigDict(frozen=True)

    confidence: float = Field(
        default=0.95,
        ge=MIN_CONFIDENCE,
        le=MAX_CONFIDENCE,
        description="How often a set should hold the true species, from 0.5 to 0.999.",
    )
    method: Method = Field(
        default="ranked", description="ranked: the shortest set. tree: one group of look-alikes."
    )
    background: Background = Field(default="auto", description="What lies behind the leaves.")
    unknown_share: UnknownShare = Field(
        default="auto",
        description="The share of plants that are of species that the model lacks: auto to have "
        "it worked out from your images, or a number from 0 to 0.9.",
    )
    max_error: float = Field(
        default=0.05,
        ge=0,
        le=0.5,
        description="The share of accepted answers that may be wrong, from 0 to 0.5.",
    )
    language: Language | None = Field(
        default=None, description=LANGUAGE_HELP, exclude_if=lambda language: language is None
    )

    @property
    def assumed_share(self) -> float:
        """`auto` that `Model.settled` has not made a number stands for a lone call."""
        # Rounded, as a database may refuse to multiply by a number that is all but zero.
        return LONE_CALL_SHARE if self.unknown_share == "auto" else round(self.unknown_share, 6)

    def changed(self, **given: object) -> "Options":
        """With the given values, except those that are None. Raises OptionError."""
        values = {name: getattr(self, name) for name in Options.model_fields}
        values |= {name: value for name, value in given.items() if value is not None}
        try:
            return Options.model_validate(values, extra="forbid")
        except ValidationError as error:
            name = str(error.errors()[0]["loc"][0])
            raise invalid_option(name, _allowed(name), values[name]) from None


DEFAULT_OPTIONS = Options()
READING_OPTIONS = tuple(name for name in Options.model_fields if name != "background")
"""These only cut stored evidence again, so they can be changed when a record is read."""


def check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise invalid_option(name, f"one of {', '.join(choices)}", value)


def invalid_option(name: str, allowed: str, value: object) -> OptionError:
    shown = f"{value:g}" if isinstance(value, float) else repr(value)
    return OptionError(f"invalid_{name}", f"{name} must be {allowed}, not {shown}")


def _allowed(name: str) -> str:
    schema = Options.model_json_schema()["properties"][name]
    if "enum" in schema:
        return f"one of {', '.join(schema['enum'])}"
    if name == "language":
        return "a language's code, such as fr, or a few, such as fr,en"
    if name == "unknown_share":
        return f"auto, or from 0 to {MAX_UNKNOWN_SHARE} (0.1 means 10%)"
    usual = schema["default"]
    return f"from {schema['minimum']:g} to {schema['maximum']:g} ({usual} means {usual:.0%})"
