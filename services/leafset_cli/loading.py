"""What `identify`, `evaluate` and `train` read before they start."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from leafset.names.checklist import LEFT_OUT, Checklist
from leafset.names.common_names import translated
from leafset.names.parsing import Synonyms
from leafset.results.result import Notice
from leafset.wording import listed
from leafset_cli.terminal.messages import say, tell_columns, tell_notices

if TYPE_CHECKING:
    from leafset.datasets.collection import Collection
    from leafset.model.model import Model

_MISSING_SHOWN = 50


def announced_model(
    path: Path | None, checklist: Path | None = None, synonyms: Synonyms | None = None
) -> "Model":
    from leafset.model.file import load_model

    model = load_model(path).within(announced_checklist(checklist) if checklist else None, synonyms)
    if model.is_starter:
        announce_starter(len(model.species))
    if shortlist := model.shortlist:
        announce_checklist(shortlist.name, len(shortlist.species), shortlist.missing)
    return model


def announced_checklist(path: Path) -> Checklist:
    from leafset.datasets.lists.checklists import read_checklist

    checklist = read_checklist(path)
    tell_notices(Notice(LEFT_OUT, each.message) for each in checklist.left_out)
    return checklist


def model_file(path: Path | None) -> Path | None:
    """The file that is read for a model's name."""
    from leafset.model.file import model_path

    return path and model_path(path)


def announce_checklist(name: str, known: int, missing: Sequence[str]) -> None:
    say(f"Sets are cut among the model's {known:,} species on the checklist {name}.", "dim")
    if missing:
        message = (
            f"the model lacks {len(missing):,} of the listed species, whose plants can only be "
            f'"another species": {listed(missing, _MISSING_SHOWN)}'
        )
        tell_notices([Notice("checklist_species_missing", message)])


def announce_language(model: "Model", language: str | None) -> None:
    if language and not any(translated(language, each).names for each in model.species):
        first = language.partition(",")[0]
        advice = f"`leafset enrich MODEL -o MODEL --language {first}` adds GBIF's"
        tell_notices([Notice("no_common_names", f"the model has no names in {language}; {advice}")])


def announce_starter(species: int) -> None:
    say(
        f"The starter model knows only {species} woody species of France. "
        "For others, make a model with `leafset train --names FILE` and give it as --model.",
        "dim",
    )


def announce_columns(collection: "Collection") -> None:
    if headers := collection.field_headers:
        tell_columns(headers)
