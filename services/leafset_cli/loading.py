"""What `identify`, `evaluate` and `train` read before they start."""

from pathlib import Path
from typing import TYPE_CHECKING

from leafset.names import Synonyms
from leafset_cli.terminal import say

if TYPE_CHECKING:
    from leafset.datasets.collection import Collection
    from leafset.model.model import Model


def announced_model(path: Path | None) -> "Model":
    from leafset.model.file import load_model

    model = load_model(path)
    if model.is_starter:
        announce_starter(len(model.species))
    return model


def announce_starter(species: int) -> None:
    say(
        f"The starter model knows only {species} woody species of France. "
        "For others, make a model with `leafset train` and give it as --model.",
        "dim",
    )


def announce_columns(collection: "Collection") -> None:
    if headers := collection.field_headers:
        readings = ", ".join(f'"{header}" as {field}' for field, header in headers.items())
        say(f"Read the columns {readings}. --column FIELD=HEADER changes that.", "dim")


def load_synonyms(path: Path | None) -> Synonyms:
    from leafset.datasets.manifests.synonyms import read_synonyms

    return read_synonyms(path) if path else Synonyms()
