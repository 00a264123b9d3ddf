"""Tables of counts, and the triggers that keep them. In a rule, `@` stands for the counted row."""

import re
from dataclasses import dataclass, field

import sqlalchemy as sa
from alembic import op

from leafset_platform.db.migrations.steps_0005.indexes import STATE, json_text, one_if


@dataclass(frozen=True)
class _Counts:
    name: str
    of: str
    where: str
    texts: dict[str, str]
    numbers: dict[str, str] = field(default_factory=dict)
    totals: dict[str, str] = field(default_factory=dict)

    @property
    def keys(self) -> dict[str, str]:
        return {name: f"coalesce({its}, '')" for name, its in self.texts.items()} | self.numbers

    @property
    def sums(self) -> dict[str, str]:
        return {"plants": "1", **self.totals}

    def select(self, sign: str, row: str = "", source: str = "") -> str:
        values = self.keys | {name: f"{sign}({its})" for name, its in self.sums.items()}
        listed = ", ".join(f"{its} AS {name}" for name, its in values.items())
        return f"SELECT {listed} {source} WHERE {self.where}".replace("@", row)

    def summed(self, rows: str) -> str:
        keys, sums = ", ".join(self.keys), [f"sum({name})" for name in self.sums]
        named = ", ".join(f"sum({name}) AS {name}" for name in self.sums)
        some = " OR ".join(f"{each} <> 0" for each in sums)
        return f"SELECT {keys}, {named} FROM ({rows}) AS parts GROUP BY {keys} HAVING {some}"


def upgrade() -> None:
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    for counts in _all_counts():
        op.create_table(
            counts.name,
            *(sa.Column(name, sa.Text(), nullable=False) for name in counts.texts),
            *(sa.Column(name, sa.Integer(), nullable=False) for name in counts.numbers),
            *(sa.Column(name, sa.BigInteger(), nullable=False) for name in counts.sums),
        )
        op.create_index(f"ix_{counts.name}", counts.name, list(counts.keys), unique=is_sqlite)
        stored = counts.summed(counts.select("", source=f"FROM {counts.of}"))
        triggers = _for_sqlite(counts) if is_sqlite else _for_postgresql(counts)
        for statement in (f"INSERT INTO {counts.name} {stored}", *triggers):
            op.get_bind().exec_driver_sql(statement)


def _all_counts() -> list[_Counts]:
    def named(*columns: str) -> dict[str, str]:
        return {name: f"@{name}" for name in ("client_id", *columns)}

    def billionths(value: str) -> str:
        return f"CASE WHEN {voted} THEN CAST(round({value} * 1e9) AS BIGINT) ELSE 0 END"

    voted = "@batch_id IS NOT NULL AND @margin_vote IS NOT NULL"
    shown_first = json_text("@shown_result", "confidence_set", 0, "species")
    group_name = json_text("@naming", "group_name")
    return [
        _Counts(
            "plant_counts",
            "plants",
            "NOT @deleted",
            named("batch_id", "model_id", "checklist_id") | {"options": "CAST(@options AS TEXT)"},
            {"state": STATE},
            {
                "votes": one_if(voted),
                "vote_total": billionths("@margin_vote"),
                "vote_squares": billionths("@margin_vote * @margin_vote"),
            },
        ),
        _Counts(
            "answer_counts",
            "plants",
            "@result IS NOT NULL AND NOT @deleted",
            named()
            | {x: json_text("@result", "confidence_set", 0, x) for x in ("species", "family")},
        ),
        _Counts(
            "name_counts",
            "plants",
            "@determined_at IS NOT NULL AND NOT @reopened AND NOT @deleted",
            named()
            | {
                "species": "substr(@determined_species, 1, 255)",
                "shown_model_id": json_text("@shown_result", "model"),
            },
            {
                "in_set": one_if("@determined_in_set"),
                "first_choice": one_if(f"@determined_species = {shown_first}"),
                "answered": one_if("@status = 'done'"),
                "with_group": one_if("@determined_basis = 'group'"),
            },
        ),
        _Counts(
            "upload_counts",
            "determination_steps",
            "@upload_id IS NOT NULL",
            named("upload_id", "upload_name"),
        ),
        _Counts("waiting_counts", "audits", "@status = 'waiting'", named("month", "model_id")),
        _Counts(
            "group_name_counts",
            "audits",
            f"@status = 'named' AND {group_name} IS NOT NULL",
            named() | {"group_name": group_name, "species": json_text("@naming", "species")},
        ),
    ]


def _for_sqlite(counts: _Counts) -> list[str]:
    name = counts.name
    added = ", ".join(f"{each} = {each} + excluded.{each}" for each in counts.sums)
    take, give = (
        f"INSERT INTO {name} {counts.select(sign, row)}"
        f" ON CONFLICT ({', '.join(counts.keys)}) DO UPDATE SET {added};"
        for sign, row in (("-", "OLD."), ("", "NEW."))
    )
    read = ", ".join(sorted(set(re.findall(r"@(\w+)", counts.select("", "@")))))
    return [
        f"CREATE TRIGGER {name}_insert AFTER INSERT ON {counts.of} BEGIN {give} END",
        f"CREATE TRIGGER {name}_update AFTER UPDATE OF {read} ON {counts.of}"
        f" BEGIN {give} {take} END",
        f"CREATE TRIGGER {name}_delete AFTER DELETE ON {counts.of} BEGIN {take} END",
        f"CREATE TRIGGER {name}_empty AFTER UPDATE ON {name} WHEN NEW.plants = 0"
        f" BEGIN DELETE FROM {name} WHERE rowid = NEW.rowid; END",
    ]


def _for_postgresql(counts: _Counts) -> list[str]:
    """A change swallows its keys' rows, but not locked ones, so no writer waits for another."""
    name, statements = counts.name, []
    same = " AND ".join(f"own.{key} = change.{key}" for key in counts.keys)
    signs = {"old": "-", "new": ""}
    for event, ages in {"insert": ["new"], "update": ["old", "new"], "delete": ["old"]}.items():
        rows = " UNION ALL ".join(counts.select(signs[x], source=f"FROM {x}_rows") for x in ages)
        tables = " ".join(f"{age} TABLE AS {age}_rows" for age in ages)
        statements += [
            f"""CREATE OR REPLACE FUNCTION {name}_{event}() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN
                WITH change AS ({counts.summed(rows)}), swallowed AS (
                    DELETE FROM {name} WHERE ctid = ANY (ARRAY(
                        SELECT free.place FROM change, LATERAL (
                            SELECT own.ctid AS place FROM {name} AS own WHERE {same}
                            FOR UPDATE SKIP LOCKED
                        ) AS free
                    )) RETURNING *
                )
                INSERT INTO {name} {counts.summed("TABLE change UNION ALL TABLE swallowed")};
                RETURN NULL;
            END $$""",
            f"CREATE TRIGGER {name}_{event} AFTER {event} ON {counts.of} REFERENCING {tables}"
            f" FOR EACH STATEMENT EXECUTE FUNCTION {name}_{event}()",
        ]
    return statements
