"""`leafset submit`."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from leafset.errors import LeafsetError, OptionError
from leafset.files.limits import GB, MB, Limits
from leafset.names.as_typed import with_doubt
from leafset.names.resolver import Resolver
from leafset.observations.licences import read_licence
from leafset.options import Options
from leafset.results.outcome import PlantOutcome
from leafset_cli import options
from leafset_cli.destinations import check_destinations
from leafset_cli.loading import announce_columns, announce_starter
from leafset_cli.terminal.messages import say, stage_bars, tell_notices

_SENDING = "Sending"
# The service's limits apply to each part, not to the whole.
_LIMITS = Limits(10_000_000, 100_000 * GB, 100_000 * GB, max_manifest_bytes=GB)


@options.with_flag_groups
def submit(
    path: Annotated[Path, typer.Argument(help="An image, a folder, a zip or a manifest.")],
    url: Annotated[str, typer.Option(help="The service. Put the key in LEAFSET_API_KEY.")],
    output: options.OutputOption = None,
    *,
    model: Annotated[
        str | None,
        typer.Option(help="A model on the service: its id, name or file.", show_default="active"),
    ] = None,
    chosen: Options,
    checklist: options.ChecklistOption = None,
    language: options.LanguageOption = None,
    same_plant: options.SamePlantOption = False,
    format: options.FormatOption = None,
    photo_licence: Annotated[
        str | None,
        typer.Option(
            metavar="LICENCE",
            help="That of the photos whose rows state none, such as 'CC BY 4.0'.",
            rich_help_panel=_SENDING,
        ),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Send only what is missing.", rich_help_panel=_SENDING)
    ] = False,
    restart: Annotated[
        bool, typer.Option("--restart", help="Send everything again.", rich_help_panel=_SENDING)
    ] = False,
    part_mb: Annotated[
        float, typer.Option(min=0, help="The size of a part.", rich_help_panel=_SENDING)
    ] = 250,
    part_leaves: Annotated[
        int, typer.Option(min=1, help="The leaves in a part.", rich_help_panel=_SENDING)
    ] = 1000,
    patience: Annotated[
        float,
        typer.Option(min=0, help="Seconds to wait out an outage.", rich_help_panel=_SENDING),
    ] = 900,
    observed: options.ObservingFlags,
    reading: options.ReadingFlags,
    published: options.PublishingFlags,
) -> None:
    """Have a running service identify a collection of any size."""
    from leafset_cli.client.client import ServiceClient
    from leafset_cli.client.grouping import grouped_as_one
    from leafset_cli.client.journal import Journal, Submission, begin, journal_path
    from leafset_cli.client.manifests import part_manifest
    from leafset_cli.client.merging import merge
    from leafset_cli.client.parts import split
    from leafset_cli.client.sending import Sending, find_checklist, store_checklist
    from leafset_cli.terminal.output import choose_format, write_outcomes
    from leafset_cli.terminal.shares import tell_share

    if resume and restart:
        raise OptionError("invalid_request", "give --resume or --restart, not both")
    chosen = chosen.changed(language=language)
    format = choose_format(format, output)
    publishing = published.checked(format)
    inputs = [path, checklist, Path(model) if model else None]
    accepted = reading.accepted_names
    licensed = {"licence": licence} if (licence := read_licence(photo_licence)) else {}
    fields = _as_text(chosen.model_dump(exclude_none=True)) | licensed
    choices = _as_text(chosen.model_dump(exclude_defaults=True)) | licensed
    key = os.environ.get("LEAFSET_API_KEY", "").strip()
    with (
        closing(ServiceClient(url, key, patience)) as client,
        reading.open([path], limits=_LIMITS) as collection,
    ):
        check_destinations([output], [*inputs, *reading.files(collection)])
        publishing.privacy.check(collection.columns)
        collection = observed.applied(collection)
        listed = find_checklist(client, checklist) if checklist else None
        plants = [collection.as_one_plant()] if same_plant else collection.plants()
        parts = list(split(plants, part_mb * MB, part_leaves))
        journal_file = journal_path(client.url, [path, reading.manifest, reading.images])
        journal, described = begin(
            client,
            Journal.load(journal_file),
            Submission(parts, choices, model, accepted, listed),
            "resume" if resume else "restart" if restart else "start",
        )
        journal.save(journal_file)
        if described["is_starter"]:
            announce_starter(described["species_count"])
        announce_columns(collection)
        tell_notices(collection.notices)

        # The service has no table of synonyms, so it gets such names as the model spells them.
        known = Resolver((species["name"] for species in described["species"]), accepted)

        def spelling(label: str) -> str:
            meaning = known.resolve(label)
            if not (reading.synonyms and (name := meaning.known_as)):
                return label
            return with_doubt(name, meaning.name.qualifier) if meaning.name.qualifier else name

        if listed:
            pairs = ((spelling(old), spelling(new)) for old, new in listed.synonyms.items())
            synonyms = {old: new for old, new in pairs if old != new}
            spelled = replace(listed, names=tuple(map(spelling, listed.names)), synonyms=synonyms)
            fields = fields | {"checklist": store_checklist(client, spelled, journal.model_id)}
        sending = Sending(
            client,
            journal,
            parts,
            fields,
            lambda part: part_manifest(part, collection.columns, spelling),
            path.resolve().name.encode(errors="replace").decode(),
        )
        with _resumable():
            with stage_bars() as progress:
                batches = sending.run(progress)
            ids = {number: batch["id"] for number, batch in batches.items()}
            # Each part has a share of its own, and the answers are read with that of the whole.
            share, estimate = client.settled(chosen, list(ids.values()))

            def read() -> Iterator[PlantOutcome]:
                for part in parts:
                    answers = client.results(ids[part.number], share) if part.number in ids else ()
                    yield from merge(part, answers, accepted)

            outcomes = read()
            if len(ids) > 1:
                outcomes = grouped_as_one(read, client.likenesses(ids.values()), known)
            word = "leaves" if described["organs"] == ["leaf"] else "photos"
            code = write_outcomes(outcomes, format, collection.columns, output, publishing, word)
        replace(journal, finished=True).save(journal_file)
    tell_share(estimate, share)
    raise typer.Exit(code)


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, LeafsetError, OSError):
        say("Stopped. The service keeps what was sent: run this again with --resume.", "yellow")
        raise


def _as_text(values: dict[str, object]) -> dict[str, str]:
    return {name: str(value) for name, value in values.items()}
