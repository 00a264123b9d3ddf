"""Everything that a service talks to, wired for embedded mode or for five services."""

from pathlib import Path

from leafset.errors import OptionError
from leafset_platform.db.database import Database
from leafset_platform.models.lifecycle import ModelRegistry
from leafset_platform.queue.broker import Broker, CeleryBroker, LocalBroker
from leafset_platform.queue.signals import LocalSignals, RedisSignals, Signals
from leafset_platform.settings import Backends, Settings
from leafset_platform.storage.blobs import BlobStore, FolderStore, S3Store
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
    ) -> None:
        self.settings = settings
        self.database = database
        self.blobs = blobs
        self.broker = broker
        self.signals = signals
        self.models = ModelRegistry(database, blobs)
        self.tallies = Tallies(database)

    @classmethod
    def embedded(cls, settings: Settings, data_dir: Path) -> "Deployment":
        try:
            data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise OptionError(
                "invalid_setting", f"cannot keep data in {data_dir}: {error.strerror}"
            ) from None
        return cls(
            settings,
            Database.on_sqlite(data_dir / DATABASE_FILE),
            FolderStore(data_dir / "blobs"),
            LocalBroker(),
            LocalSignals(),
        )

    @classmethod
    def distributed(
        cls, settings: Settings, backends: Backends, *, durable: bool = True
    ) -> "Deployment":
        redis_url = backends.redis_url.get_secret_value()
        return cls(
            settings,
            Database.on_postgresql(backends.database_url.get_secret_value(), durable=durable),
            S3Store(backends),
            CeleryBroker(redis_url),
            RedisSignals(redis_url),
        )
