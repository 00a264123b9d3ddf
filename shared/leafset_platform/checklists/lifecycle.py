"""Storing and deleting a checklist. Work that was accepted with it keeps a copy."""

import re
from datetime import timedelta

import sqlalchemy as sa

from leafset.errors import OptionError
from leafset.names.checklist import Checklist
from leafset.serialising import to_json
from leafset_platform.checklists.packing import packed
from leafset_platform.checklists.records import checklist_not_found, named
from leafset_platform.db.database import Database
from leafset_platform.db.tables import batches, checklist_copies, checklists, now, plants
from leafset_platform.errors import Conflict
from leafset_platform.ids import new_id
from leafset_platform.pacing import paced

MAX_CHECKLISTS = 200

# A copy is made before its batch's zip is stored, and only then does a row refer to it.
_COPY_GRACE = timedelta(days=1)


def store_checklist(database: Database, client_id: str, checklist: Checklist) -> bool:
    """True if it is new, and False if it replaced a list of that name."""
    checklist = packed(checklist)
    values = {
        "version": new_id(),
        "species": list(checklist.names),
        "species_count": len(checklist.accepted_names)
        + sum(1 for _ in paced(checklist.further_taxa())),
        "rest": checklist.rest,
        **to_json(checklist, exclude={"name", "names", "rest"}),
        "updated_at": now(),
    }
    its_row = named(client_id, checklist.name)
    with database.transaction(exclusive="checklists") as connection:
        if connection.execute(checklists.update().where(its_row).values(values)).rowcount:
            return False
        own = sa.select(sa.func.count()).where(checklists.c.client_id == client_id)
        if connection.execute(own).scalar_one() >= MAX_CHECKLISTS:
            raise Conflict(
                "too_many_checklists", f"a client may have {MAX_CHECKLISTS} checklists; delete one"
            )
        connection.execute(
            checklists.insert().values(client_id=client_id, name=checklist.name, **values)
        )
    return True


def check_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w .,'()-]{0,63}(?<! )", name):
        raise OptionError(
            "invalid_name",
            "name: begin with a letter or a digit, and use up to 64 of those, spaces and ._-,'()",
        )


def delete_checklist(database: Database, client_id: str, name: str) -> None:
    deletion = checklists.delete().where(named(client_id, name)).returning(checklists.c.name)
    if not database.write(deletion):
        raise checklist_not_found(name)


def collect_unused_copies(database: Database) -> None:
    copy = checklist_copies.c
    in_use = (sa.exists().where(table.c.checklist_id == copy.id) for table in (plants, batches))
    database.write(
        checklist_copies.delete().where(copy.used_at < now() - _COPY_GRACE, ~sa.or_(*in_use))
    )
