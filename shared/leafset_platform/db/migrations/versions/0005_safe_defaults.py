"""Safe defaults: what is private stays so, and each client has its own models."""

from leafset_platform.db.migrations.steps_0005 import (
    batch_changes,
    calibrations,
    client_models,
    counts,
    entries,
    first_rows,
    groups,
    indexes,
    lists,
    names,
    photo_places,
    shares,
    taxa,
    volunteers,
)

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for step in (
        first_rows,
        volunteers,
        client_models,
        entries,
        names,
        calibrations,
        shares,
        taxa,
        photo_places,
        lists,
        groups,
        batch_changes,
        # Last, as SQLite loses both when a table is rebuilt.
        indexes,
        counts,
    ):
        step.upgrade()
