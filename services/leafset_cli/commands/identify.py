"""`leafset identify`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from leafset.errors import OptionError
from leafset.observations.marks import parse_marks
from leafset.options import Options
from leafset.wording import counted
from leafset_cli import options
from leafset_cli.destinations import check_destinations
from leafset_cli.loading import announce_columns, announce_language, announced_model, model_file
from leafset_cli.terminal.messages import say, stage_bars, tell_notices

_curating = partial(typer.Option, rich_help_panel="Sorting a collection")


@options.with_flag_groups
def identify(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Images, folders, zips or manifests.")
    ],
    *,
    model: options.ModelOption = None,
    chosen: Options,
    checklist: options.ChecklistOption = None,
    language: options.LanguageOption = None,
    same_plant: options.SamePlantOption = False,
    format: options.FormatOption = None,
    output: options.OutputOption = None,
    groups: Annotated[
        bool,
        _curating(
            "--groups",
            help="Group the plants that look like one species, and rank their labels by suspicion.",
        ),
    ] = False,
    sort_into: Annotated[
        Path | None,
        _curating(
            metavar="FOLDER",
            help="Copy the images into a folder for each accepted taxon, or else for each group.",
        ),
    ] = None,
    thumbnails: Annotated[
        bool, _curating("--thumbnails", help="Show each plant's picture in the workbook.")
    ] = False,
    marks: Annotated[
        list[str] | None,
        typer.Option(
            metavar="X,Y,X,Y,X,Y",
            help="The leaf's base, apex and widest edge, as fractions from the top left corner. "
            "Repeat it for each image.",
        ),
    ] = None,
    observed: options.ObservingFlags,
    reading: options.ReadingFlags,
    published: options.PublishingFlags,
) -> None:
    """List the species that each plant may be."""
    from leafset.calibration.unknown_share import Votes
    from leafset.results.outcome import PlantOutcome
    from leafset.workflows.curation import curate
    from leafset.workflows.folders import SortedFolders
    from leafset_cli.terminal.output import choose_format, on_screen, write_outcomes
    from leafset_cli.terminal.shares import tell_share

    votes: list[float] = []
    shares: set[float] = set()

    def count_vote(outcome: PlantOutcome) -> PlantOutcome:
        if outcome.margins and outcome.result:
            shares.add(outcome.result.unknown_share or 0)
            votes.append(outcome.margins.vote)
        return outcome

    chosen = chosen.changed(language=language)
    format = choose_format(format, output)
    if thumbnails and format != "xlsx":
        raise OptionError("invalid_format", "only a workbook shows thumbnails; add -o FILE.xlsx")
    publishing = published.checked(format)
    inputs = [*paths, model_file(model), checklist]
    accepted = reading.accepted_names
    with reading.open(paths) as collection:
        check_destinations([output], [*inputs, *reading.files(collection)])
        publishing.privacy.check(collection.columns)
        folders = SortedFolders(sort_into, [*paths, reading.images]) if sort_into else None
        if marks:
            collection = collection.with_marks([parse_marks(text) for text in marks])
        collection = observed.applied(collection)
        loaded = announced_model(model, checklist, accepted)
        announce_language(loaded, chosen.language)
        announce_columns(collection)
        tell_notices(collection.notices)
        plants = [collection.as_one_plant()] if same_plant else collection.plants()
        with stage_bars(shown=format == "table" or not on_screen(output)) as progress:
            outcomes = curate(
                loaded,
                plants,
                chosen,
                synonyms=accepted,
                groups=groups,
                folders=folders,
                thumbnails=thumbnails,
                digests=format == "dwca",
                progress=progress,
            )
            code = write_outcomes(
                map(count_vote, outcomes),
                format,
                collection.columns,
                output,
                publishing,
                loaded.organs.nouns[1],
            )
            if folders:
                folders.copy(progress)
                say(f"{counted(folders.copied, 'image')} copied into {folders.root}.")
    tell_share(loaded.estimate_unknown_share(Votes.of(votes)), max(shares, default=0))
    raise typer.Exit(code)
