"""The checklist of a submission, stored on the service without replacing another."""

import hashlib
import re
from pathlib import Path

from leafset.datasets.lists.checklists import read_checklist
from leafset.errors import OptionError
from leafset.names.checklist import Checklist
from leafset.names.parsing import parse_name
from leafset.serialising import Json
from leafset_cli.client.client import ServiceClient
from leafset_cli.loading import announce_checklist

_LONGEST_STEM = 55


def find_checklist(client: ServiceClient, given: Path) -> Checklist:
    """A file, or else a list that the service has under that name."""
    is_name = not given.exists() and given.name == str(given)
    if is_name and (stored := client.find_checklist(given.name)):
        return Checklist(stored["name"], tuple(stored["species"]))
    return read_checklist(given)


def _digest(checklist: Checklist) -> str:
    return hashlib.sha256(ascii(sorted(checklist.names)).encode()).hexdigest()[:8]


def store_checklist(client: ServiceClient, checklist: Checklist, model_id: str) -> str:
    """Gives its name on the service, and tells which of its species the model lacks."""
    name = re.sub(r"[^\w ._'(),-]", "_", checklist.name)[:_LONGEST_STEM].strip(" .") or "checklist"
    stored = client.find_checklist(name, model_id)
    if stored and not _is_same(stored, checklist):
        name, stored = f"{name}-{_digest(checklist)}", None
    stored = stored or client.put_checklist(name, checklist.names, model_id)
    if not stored["known_count"]:
        raise OptionError(
            "checklist_without_species",
            f"the model knows none of the species on the checklist {checklist.name}",
        )
    announce_checklist(name, stored["known_count"], stored["missing"])
    return name


def _is_same(stored: Json, checklist: Checklist) -> bool:
    theirs, ours = (
        {parse_name(x).key for x in names} for names in (stored["species"], checklist.names)
    )
    return theirs == ours
