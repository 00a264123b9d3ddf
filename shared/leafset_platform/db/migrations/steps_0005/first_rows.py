"""Brings the rows of release 0.1.0 into the form that later ones have."""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date
from typing import Any

import sqlalchemy as sa
from alembic import op

_ROWS_PER_STEP = 500
_EVIDENCE_FIELDS = ("fingerprint", "unfamiliar", "warnings", "threshold_offset")
_OBSERVER_HEADERS = (
    *("observer", "userlogin", "recordedby", "observedby", "observername", "observers", "recorder"),
    *("collector", "collectors", "collectedby", "collectorname", "leg", "observateur"),
)
_DATE_HEADERS = ("date", "eventdate", "observedon", "dateobserved", "collectiondate")
_LATITUDE_HEADERS = ("latitude", "decimallatitude", "lat")
_LONGITUDE_HEADERS = ("longitude", "decimallongitude", "lon", "long", "lng")
_PLACEHOLDER = re.compile(r"n[./]?[ad]\.?|nan|null|none|unknown|anon(ymous)?|\W*", re.IGNORECASE)

_leaves = sa.table(
    "leaves",
    sa.column("id"),
    *(sa.column(name, sa.LargeBinary) for name in ("evidence", "features")),
)
_plants = sa.table(
    "plants",
    sa.column("id"),
    *(sa.column(name, sa.JSON) for name in ("observation", "passthrough", "name_check")),
)


def upgrade() -> None:
    evidence, features = _leaves.c["evidence", "features"]
    observation, passthrough, name_check = _plants.c["observation", "passthrough", "name_check"]
    _rewrite(evidence, _named_evidence, _position(b"[", evidence) == 1)
    _rewrite(
        features,
        _crowded,
        (_position(b'"several_leaves"', features) > 0) & (_position(b'"crowded"', features) == 0),
    )
    _rewrite(
        name_check,
        lambda check: {**check, "consistent": check["status"] == "in_set"},
        _text(name_check).like("{%") & _text(name_check).not_like('%"consistent":%'),
    )
    unread = (_text(observation) == "{}") & _text(passthrough).like("{%")
    _rewrite(observation, _observation_in, unread, source=passthrough)


def _rewrite(
    column: sa.ColumnClause[Any],
    change: Callable[[Any], object],
    is_old: sa.ColumnElement[bool],
    source: sa.ColumnClause[Any] | None = None,
) -> None:
    connection, table = op.get_bind(), column.table
    assert isinstance(table, sa.TableClause)
    step = sa.select(table.c.id, column if source is None else source).where(is_old)
    update = table.update().where(table.c.id == sa.bindparam("row_id"))
    last = ""
    while some := connection.execute(
        step.where(table.c.id > last).order_by(table.c.id).limit(_ROWS_PER_STEP)
    ).all():
        changed = [{"row_id": row_id, column.name: change(old)} for row_id, old in some]
        connection.execute(update, changed)
        last = some[-1].id


def _position(part: bytes, column: sa.ColumnClause[Any]) -> sa.ColumnElement[int]:
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    find = sa.func.instr if is_sqlite else sa.func.pg_catalog.position
    return find(column, sa.literal(part, sa.LargeBinary))


def _text(column: sa.ColumnClause[Any]) -> sa.ColumnElement[str]:
    return sa.cast(column, sa.Text)


def _named_evidence(record: bytes) -> bytes:
    # Models of format 1 gave no threshold offset.
    return _with_header(record, lambda listed: dict(zip(_EVIDENCE_FIELDS, listed, strict=False)))


def _crowded(record: bytes) -> bytes:
    return _with_header(record, lambda header: {**header, "crowded": True})


def _with_header(record: bytes, change: Callable[[Any], object]) -> bytes:
    """A record is one line of JSON, and then its vectors."""
    line, _, vectors = record.partition(b"\n")
    return json.dumps(change(json.loads(line))).encode() + b"\n" + vectors


def _observation_in(columns: dict[str, str]) -> dict[str, object]:
    """As far as it is written plainly. The columns themselves stay as they are."""
    cells = {re.sub(r"^dwc:|[\W_]", "", name.casefold()): cell for name, cell in columns.items()}

    def first(headers: Iterable[str]) -> str:
        texts = (" ".join(cells.get(each, "").replace("\0", " ").split()) for each in headers)
        return next((text for text in texts if not _PLACEHOLDER.fullmatch(text)), "")

    observation: dict[str, object] = {"observer": first(_OBSERVER_HEADERS)[:500] or None}
    with suppress(ValueError):
        observation["date"] = date.fromisoformat(first(_DATE_HEADERS)[:10]).isoformat()
    with suppress(ValueError):
        north, east = (
            float(first(headers).replace(",", "."))
            for headers in (_LATITUDE_HEADERS, _LONGITUDE_HEADERS)
        )
        if abs(north) <= 90 and abs(east) <= 180 and (north or east):
            observation |= {"latitude": north, "longitude": east}
    return observation
