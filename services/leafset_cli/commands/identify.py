"""`leafset identify`."""

from pathlib import Path
from typing import Annotated

import typer

from leafset.observations.marks import parse_marks
from leafset.options import Options
from leafset_cli import options
from leafset_cli.destinations import check_destinations
from leafset_cli.loading import announce_columns, announced_model, model_file
from leafset_cli.terminal.messages import stage_bars, tell_notices


@options.with_flag_groups
def identify(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Images, folders, zips or manifests.")
    ],
    *,
    model: options.ModelOption = None,
    chosen: Options,
    checklist: options.ChecklistOption = None,
    same_plant: options.SamePlantOption = False,
    format: options.FormatOption = None,
    output: options.OutputOption = None,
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
    from leafset.workflows.identification import identify_plants
    from leafset_cli.terminal.output import choose_format, on_screen, write_outcomes
    from leafset_cli.terminal.shares import tell_share

    votes: list[float] = []
    shares: set[float] = set()

    def count_vote(outcome: PlantOutcome) -> PlantOutcome:
        if outcome.margins and outcome.result:
            shares.add(outcome.result.unknown_share or 0)
            votes.append(outcome.margins.vote)
        return outcome

    format = choose_format(format, output)
    publishing = published.checked(format)
    inputs = [*paths, model_file(model), checklist]
    accepted = reading.accepted_names
    with reading.open(paths) as collection:
        check_destinations([output], [*inputs, *reading.files(collection)])
        publishing.privacy.check(collection.columns)
        if marks:
            collection = collection.with_marks([parse_marks(text) for text in marks])
        collection = observed.applied(collection)
        loaded = announced_model(model, checklist, accepted)
        announce_columns(collection)
        tell_notices(collection.notices)
        plants = [collection.as_one_plant()] if same_plant else collection.plants()
        with stage_bars(shown=format == "table" or not on_screen(output)) as progress:
            outcomes = identify_plants(loaded, plants, chosen, synonyms=accepted, progress=progress)
            code = write_outcomes(
                map(count_vote, outcomes),
                format,
                collection.columns,
                output,
                publishing,
                loaded.organs.nouns[1],
            )
    tell_share(loaded.estimate_unknown_share(Votes.of(votes)), max(shares, default=0))
    raise typer.Exit(code)
