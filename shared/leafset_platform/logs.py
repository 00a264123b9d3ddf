"""One JSON object a line, on standard error. JSON also keeps a user's text from forging a line."""

import json
import logging
from datetime import UTC, datetime

_logger = logging.getLogger("leafset")


def log(event: str, level: int = logging.INFO, /, **fields: object) -> None:
    _logger.log(level, event, extra={"fields": fields})


def log_exception(event: str, /, **fields: object) -> None:
    _logger.exception(event, extra={"fields": fields})


def log_as_json(service: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter(service))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    _logger.setLevel(logging.INFO)


class _JsonFormatter(logging.Formatter):
    def __init__(self, service: str) -> None:
        super().__init__()
        self._service = service

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "service": self._service,
            "event": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return json.dumps(entry, default=str)
