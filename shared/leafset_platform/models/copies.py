"""Copies of stored weights in this machine's cache, which last as long as their model.

Other deployments and the command may share the cache. So each deployment notes what it has put
there for which model, and a copy goes with the last note that names it.
"""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import sqlalchemy as sa

from leafset.features.encoders.built import discard_graphs
from leafset.features.spec import ExtractorSpec
from leafset.system import cache_directory, write_whole
from leafset_platform.db.database import Database
from leafset_platform.db.tables import models
from leafset_platform.deployment import Deployment
from leafset_platform.models.weights import fetch_weights, pinned_by

_KEPT = sa.select(models.c.id).where(models.c.id.in_(sa.bindparam("keys", expanding=True)))


def copy_weights(deployment: Deployment, model_id: str, spec: ExtractorSpec) -> bool:
    """False if the model has no weights of its own."""
    if not (spec.own_encoder and (files := pinned_by(spec))):
        return False
    note = _folder() / f"{model_id}.{_mark(deployment.database)}"
    # If the cache cannot be written, fetching says so.
    with suppress(OSError):
        if not note.exists():
            write_whole(note, " ".join([spec.own_encoder.key, *(x.sha256 for x in files)]).encode())
    fetch_weights(deployment.blobs, spec)
    return True


def removed_among(database: Database, model_ids: Iterable[str]) -> set[str]:
    asked = set(model_ids)
    return asked - {row.id for row in database.read_each(_KEPT, asked)}


def remove_unused_copies(database: Database) -> None:
    """With the graphs that were built from them."""
    own = {note.stem: note for note in _folder().glob(f"*.{_mark(database)}")}
    for model_id in removed_among(database, own):
        # Another worker on this machine may be at it too.
        with suppress(FileNotFoundError):
            others = (note for note in _folder().glob("*.used-by-*") if note != own[model_id])
            needed = {word for note in others for word in note.read_text().split()}
            key, *hashes = own[model_id].read_text().split()
            if key not in needed:
                discard_graphs(key)
            for name in set(hashes) - needed:
                (_folder() / name).unlink(missing_ok=True)
            own[model_id].unlink()


def _folder() -> Path:
    return cache_directory() / "weights"


def _mark(database: Database) -> str:
    """The address is printed without its password."""
    return "used-by-" + hashlib.sha256(str(database.engine.url).encode()).hexdigest()[:16]
