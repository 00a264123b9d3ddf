"""The choices that a caller makes per request."""

from typing import Literal, get_args

from leafset.errors import OptionError

Method = Literal["ranked", "tree"]
Background = Literal["auto", "plain", "cluttered"]
Scene = Literal["plain", "cluttered"]
"""What an image turned out to have behind its leaf."""
Recipe = Literal["default", "paper"]

METHODS: tuple[Method, ...] = get_args(Method)
BACKGROUNDS: tuple[Background, ...] = get_args(Background)
RECIPES: tuple[Recipe, ...] = get_args(Recipe)

DEFAULT_CONFIDENCE = 0.95
MIN_CONFIDENCE = 0.5
MAX_CONFIDENCE = 0.999


def check_confidence(confidence: float) -> None:
    if not MIN_CONFIDENCE <= confidence <= MAX_CONFIDENCE:
        raise OptionError(
            "invalid_confidence",
            f"confidence must be from {MIN_CONFIDENCE} to {MAX_CONFIDENCE} "
            f"(0.95 means 95%), not {confidence:g}",
        )


def check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise OptionError(
            f"invalid_{name}", f"{name} must be one of {', '.join(choices)}, not {value!r}"
        )
