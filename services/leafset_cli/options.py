"""Options that several commands share."""

import inspect
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from leafset.errors import OptionError
from leafset.observations.observation import ORGANS, Organ, parse_organ
from leafset.options import DEFAULT_OPTIONS, Options

OutputFormat = Literal["table", "jsonl", "csv", "xlsx", "dwca"]

_READING = "Reading the data"
_OBSERVING = "What the manifest does not say of the images"
_PUBLISHING = "Publishing a Darwin Core Archive"

DataArgument = Annotated[
    Path,
    typer.Argument(
        metavar="DATA", help="A manifest, or a folder or zip with a folder per species."
    ),
]
ModelOption = Annotated[
    Path | None,
    typer.Option(
        "--model",
        metavar="MODEL",
        help="A model file, `starter`, or the slower and surer `starter-careful`.",
        show_default="the starter",
    ),
]
ChecklistOption = Annotated[
    Path | None,
    typer.Option(
        "--checklist",
        metavar="FILE",
        help="The species that occur there, one to a line or as a table.",
    ),
]
OrganOption = Annotated[
    list[str] | None,
    typer.Option(
        "--organ",
        "--organs",
        metavar="KIND",
        help=f"What the images show: {', '.join(ORGANS)} or auto. One for all, or one for each.",
        rich_help_panel=_OBSERVING,
    ),
]


def _observed(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel=_OBSERVING)


LatitudeOption = Annotated[str | None, _observed("DEGREES", "Where the plants grow, as in 43.61.")]
LongitudeOption = Annotated[str | None, _observed("DEGREES", "West is negative, as in -3.88.")]
DateOption = Annotated[str | None, _observed("DATE", "When they were seen, as in 2024-05-31.")]
ObserverOption = Annotated[str | None, _observed("NAME", "Who saw them.")]
SamePlantOption = Annotated[
    bool, typer.Option("--same-plant", help="Fuse all the images, as those of one plant.")
]
FormatOption = Annotated[
    OutputFormat | None,
    typer.Option(
        "--format",
        help="xlsx is an Excel workbook, and dwca a Darwin Core Archive (a zip).",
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
        help="Read a field from another header, as in plant_id=Tree, or from none, as in "
        "species=. May be repeated.",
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
TitleOption = Annotated[
    str | None, typer.Option("--title", help="The data set's title.", rich_help_panel=_PUBLISHING)
]
ContactOption = Annotated[
    str | None,
    typer.Option(
        "--contact", help="Who answers for it: 'Name <address>'.", rich_help_panel=_PUBLISHING
    ),
]
LicenceOption = Annotated[
    str | None,
    typer.Option(
        "--licence", "--license", help="CC0, CC-BY or CC-BY-NC.", rich_help_panel=_PUBLISHING
    ),
]
ExactPlacesOption = Annotated[
    bool,
    typer.Option(
        "--exact-places",
        help="Publish exact places, localities and your other columns, unless they are marked.",
        rich_help_panel=_PUBLISHING,
    ),
]
SensitiveColumnOption = Annotated[
    str | None,
    typer.Option(
        "--sensitive-column",
        metavar="HEADER",
        help="The column that marks the plants whose place is withheld.",
        rich_help_panel=_PUBLISHING,
    ),
]


def with_option_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command one flag for each field of `Options`, in place of its `chosen` parameter."""
    flags = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=field.default,
            annotation=Annotated[field.annotation, typer.Option(help=field.description)],
        )
        for name, field in Options.model_fields.items()
    ]
    parameters: list[inspect.Parameter] = []
    for own in inspect.signature(command).parameters.values():
        parameters += flags if own.name == "chosen" else [own.replace(kind=own.KEYWORD_ONLY)]

    @wraps(command)
    def run(**given: object) -> None:
        chosen = DEFAULT_OPTIONS.changed(**{flag.name: given.pop(flag.name) for flag in flags})
        command(chosen=chosen, **given)

    # Typer builds a command's flags from its signature and annotations.
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def column_mapping(assignments: Sequence[str] | None) -> dict[str, str]:
    columns = {}
    for assignment in assignments or ():
        field, equals, header = assignment.partition("=")
        if not equals:
            raise OptionError(
                "invalid_column",
                f"--column takes FIELD=HEADER, as in plant_id=Tree, not {assignment!r}",
            )
        columns[field.strip().lower()] = header.strip()
    return columns


def organ_tags(given: Sequence[str] | None) -> list[Organ | None]:
    """The flag may be repeated, or list several with commas."""
    return [parse_organ(tag) for text in given or () for tag in text.split(",")]
