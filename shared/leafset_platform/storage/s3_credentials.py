"""Where the credentials for S3 come from. A role's are fetched only if the settings ask for it."""

import os

import urllib3
from minio.credentials import (
    AWSConfigProvider,
    Credentials,
    EnvAWSProvider,
    IamAwsProvider,
    Provider,
    StaticProvider,
)

from leafset.errors import OptionError
from leafset_platform.errors import Outage
from leafset_platform.settings import Backends


def credentials_of(backends: Backends, http: urllib3.PoolManager) -> Provider:
    if backends.s3_credentials == "role":
        role = IamAwsProvider(custom_endpoint=backends.s3_role_endpoint, http_client=http)
        return _Renewed(role, "no credentials came for this machine's role")
    if backends.s3_credentials == "file":
        return _Renewed(AWSConfigProvider(), "AWS's credentials file has no keys for the profile")
    key, secret, token = backends.s3_access_key, backends.s3_secret_key, backends.s3_session_token
    if key and secret:
        return StaticProvider(
            key, secret.get_secret_value(), token.get_secret_value() if token else None
        )
    if not (key or secret) and os.environ.get("AWS_ACCESS_KEY_ID"):
        return _Renewed(EnvAWSProvider(), "AWS_SECRET_ACCESS_KEY is not set")
    raise OptionError(
        "invalid_setting",
        f"LEAFSET_S3_{'SECRET' if key else 'ACCESS'}_KEY is not set; "
        "set both keys, or LEAFSET_S3_CREDENTIALS=role",
    )


class _Renewed(Provider):
    """Asks its source before each request, and makes a failure there an outage."""

    def __init__(self, source: Provider, failure: str) -> None:
        self._source = source
        self._failure = failure

    def retrieve(self) -> Credentials:
        try:
            return self._source.retrieve()
        except (ValueError, KeyError, OSError, urllib3.exceptions.HTTPError):
            # The error is left out, since its text can hold a URL with the identity token in it.
            raise Outage("storage", self._failure) from None
