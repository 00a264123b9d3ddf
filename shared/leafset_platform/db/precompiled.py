"""Statements that go straight to the driver.

A single identification runs some fifteen statements, and SQLAlchemy's bookkeeping around each
costs more than the driver and the server together.
"""

from collections import namedtuple
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy.engine.interfaces import DBAPICursor

_Values = Mapping[str, object]
Statement = sa.Select[*tuple[Any, ...]] | sa.Insert | sa.Update


class Precompiled:
    """Takes the parameters and gives the rows that the statement would. It may not hold a list."""

    def __init__(self, statement: Statement) -> None:
        self._compiled = cache(lambda dialect, keys: _Compiled(statement, dialect, keys))

    def run(self, dialect: sa.Dialect, cursor: DBAPICursor, rows: Sequence[_Values]) -> list[Any]:
        compiled: _Compiled = self._compiled(dialect, tuple(rows[0]))
        if len(rows) > 1:
            cursor.executemany(compiled.sql, [compiled.bind(row) for row in rows])
            return []
        cursor.execute(compiled.sql, compiled.bind(rows[0]))
        return compiled.fetch(cursor)


class _Compiled:
    def __init__(self, statement: Statement, dialect: sa.Dialect, keys: tuple[str, ...]) -> None:
        compiled = statement.compile(dialect=dialect, column_keys=list(keys))
        self.sql = compiled.string
        self._dialect = dialect
        self._order = compiled.positiontup
        self._constants = {name: bind.value for bind, name in compiled.bind_names.items()}
        self._defaults: dict[str, Any] = {c.key: c.default for c in compiled.insert_prefetch}
        self._encoders = {
            name: encode
            for bind, name in compiled.bind_names.items()
            if (encode := bind.type.dialect_impl(dialect).bind_processor(dialect))
        }
        self._columns = list(statement.exported_columns)
        self._decode: Callable[[Sequence[object]], object] | None = None

    def bind(self, parameters: _Values) -> Any:
        values = {**self._constants, **parameters}
        for name, default in self._defaults.items():
            values[name] = default.arg(None) if default.is_callable else default.arg
        for name, encode in self._encoders.items():
            values[name] = encode(values[name])
        return values if self._order is None else [values[name] for name in self._order]

    def fetch(self, cursor: DBAPICursor) -> list[Any]:
        if not self._columns:
            return []
        self._decode = self._decode or self._decoder(cursor.description)
        return [self._decode(row) for row in cursor.fetchall()]

    def _decoder(self, description: Sequence[Any]) -> Callable[[Sequence[object]], object]:
        dialect = self._dialect
        row_type: Any = namedtuple("Row", [each[0] for each in description], rename=True)  # type: ignore[misc]
        decoders = [
            column.type.dialect_impl(dialect).result_processor(dialect, described[1])
            for column, described in zip(self._columns, description, strict=True)
        ]
        return lambda row: row_type._make(
            [
                decode(value) if decode else value
                for decode, value in zip(decoders, row, strict=True)
            ]
        )
