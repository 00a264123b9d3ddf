"""The plants that people mean by their own ids and file names, as a spreadsheet spells them."""

from collections import defaultdict
from collections.abc import Collection, Iterable

import sqlalchemy as sa

from leafset_platform.db.database import Database
from leafset_platform.db.tables import LIVE_PLANT, leaves, plants
from leafset_platform.db.tables.indexed import FILE_NAME, LONGEST_KEY, opaque

_KEYS = sa.bindparam("keys", type_=sa.Text, expanding=True)


class PlantFinder:
    """Looks all of a sheet's plants up at once. An exact spelling wins over another letter case."""

    def __init__(
        self,
        database: Database,
        client_id: str,
        batch_id: str | None,
        external_ids: Collection[str],
        paths: Collection[str],
    ) -> None:
        own = [plants.c.client_id == client_id, LIVE_PLANT]
        own += [plants.c.batch_id == batch_id] if batch_id else []
        self._by_external_id: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self._by_file_name: dict[str, list[tuple[str, str]]] = defaultdict(list)
        external_id = plants.c.external_id
        query = sa.select(external_id, plants.c.id).where(
            own[0], external_id.is_not(None), sa.func.lower(external_id).in_(_KEYS), opaque(own)
        )
        for spelled, plant_id in database.read_each(query, _lowered(external_ids)):
            self._by_external_id[spelled.lower()].append((spelled, plant_id))
        its_plant = sa.select(opaque(own)).where(plants.c.id == leaves.c.plant_id)
        query = sa.select(*leaves.c["filename", "plant_id"]).where(
            leaves.c.client_id == client_id,
            sa.func.lower(FILE_NAME).in_(_KEYS),
            ~leaves.c.deleted,
            its_plant.scalar_subquery(),
        )
        names = (_file_name(path)[:LONGEST_KEY] for path in paths)
        for spelled, plant_id in database.read_each(query, _lowered(names)):
            self._by_file_name[_file_name(spelled).lower()].append((spelled, plant_id))

    def find(self, external_id: str | None, path: str | None) -> set[str]:
        """The ids of the plants that fit. A path decides among plants that share an id."""
        by_path = self._with_path(path) if path else set()
        if not external_id:
            return by_path
        by_id = _best(self._by_external_id.get(external_id.lower(), []), external_id)
        return by_id & by_path or by_id

    def _with_path(self, path: str) -> set[str]:
        path = path.replace("\\", "/").removeprefix("./")
        wanted = f"/{path}".lower()
        # Either may have been written with more of its folders.
        fitting = [
            (spelled, plant_id)
            for spelled, plant_id in self._by_file_name.get(_file_name(path).lower(), [])
            if wanted.endswith(stored := f"/{spelled}".lower()) or stored.endswith(wanted)
        ]
        return _best(fitting, path)


def _lowered(texts: Iterable[str]) -> set[str]:
    """As either database may do it: SQLite only ASCII, and PostgreSQL letter by letter."""
    return {
        spelling
        for text in texts
        for spelling in (
            text.lower(),
            text.encode().lower().decode(),
            "".join(letter.lower()[0] for letter in text),
        )
    }


def _best(candidates: list[tuple[str, str]], wanted: str) -> set[str]:
    exact = {plant_id for spelled, plant_id in candidates if spelled == wanted}
    return exact or {plant_id for _, plant_id in candidates}


def _file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]
