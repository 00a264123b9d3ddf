"""Records found by keys and by the starts of words, in an SQLite file that is written once.

A look-up reads a few pages of it, so the whole world's flora takes no memory.
"""

import re
import sqlite3
import threading
import unicodedata
import weakref
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

_WORD = re.compile(r"[^\W_]+")
# The row of a text is its record's number and then its own, so that rows come in records' order.
_TEXT_BITS = 20
_TABLES = """
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    PRAGMA cache_size = -32000;
    CREATE TABLE records (number INTEGER PRIMARY KEY, record BLOB);
    CREATE TABLE keys (kind, key, number, PRIMARY KEY (kind, key, number)) WITHOUT ROWID;
    CREATE TEMP TABLE unsorted_keys (kind, key, number);
    CREATE VIRTUAL TABLE texts USING fts5(
        words, content = '', columnsize = 0, detail = none, tokenize = ascii, prefix = '1 2'
    );
    CREATE TABLE summary (summary BLOB);
"""


def search_words(text: str) -> list[str]:
    """Without case, accents, punctuation and hybrid signs."""
    letters = text.casefold()
    if not letters.isascii():
        apart = unicodedata.normalize("NFKD", letters)
        letters = "".join(each for each in apart if not unicodedata.combining(each))
    return [word for word in _WORD.findall(letters) if word != "x"]


def write_index(
    connection: sqlite3.Connection,
    records: Iterable[bytes],
    keys: Iterable[tuple[int, str, int]],
    texts: Iterable[Iterable[str]],
    summary: bytes,
) -> None:
    """A key is a kind, a text and its record's number, from 0. `texts` are those of each record."""
    words = (
        ((number << _TEXT_BITS) + at, " ".join(search_words(text)))
        for number, own in enumerate(texts)
        for at, text in zip(range(1 << _TEXT_BITS), own, strict=False)
    )
    connection.executescript(_TABLES)
    with connection:
        connection.executemany("INSERT INTO records VALUES (?, ?)", enumerate(records))
        connection.executemany("INSERT INTO unsorted_keys VALUES (?, ?, ?)", keys)
        # In order, they are written several times as fast, and fill their pages.
        connection.execute(
            "INSERT OR IGNORE INTO keys SELECT * FROM unsorted_keys ORDER BY 1, 2, 3"
        )
        connection.execute("DROP TABLE unsorted_keys")
        connection.executemany("INSERT INTO texts (rowid, words) VALUES (?, ?)", words)
        connection.execute("INSERT INTO summary VALUES (?)", [summary])


class Index:
    """Threads may share one. It is closed when the last of them has let go of it."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._lock = threading.Lock()
        weakref.finalize(self, connection.close)
        self.summary: bytes = self._read("SELECT summary FROM summary")[0]

    @classmethod
    def open(cls, path: Path) -> "Index":
        address = f"{path.absolute().as_uri()}?immutable=1"
        return cls(sqlite3.connect(address, uri=True, check_same_thread=False))

    def records(self, start: int, limit: int) -> list[bytes]:
        query = "SELECT record FROM records WHERE number >= ? ORDER BY number LIMIT ?"
        return self._read(query, start, limit)

    def find(self, kind: int, key: str, limit: int = 1) -> list[bytes]:
        """The last records first."""
        query = (
            "SELECT record FROM keys JOIN records USING (number) WHERE kind = ? AND key = ?"
            " ORDER BY keys.number DESC LIMIT ?"
        )
        return self._read(query, kind, key, limit)

    def keys_around(self, kind: int, key: str, limit: int) -> list[str]:
        """So many on either side of it, which are those that begin most like it."""
        query = "SELECT key FROM keys WHERE kind = ? AND key {} ? ORDER BY key {} LIMIT ?"
        sides = (query.format("<", "DESC"), query.format(">=", "ASC"))
        return [each for side in sides for each in self._read(side, kind, key, limit)]

    def search(self, text: str, limit: int) -> list[bytes]:
        """The first records with a text in which each of these words begins a word."""
        starts = " ".join(f'"{word}"*' for word in dict.fromkeys(search_words(text)))
        if not starts:
            return self.records(0, limit)
        query = (
            "SELECT record FROM records WHERE number IN ("
            f" SELECT DISTINCT rowid >> {_TEXT_BITS} FROM texts(?) ORDER BY rowid LIMIT ?"
            ") ORDER BY number"
        )
        return self._read(query, starts, limit)

    def _read(self, query: str, *values: object) -> list[Any]:
        with self._lock, closing(self._connection.execute(query, values)) as rows:
            return [value for (value,) in rows]
