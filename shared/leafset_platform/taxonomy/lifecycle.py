"""Storing and deleting a client's taxonomy. Either has its plants checked again."""

import hashlib
from collections.abc import Sequence

from leafset.names.taxonomy import Taxon
from leafset_platform.db.tables import now
from leafset_platform.db.tables.taxonomy_tables import taxonomies
from leafset_platform.deployment import Deployment
from leafset_platform.taxonomy.records import STORED_TAXA


def store_taxonomy(deployment: Deployment, client_id: str, taxa: Sequence[Taxon]) -> None:
    deployment.require_room()
    stored = STORED_TAXA.dump_json(list(taxa), exclude_defaults=True)
    version = hashlib.sha256(stored).hexdigest()[:16]
    values = _changed_to(version, stored)
    deployment.database.write(
        deployment.database.upsert(taxonomies)
        .values(client_id=client_id, **values)
        .on_conflict_do_update(
            index_elements=[taxonomies.c.client_id],
            set_=values,
            where=taxonomies.c.version.is_distinct_from(version),
        )
    )


def delete_taxonomy(deployment: Deployment, client_id: str) -> None:
    deployment.make_room()
    deployment.database.write(
        taxonomies.update()
        .where(taxonomies.c.client_id == client_id, taxonomies.c.version.is_not(None))
        .values(_changed_to(None, None))
    )


def _changed_to(version: str | None, taxa: bytes | None) -> dict[str, object]:
    return {"version": version, "taxa": taxa, "updated_at": now(), "rechecked_to": ""}
