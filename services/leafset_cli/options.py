"""Options that several commands share."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property, partial, wraps
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from leafset.errors import OptionError
from leafset.files.limits import Limits
from leafset.names.parsing import Synonyms
from leafset.observations.observation import ORGANS, Organ, parse_observation, parse_organ
from leafset.options import DEFAULT_OPTIONS, LANGUAGE_HELP, Options
from leafset_cli.terminal.messages import OutputFormat

if TYPE_CHECKING:
    from leafset.datasets.collection import Collection
    from leafset_cli.terminal.publishing import Publishing


_reading = partial(typer.Option, rich_help_panel="Reading the data")
_observing = partial(typer.Option, rich_help_panel="What the manifest does not say of the images")
_publishing = partial(typer.Option, rich_help_panel="Publishing a Darwin Core Archive")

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
LanguageOption = Annotated[str | None, typer.Option(metavar="CODE", help=LANGUAGE_HELP)]
OrganOption = Annotated[
    list[str] | None,
    _observing(
        "--organ",
        "--organs",
        metavar="KIND",
        help=f"What the images show: {', '.join(ORGANS)} or auto. One for all, or one for each.",
    ),
]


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


@dataclass(frozen=True)
class ReadingFlags:
    manifest: Annotated[
        Path | None,
        _reading(metavar="FILE", help="The manifest of the folder or zip, if it is not inside."),
    ] = None
    images: Annotated[
        Path | None,
        _reading(
            metavar="DIR",
            help="The manifest's images. Without a path column, its ids are matched to their "
            "names.",
        ),
    ] = None
    column: Annotated[
        list[str] | None,
        _reading(
            metavar="FIELD=HEADER",
            help="Read a field from another header, as in plant_id=Tree, or from none, as in "
            "species=. May be repeated.",
        ),
    ] = None
    synonyms: Annotated[
        Path | None, _reading(metavar="FILE", help="A table with the columns synonym and accepted.")
    ] = None

    @cached_property
    def accepted_names(self) -> Synonyms:
        from leafset.datasets.lists.synonyms import read_synonyms

        return read_synonyms(self.synonyms) if self.synonyms else Synonyms()

    def open(
        self,
        paths: Sequence[Path],
        *,
        labelled: bool = False,
        extending: bool = False,
        limits: Limits | None = None,
    ) -> AbstractContextManager["Collection"]:
        from leafset.datasets.reader import open_collection

        return open_collection(
            paths,
            manifest=self.manifest,
            images=self.images,
            columns=column_mapping(self.column),
            labelled=labelled,
            extending=extending,
            limits=limits,
        )

    def files(self, collection: "Collection") -> list[Path | None]:
        """Those that describe the collection, which no output may replace."""
        return [self.manifest, self.images, self.synonyms, *collection.found_manifests]


@dataclass(frozen=True)
class ObservingFlags:
    organ: OrganOption = None
    latitude: Annotated[
        str | None, _observing(metavar="DEGREES", help="Where the plants grow, as in 43.61.")
    ] = None
    longitude: Annotated[
        str | None, _observing(metavar="DEGREES", help="West is negative, as in -3.88.")
    ] = None
    date: Annotated[
        str | None,
        _observing("--date", metavar="DATE", help="When they were seen, as in 2024-05-31."),
    ] = None
    observer: Annotated[str | None, _observing(metavar="NAME", help="Who saw them.")] = None

    def applied(self, collection: "Collection") -> "Collection":
        seen = parse_observation(self.latitude, self.longitude, self.date, self.observer)
        return collection.with_organs(organ_tags(self.organ)).with_defaults(observation=seen)


@dataclass(frozen=True)
class PublishingFlags:
    title: Annotated[str | None, _publishing(help="The data set's title.")] = None
    contact: Annotated[str | None, _publishing(help="Who answers for it: 'Name <address>'.")] = None
    licence: Annotated[
        str | None, _publishing("--licence", "--license", help="CC0, CC-BY or CC-BY-NC.")
    ] = None
    exact_places: Annotated[
        bool,
        _publishing(
            "--exact-places",
            help="Publish exact places, localities and your other columns, unless they are marked.",
        ),
    ] = False
    sensitive_column: Annotated[
        str | None,
        _publishing(
            metavar="HEADER", help="The column that marks the plants whose place is withheld."
        ),
    ] = None

    def checked(self, format: OutputFormat) -> "Publishing":
        from leafset.exports.darwin_core.privacy import Privacy
        from leafset.exports.eml import DatasetDescription
        from leafset_cli.terminal.publishing import Publishing

        if format != "dwca" and self != PublishingFlags():
            raise OptionError(
                "invalid_format",
                "--title, --contact, --licence, --exact-places and --sensitive-column are for "
                "--format dwca only",
            )
        dataset = DatasetDescription(self.title, self.contact, self.licence)
        return Publishing(dataset, Privacy(self.exact_places, self.sensitive_column))


def with_flag_groups(command: Callable[..., None]) -> Callable[..., None]:
    """In place of a parameter that is `Options` or a dataclass, each of its fields is a flag."""
    own = inspect.signature(command).parameters
    groups = {name: flags for name, each in own.items() if (flags := _flags(each.annotation))}
    parameters = [
        flag.replace(kind=flag.KEYWORD_ONLY)
        for name, each in own.items()
        for flag in groups.get(name, [each])
    ]

    @wraps(command)
    def run(**given: object) -> None:
        for name, flags in groups.items():
            build = (
                DEFAULT_OPTIONS.changed if own[name].annotation is Options else own[name].annotation
            )
            given[name] = build(**{flag.name: given.pop(flag.name) for flag in flags})
        command(**given)

    # Typer builds a command's flags from its signature and annotations.
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def _flags(group: Any) -> list[inspect.Parameter]:
    if group is Options:
        return [
            _flag(name, each.annotation, each.default, help=each.description)
            if name != "unknown_share"
            # Typer has no unions.
            else _flag(name, str, each.default, help=each.description, metavar="auto|SHARE")
            for name, each in Options.model_fields.items()
            # Only some commands show common names.
            if name != "language"
        ]
    return [
        _flag(each.name, each.type, each.default, **each.metadata)
        for each in (fields(group) if is_dataclass(group) else ())
    ]


def _flag(name: str, kind: Any, default: object, flag: str = "", **shown: Any) -> inspect.Parameter:
    if shown:
        # What is off by default needs no flag to turn it off.
        flag = flag or (f"--{name.replace('_', '-')}" if default is False else "")
        kind = str | None if kind == str | PathLike[str] | None else kind
        kind = Annotated[kind, typer.Option(*filter(None, [flag]), **shown)]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)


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
