"""Options that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer

from leafset.errors import OptionError
from leafset.options import Background, Method

OutputFormat = Literal["table", "jsonl", "csv", "dwca"]

_READING = "Reading the data"

DataArgument = Annotated[
    Path,
    typer.Argument(
        metavar="DATA", help="A manifest, or a folder or zip with a folder per species."
    ),
]
ModelOption = Annotated[
    Path | None,
    typer.Option("--model", metavar="MODEL", help="A model file.", show_default="the starter"),
]
ConfidenceOption = Annotated[
    float,
    typer.Option(
        "--confidence",
        metavar="LEVEL",
        help="How often a set should hold the true species, from 0.5 to 0.999.",
    ),
]
MethodOption = Annotated[
    Method,
    typer.Option("--method", help="ranked: the shortest set. tree: one group of look-alikes."),
]
BackgroundOption = Annotated[
    Background, typer.Option("--background", help="What lies behind the leaves.")
]
SamePlantOption = Annotated[
    bool, typer.Option("--same-plant", help="Fuse all the images, as leaves of one plant.")
]
FormatOption = Annotated[
    OutputFormat | None,
    typer.Option(
        "--format",
        help="dwca is a Darwin Core Archive (a zip).",
        show_default="by the suffix of -o, else table",
    ),
]
OutputOption = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write here, not to standard output."),
]
ManifestOption = Annotated[
    Path | None,
    typer.Option(
        "--manifest",
        metavar="FILE",
        help="The manifest of the folder or zip, if it is not inside.",
        rich_help_panel=_READING,
    ),
]
ImagesOption = Annotated[
    Path | None,
    typer.Option(
        "--images",
        metavar="DIR",
        help="The manifest's images. Without a path column, its ids are matched to their names.",
        rich_help_panel=_READING,
    ),
]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="FIELD=HEADER",
        help="Read a field from another header, as in plant_id=Tree. May be repeated.",
        rich_help_panel=_READING,
    ),
]
SynonymsOption = Annotated[
    Path | None,
    typer.Option(
        "--synonyms",
        metavar="FILE",
        help="A table with the columns synonym and accepted.",
        rich_help_panel=_READING,
    ),
]


def column_mapping(assignments: Sequence[str] | None) -> dict[str, str]:
    columns = {}
    for assignment in assignments or ():
        field, _, header = assignment.partition("=")
        if not header.strip():
            raise OptionError(
                "invalid_column",
                f"--column takes FIELD=HEADER, as in plant_id=Tree, not {assignment!r}",
            )
        columns[field.strip().lower()] = header.strip()
    return columns
