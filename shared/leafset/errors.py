"""Failures that a user can act on. Each has a stable code and a one-line message."""

from pathlib import Path


class LeafsetError(Exception):
    """Base of every error that Leafset raises on purpose."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class ImageError(LeafsetError):
    """One image cannot be identified. Other images are unaffected."""

    def naming(self, filename: str) -> "ImageError":
        return ImageError(self.code, f"{filename}: {self.message}")


class OptionError(LeafsetError):
    """A level, method, mark or other option is out of range."""


class DatasetError(LeafsetError):
    """A folder, manifest or archive cannot be read, or cannot support the job."""


class IncompleteInput(DatasetError):
    """The user can supply what is missing. `flags` say how on the command line."""

    def __init__(self, code: str, message: str, flags: str = "") -> None:
        super().__init__(code, message)
        self.flags = flags


class ModelError(LeafsetError):
    """A model file is missing, damaged or from a newer release."""


class EncoderError(LeafsetError):
    """The encoder's weights cannot be obtained or run, or are not those that a model pins."""


def cache_error(folder: Path, cause: OSError, variable: str) -> EncoderError:
    """`variable` is the setting that moves the folder."""
    return EncoderError(
        "cache_not_writable",
        f"cannot write to {folder} ({cause.strerror}); set {variable} to a folder that you can "
        "write to",
    )
