"""An index for each order of a list, and for each way to narrow one."""

from alembic import op


def one_if(condition: str, worth: int = 1) -> str:
    return f"CASE WHEN {condition} THEN {worth} ELSE 0 END"


def json_text(column: str, *path: str | int) -> str:
    if op.get_bind().dialect.name == "sqlite":
        steps = "".join(f"[{x}]" if isinstance(x, int) else f".{x}" for x in path)
        return f"substr(json_extract({column}, '${steps}'), 1, 255)"
    readable = rf"CAST(replace(CAST({column} AS TEXT), '\u0000', '\u0020') AS JSON)"
    return f"substr({readable} #>> '{{{','.join(map(str, path))}}}', 1, 255)"


_FACTS = (
    *("@status = 'queued'", "@status = 'done'", "@status = 'failed'", "@deleted"),
    *("@accepted", "@accepted_rank = 'species'", "@accepted_rank = 'genus'"),
    *("@accepted_rank = 'family'", "@several_species", "@unfamiliar", "@label_disagrees"),
    *("@other_species", "@conflicting_labels", "@leaf_failed", "@leaves_disagree"),
    *("@unlisted_species", "@name_check IS NULL", "@label_probability IS NULL"),
    *("@label_probability > 0.5", "@label_fits_group", "@determined_at IS NULL", "@reopened"),
    *("@audit_pending", "@batch_id IS NULL"),
)
STATE = " + ".join(one_if(fact, 1 << bit) for bit, fact in enumerate(_FACTS))
_RANKS = {
    "label_probability": "label_probability",
    "label_rank": "CAST(label_rank AS DOUBLE PRECISION)",
    "group": "CAST(group_number AS DOUBLE PRECISION) * 999999999 + group_rank",
}
_IN_BATCH = " WHERE batch_id IS NOT NULL"
_SCORES = ("covered", "taxon_right")


def upgrade() -> None:
    for name, column in {
        "state": STATE.replace("@", ""),
        "species": json_text("result", "confidence_set", 0, "species"),
        "observer": json_text("observation", "observer"),
    }.items():
        _index(f"ix_plants_{name} ON plants (client_id, ({column}), id)")
    for order, rank in _RANKS.items():
        key = f"coalesce({rank}, 1e30), id"
        _index(f"ix_plants_by_{order} ON plants (client_id, {key})")
        _index(f"ix_plants_batch_by_{order} ON plants (batch_id, {key}){_IN_BATCH}")
    _index(
        "ix_plants_group_number ON plants (client_id, group_number, id)"
        " WHERE group_number IS NOT NULL"
    )
    _index(
        "ix_plants_any_case ON plants (client_id, lower(external_id)) WHERE external_id IS NOT NULL"
    )
    file_name = "substr(filename, length(rtrim(filename, replace(filename, '/', ''))) + 1, 255)"
    _index(f"ix_leaves_file_name ON leaves (client_id, lower({file_name}))")
    failed = (f"{json_text('naming', 'score', x)} IN ('0', 'false')" for x in _SCORES)
    missed = one_if(" OR ".join(failed))
    _index(f"ix_audits_missed ON audits (client_id, ({missed}), place) WHERE status = 'named'")
    if op.get_bind().dialect.name == "sqlite":
        for name, owner, where in (("client", "client_id", ""), ("batch", "batch_id", _IN_BATCH)):
            op.drop_index(f"ix_plants_{name}")
            _index(f"ix_plants_{name} ON plants ({owner}, id, keywords){where}")


def _index(definition: str) -> None:
    op.get_bind().exec_driver_sql(f"CREATE INDEX {definition}")
