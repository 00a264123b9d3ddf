"""`leafset fetch`."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from leafset.errors import OptionError
from leafset.fetching.photos import Size
from leafset.files.limits import MB
from leafset_cli import options
from leafset_cli.terminal.messages import EXIT_INTERRUPTED, EXIT_SOME_FAILED, say

_choosing = partial(typer.Option, rich_help_panel="Choosing the photos")
_downloading = partial(typer.Option, rich_help_panel="Downloading")

# These are `leafset enrich`'s too.
MAX_MB, RATE, PATIENCE, GBIF_URL = 25, 20, 120, "https://api.gbif.org"
GO_ON = "Run the same command again to go on."
Licences = Annotated[
    str | None,
    _choosing(
        "--licences",
        "--licenses",
        metavar="LIST",
        help="Such as CC0,CC-BY, or any.",
        show_default="public domain and Creative Commons, but not ND",
    ),
]
MaxMb = Annotated[float, _downloading(min=0.001, max=200, help="The largest file.")]
Rate = Annotated[
    float,
    _downloading(
        min=0.01, help="The most requests a second to one host. GBIF's API gets at most 2."
    ),
]
Patience = Annotated[float, _downloading(min=0, help="Seconds to wait out an outage.")]
Contact = Annotated[
    str | None,
    _downloading(metavar="EMAIL", help="Goes in the User-Agent, so that a host can write to you."),
]
GbifUrl = Annotated[str, _downloading(metavar="URL", envvar="LEAFSET_GBIF_URL", help="GBIF's API.")]


def fetch(
    source: Annotated[
        Path | None,
        typer.Argument(
            metavar="[SOURCE]",
            help="An iNaturalist export, a GBIF Darwin Core Archive, or a table of image URLs.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FOLDER", help="A new folder, or one to add to."),
    ] = None,
    checklist: Annotated[
        Path | None,
        typer.Option(
            metavar="NAMES",
            help="Ask GBIF for these species. With a SOURCE, take only these from it.",
        ),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the plan for each species, and write nothing.")
    ] = False,
    max_per_species: Annotated[
        int,
        _choosing(
            min=1,
            max=10**9,
            metavar="N",
            help="The most photos of a species, with those in the folder.",
        ),
    ] = 100,
    licences: Licences = None,
    country: Annotated[str | None, _choosing(metavar="CODE", help="Such as NZ, for GBIF.")] = None,
    any_grade: Annotated[bool, _choosing("--any-grade", help="Not only research grade.")] = False,
    herbarium: Annotated[
        bool, _choosing("--herbarium", help="Ask GBIF for pressed specimens too.")
    ] = False,
    own_photos: Annotated[
        bool,
        _choosing(
            "--own-photos",
            help="SOURCE lists your own photos: take also those named to no species.",
        ),
    ] = False,
    size: Annotated[
        Size,
        _downloading(
            help="Of iNaturalist's photos: 500, 1,024 or 2,048 px. Unless it is original, "
            "any file over 1 MB is made smaller."
        ),
    ] = "medium",
    max_mb: MaxMb = MAX_MB,
    rate: Rate = RATE,
    patience: Patience = PATIENCE,
    contact: Contact = None,
    gbif_url: GbifUrl = GBIF_URL,
    enrich: Annotated[
        bool, _downloading(help="Ask GBIF for the species' ids and common names, as `enrich` does.")
    ] = True,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FIELD=HEADER",
            help="Read a field from another header, as in url=Link. May be repeated.",
        ),
    ] = None,
) -> None:
    """Download labelled photos from public records, into a folder to train on."""
    from leafset.fetching.criteria import Criteria, chosen_licences, country_code
    from leafset_cli.fetching.downloads import Transfer
    from leafset_cli.fetching.job import Fetch

    if source is None and checklist is None:
        raise OptionError("invalid_paths", "give an export as SOURCE, or --checklist NAMES")
    if output is None and not dry_run:
        raise OptionError("invalid_paths", "give -o FOLDER, or --dry-run to see only the plan")
    code = None if country is None else country_code(country)
    criteria = Criteria(max_per_species, chosen_licences(licences), any_grade, code)
    transfer = Transfer(size, round(max_mb * MB), rate, patience, contact)
    with ExitStack() as stack:
        job = Fetch(stack, criteria, transfer, output, gbif_url, dry_run=dry_run, enrich=enrich)
        try:
            if source:
                job.from_export(source, options.column_mapping(column), checklist, own_photos)
            elif checklist:
                job.from_gbif(checklist, herbarium)
        except KeyboardInterrupt:
            say("Interrupted." if dry_run else f"Interrupted. {GO_ON}")
            raise typer.Exit(EXIT_INTERRUPTED) from None
    raise typer.Exit(EXIT_SOME_FAILED if job.has_failures else 0)
