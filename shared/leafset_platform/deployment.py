"""Everything that a service talks to, wired for embedded mode or for five services."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import sqlalchemy as sa

from leafset.errors import OptionError
from leafset_platform.checklists.shortlists import Shortlists
from leafset_platform.db.database import Database
from leafset_platform.db.engines import postgresql_engine, sqlite_engine
from leafset_platform.models.lifecycle import ModelRegistry
from leafset_platform.queue.broker import Broker, LocalBroker
from leafset_platform.queue.signals import LocalSignals, Signals
from leafset_platform.settings import Backends, Settings
from leafset_platform.storage.blobs import BlobStore, FolderStore
from leafset_platform.storage.space import Reserve
from leafset_platform.workers.tallies import Tallies

DATABASE_FILE = "leafset.sqlite3"


class Deployment:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        blobs: BlobStore,
        broker: Broker,
        signals: Signals,
        reopen: Callable[[], "Deployment"],
        reserve: Reserve | None = None,
    ) -> None:
        self.settings = settings
        self.database = database
        self.blobs = blobs
        self.broker = broker
        self.signals = signals
        self.reopen = reopen
        """Can be sent to a child process, which then has connections of its own."""
        self.reserve = reserve
        self.models = ModelRegistry(database, blobs)
        self.shortlists = Shortlists(database, self.models)
        self.tallies = Tallies(database)

    def require_room(self, size: int = 0) -> None:
        """Raises `DiskFull` if more rows would take the room that deleting needs in SQLite."""
        if self.reserve:
            self.reserve.require_room("database", size=size)

    def make_room(self) -> None:
        """Call it before deleting, which takes some room in SQLite before it frees any."""
        if self.reserve:
            self.reserve.give_way(urgently=True)

    @classmethod
    def embedded(cls, settings: Settings, data_dir: Path) -> "Deployment":
        try:
            data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise OptionError(
                "invalid_setting", f"cannot keep data in {data_dir}: {error.strerror}"
            ) from None
        engine, reserve = sqlite_engine(data_dir / DATABASE_FILE), Reserve(data_dir)
        reserve.give_way(urgently=True)
        sa.event.listen(engine, "checkout", lambda *_: reserve.give_way())
        return cls(
            settings,
            Database(engine),
            FolderStore(data_dir / "blobs", reserve),
            LocalBroker(),
            LocalSignals(),
            partial(cls.embedded, settings, data_dir),
            reserve,
        )

    @classmethod
    def distributed(
        cls, settings: Settings, backends: Backends, *, durable: bool = True
    ) -> "Deployment":
        # Their libraries would add a quarter to the start of each embedded command.
        from leafset_platform.queue.on_redis import CeleryBroker, RedisSignals
        from leafset_platform.queue.redis_url import RedisAddress
        from leafset_platform.storage.s3 import S3Store

        redis = RedisAddress(backends.redis_url.get_secret_value())
        return cls(
            settings,
            Database(postgresql_engine(backends.database_url.get_secret_value(), durable=durable)),
            S3Store(backends),
            CeleryBroker(redis),
            RedisSignals(redis.client),
            partial(cls.distributed, settings, backends, durable=durable),
        )
