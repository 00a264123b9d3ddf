"""LEAFSET_REDIS_URL for both redis-py and Celery, each of which knows only its own spelling."""

from typing import Any
from urllib.parse import quote

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from leafset.errors import OptionError

_TIMEOUTS = {"socket_connect_timeout": 1, "socket_timeout": 3}
_KNOWN_TO_CELERY = (
    *(*_TIMEOUTS, "socket_keepalive", "retry_on_timeout"),
    *("health_check_interval", "max_connections", "client_name"),
)


class RedisAddress:
    """`redis://`, `rediss://` or `unix://`, with any of redis-py's options in the query."""

    def __init__(self, url: str) -> None:
        url = url.replace("redis+socket://", "unix://").replace("virtual_host=", "db=")
        for name in ("NONE", "OPTIONAL", "REQUIRED"):
            url = url.replace(f"ssl_cert_reqs=CERT_{name}", f"ssl_cert_reqs={name.lower()}")
        try:
            self.client = redis.Redis.from_url(url, retry=Retry(NoBackoff(), 1), **_TIMEOUTS)
            pool = self.client.connection_pool
            pool.connection_kwargs["decode_responses"] = False
            # This opens nothing, but refuses an option that does not exist.
            pool.connection_class(**pool.connection_kwargs)
        except (ValueError, TypeError, redis.RedisError) as error:
            # A password with a / in it is taken for the port, which the error then quotes.
            bad_port = "its port is not a number up to 65535; in a password, write / as %2F"
            fault = bad_port if str(error).startswith("Port") else str(error).rpartition("() ")[2]
            raise OptionError("invalid_setting", f"LEAFSET_REDIS_URL: {fault}") from None
        self._options: dict[str, Any] = pool.connection_kwargs
        self._uses_tls = pool.connection_class is redis.SSLConnection

    @property
    def celery_url(self) -> str:
        options = self._options
        user, password = (quote(options.get(name) or "", "") for name in ("username", "password"))
        login, number = f"{user}:{password}@" if password else "", options.get("db", 0)
        if "path" in options:
            return f"redis+socket://{login}{quote(options['path'])}?virtual_host={number}"
        host = options.get("host", "localhost")
        host = f"[{host}]" if ":" in host else host
        return f"redis://{login}{host}:{options.get('port', 6379)}/{number}"

    @property
    def celery_options(self) -> dict[str, Any]:
        return {name: self._options[name] for name in _KNOWN_TO_CELERY if name in self._options}

    @property
    def celery_tls(self) -> dict[str, Any] | None:
        given = {name: value for name, value in self._options.items() if name.startswith("ssl_")}
        return {"ssl_cert_reqs": "required", **given} if self._uses_tls else None
