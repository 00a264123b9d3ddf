"""`leafset enrich`."""

import shutil
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from leafset.errors import DatasetError, OptionError
from leafset.files.limits import MB
from leafset_cli.commands import fetch
from leafset_cli.destinations import check_destinations
from leafset_cli.terminal.messages import EXIT_INTERRUPTED, EXIT_SOME_FAILED, say, stage_bars


def enrich(
    model: Annotated[
        Path, typer.Argument(metavar="MODEL", help="A model file, `starter` or `starter-careful`.")
    ],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="MODEL", help="The file to write, or MODEL itself."),
    ],
    language: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CODE",
            help="Take common names only in this language, such as fr. May be repeated.",
            show_default="all",
        ),
    ] = None,
    pictures: Annotated[
        bool, typer.Option(help="Add up to 3 openly licensed photos of a species, with credits.")
    ] = True,
    licences: fetch.Licences = None,
    max_mb: fetch.MaxMb = fetch.MAX_MB,
    rate: fetch.Rate = fetch.RATE,
    patience: fetch.Patience = fetch.PATIENCE,
    contact: fetch.Contact = None,
    gbif_url: fetch.GbifUrl = fetch.GBIF_URL,
) -> None:
    """Add GBIF's ids, families, common names and photos to a model. Its answers stay the same."""
    from leafset.fetching.criteria import chosen_licences
    from leafset.model.file import load_model, save_model
    from leafset.names.parsing import parse_name
    from leafset.workflows.enrichment import enriched, pictures_lacking
    from leafset_cli.fetching import gbif, report
    from leafset_cli.fetching.downloads import Downloader, Transfer
    from leafset_cli.fetching.enriching import Enricher

    languages = [_tag(code) for codes in language or () for code in codes.split(",")]
    allowed = chosen_licences(licences)
    loaded, root = load_model(model), gbif.api_root(gbif_url)
    check_destinations([], [], model=output)
    names = [each.name for each in loaded.species]
    unpictured = {name for name in names if pictures and pictures_lacking(loaded, name)}
    transfer = Transfer("medium", round(max_mb * MB), rate, patience, contact)
    cache = output.with_name(f".{output.name}.enriching")
    say(f"Asking {root} about {len(names):,} species.")
    try:
        with (
            closing(transfer.web(gbif.REQUESTS_PER_SECOND)) as api,
            closing(transfer.web()) as web,
            stage_bars() as progress,
        ):
            download = Downloader(web, transfer.size, transfer.most_bytes)
            enricher = Enricher(gbif.Gbif(api, root, cache), download, allowed, cache, languages)
            found = list(enricher.details(names, unpictured, progress))
    except gbif.GbifDown as error:
        raise gbif.GbifDown(error.code, f"{error.message}. {fetch.GO_ON}") from None
    except KeyboardInterrupt:
        say(f"Interrupted. {fetch.GO_ON}")
        raise typer.Exit(EXIT_INTERRUPTED) from None
    report.tell_remarks(enricher.remarks, in_full=True)
    if found:
        done = enriched(loaded, {parse_name(each.species.name).key: each for each in found})
        save_model(done, output)
        report.tell_details(found, len(names))
        say(f"Wrote {output} (model {done.id}).", "bold")
    if any(remark.may_pass for remark in enricher.remarks):
        say("Run the same command again to try for what failed.")
    else:
        shutil.rmtree(cache, ignore_errors=True)
    if not found:
        raise DatasetError("not_matched", "GBIF gave nothing for any of the model's species")
    raise typer.Exit(EXIT_SOME_FAILED if any(x.is_failure for x in enricher.remarks) else 0)


def _tag(language: str) -> str:
    from leafset.names.common_names import language_tag

    if tag := language_tag(language):
        return tag
    raise OptionError("invalid_language", f"--language takes a code such as fr, not {language!r}")
