"""Keeps a revoked key revoked, even when the database is restored from before that day.

Its id is also noted in storage, which may outlive a database, and on this machine, which outlives a
data folder. The machine's notes are filed under the database's place, and storage remembers that
place. So a restored copy finds them, while revoking a key in a copy leaves the original alone.
"""

import hashlib
from contextlib import suppress
from pathlib import Path

import platformdirs

from leafset_platform.db.tables import api_keys, now
from leafset_platform.deployment import Deployment
from leafset_platform.errors import NotFound, Outage
from leafset_platform.storage.blobs import read_blob, write_blob

_FOLDER = "revoked-keys"
_PLACE = f"{_FOLDER}/place"


def reconcile_revocations(deployment: Deployment) -> None:
    """Revokes every key that the notes name, and notes every key that is revoked."""
    database, blobs = deployment.database, deployment.blobs
    place, earlier_place = _place_of(deployment), None
    with suppress(NotFound):
        earlier_place = read_blob(blobs, _PLACE)
    in_storage = {name.removeprefix(f"{_FOLDER}/") for name in blobs.names(_FOLDER)}
    noted = in_storage | _noted_here(place) | _noted_here(earlier_place or place)

    keys = database.read(api_keys.select())
    if revived := [key.id for key in keys if key.id in noted and not key.revoked_at]:
        database.write(api_keys.update().where(api_keys.c.id.in_(revived)).values(revoked_at=now()))

    revoked = {key.id for key in keys if key.id in noted or key.revoked_at}
    # Neither a full disk nor a container with no home may stop a start. The next one tries again.
    with suppress(OSError):
        for key_id in revoked - _noted_here(place):
            _notes(place).mkdir(parents=True, exist_ok=True)
            (_notes(place) / key_id).touch()
    with suppress(Outage):
        for key_id in revoked - in_storage:
            write_blob(blobs, f"{_FOLDER}/{key_id}", b"")
        if place != earlier_place:
            write_blob(blobs, _PLACE, place)


def _place_of(deployment: Deployment) -> bytes:
    url = deployment.database.engine.url
    if deployment.database.is_sqlite:
        return bytes(Path(str(url.database)).resolve())
    return f"{url.query.get('host') or url.host}:{url.port}/{url.database}".encode()


def _notes(place: bytes) -> Path:
    return platformdirs.user_state_path("leafset") / _FOLDER / hashlib.sha256(place).hexdigest()


def _noted_here(place: bytes) -> set[str]:
    with suppress(OSError):
        return {note.name for note in _notes(place).iterdir()}
    return set()
