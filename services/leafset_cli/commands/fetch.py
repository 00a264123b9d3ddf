"""`leafset fetch`."""

from contextlib import ExitStack
from dataclasses import replace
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
    licences: Annotated[
        str | None,
        _choosing(
            "--licences",
            "--licenses",
            metavar="LIST",
            help="Such as CC0,CC-BY, or any.",
            show_default="public domain and Creative Commons, but not ND",
        ),
    ] = None,
    country: Annotated[str | None, _choosing(metavar="CODE", help="Such as NZ, for GBIF.")] = None,
    any_grade: Annotated[bool, _choosing("--any-grade", help="Not only research grade.")] = False,
    herbarium: Annotated[
        bool, _choosing("--herbarium", help="Ask GBIF for pressed specimens too.")
    ] = False,
    size: Annotated[
        Size,
        _downloading(
            help="Of iNaturalist's photos: 500, 1,024 or 2,048 px. Unless it is original, "
            "any file over 1 MB is made smaller."
        ),
    ] = "medium",
    max_mb: Annotated[float, _downloading(min=0.001, max=200, help="The largest file.")] = 25,
    rate: Annotated[
        float,
        _downloading(
            min=0.01, help="The most requests a second to one host. GBIF's API gets at most 2."
        ),
    ] = 20,
    patience: Annotated[float, _downloading(min=0, help="Seconds to wait out an outage.")] = 120,
    contact: Annotated[
        str | None,
        _downloading(
            metavar="EMAIL", help="Goes in the User-Agent, so that a host can write to you."
        ),
    ] = None,
    gbif_url: Annotated[
        str, _downloading(metavar="URL", envvar="LEAFSET_GBIF_URL", help="GBIF's API.")
    ] = "https://api.gbif.org/v1",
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
    from leafset_cli.fetching.job import Fetch, Transfer

    if source is None and checklist is None:
        raise OptionError("invalid_paths", "give an export as SOURCE, or --checklist NAMES")
    if output is None and not dry_run:
        raise OptionError("invalid_paths", "give -o FOLDER, or --dry-run to see only the plan")
    criteria = Criteria(max_per_species, any_grade=any_grade)
    if licences is not None:
        criteria = replace(criteria, licences=chosen_licences(licences))
    if country is not None:
        criteria = replace(criteria, country=country_code(country))
    transfer = Transfer(size, round(max_mb * MB), rate, patience, contact)
    with ExitStack() as stack:
        job = Fetch(stack, criteria, transfer, output, dry_run)
        try:
            if source:
                job.from_export(source, options.column_mapping(column), checklist)
            elif checklist:
                job.from_gbif(checklist, gbif_url, herbarium)
        except KeyboardInterrupt:
            say("Interrupted." if dry_run else "Interrupted. Run the same command again to go on.")
            raise typer.Exit(EXIT_INTERRUPTED) from None
    raise typer.Exit(EXIT_SOME_FAILED if job.has_failures else 0)
