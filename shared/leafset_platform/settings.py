"""The `LEAFSET_*` variables. docs/settings.md says what each one does."""

import re
from typing import Annotated, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from leafset.errors import OptionError
from leafset.files.limits import GB, Limits
from leafset.system import available_cores
from leafset_platform.hosts import check_listed_hosts

MEGABYTE = 1_000_000

CommaList = Annotated[
    tuple[str, ...],
    NoDecode,
    BeforeValidator(lambda text: text.replace(",", " ").split() if isinstance(text, str) else text),
]


def _check_bucket(name: str) -> str:
    if not re.fullmatch(r"(?!.*(\.\.|\.-|-\.))[A-Za-z0-9][\w.:-]{1,61}[A-Za-z0-9]", name):
        raise ValueError("a bucket's name has 3 to 63 small letters, digits, dots and hyphens")
    return name


class _Environment(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LEAFSET_", env_ignore_empty=True, frozen=True)


class Settings(_Environment):
    """Limits and tuning, the same in embedded mode and across five services."""

    max_image_mb: PositiveFloat = 200
    max_image_megapixels: PositiveFloat = 150
    max_archive_gb: PositiveFloat = 20
    max_unpacked_gb: PositiveFloat = 40
    max_archive_entries: PositiveInt = 100_000
    max_manifest_mb: PositiveFloat = 100
    max_plant_leaves: PositiveInt = 1000
    max_model_mb: PositiveFloat = 500
    max_weights_mb: PositiveFloat = 5000
    max_concurrent_uploads: PositiveInt = 64
    upload_stall_seconds: PositiveFloat = 60
    max_client_backlog: PositiveInt = 200_000
    max_backlog: PositiveInt = 1_000_000
    interactive_leaves: NonNegativeInt = 100
    retention_days: PositiveFloat | None = None
    cors_origins: CommaList = ()
    webhook_hosts: Annotated[CommaList, AfterValidator(check_listed_hosts)] = ()
    webhook_timeout_seconds: PositiveFloat = 10
    webhook_retry_seconds: PositiveFloat = 5

    chunk_size: PositiveInt = 8
    unpack_step: PositiveInt = 250
    bulk_window: PositiveInt = 16
    bulk_slots: PositiveInt = Field(default_factory=lambda: min(available_cores(), 8))
    lease_seconds: Annotated[float, Field(ge=3)] = 20
    leaf_timeout_seconds: PositiveFloat = 120
    sweep_seconds: PositiveFloat = 5
    training_threads: PositiveInt = Field(default_factory=lambda: max(1, available_cores() // 2))
    training_memory_mb: PositiveFloat = 4000

    @property
    def max_image_pixels(self) -> int:
        return round(self.max_image_megapixels * 1e6)

    @property
    def batch_limits(self) -> Limits:
        return Limits(
            max_entries=self.max_archive_entries,
            max_archive_bytes=round(self.max_archive_gb * GB),
            max_unpacked_bytes=round(self.max_unpacked_gb * GB),
            max_image_bytes=round(self.max_image_mb * MEGABYTE),
            max_manifest_bytes=round(self.max_manifest_mb * MEGABYTE),
        )


class Backends(_Environment):
    """Where the five services find one another. Nothing secret has a default."""

    database_url: SecretStr
    redis_url: SecretStr
    s3_endpoint: str
    s3_credentials: Literal["keys", "file", "role"] = "keys"
    s3_access_key: str | None = None
    s3_secret_key: SecretStr | None = None
    s3_session_token: SecretStr | None = None
    s3_role_endpoint: str | None = None
    s3_bucket: Annotated[str, AfterValidator(_check_bucket)] = "leafset"
    s3_region: Annotated[str, Field(pattern=r"^[\w-]+$")] | None = None


_Group = TypeVar("_Group", bound=_Environment)


def from_environment(group: type[_Group]) -> _Group:
    try:
        return group()
    except ValidationError as error:
        faults = (
            f"LEAFSET_{str(fault['loc'][0]).upper()}"
            + (" is not set" if fault["type"] == "missing" else f": {fault['msg']}")
            for fault in error.errors()
        )
        raise OptionError("invalid_setting", "; ".join(faults)) from None
