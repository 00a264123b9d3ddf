"""Names for files and folders that are safe on any system, whatever text they come from."""

import re
from pathlib import PurePosixPath

_LONGEST = 50
_LONGEST_STEM_BYTES = 200
_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)
_FORBIDDEN = re.compile(r'[<>:"|?*\x00-\x1f\ud800-\udfff]')
_SUFFIX = re.compile(r"\.[A-Za-z0-9]{1,5}")


def only_words(text: str, otherwise: str) -> str:
    """It can be no path, no hidden file and no formula.

    >>> only_words("../Acer sp. 2", "unnamed")
    'Acer sp 2'
    """
    words = " ".join(re.findall(r"[^\W_]+(?:-[^\W_]+)*|×", text))[:_LONGEST].strip()
    return f"{words}_" if _DEVICE.fullmatch(words) else words or otherwise


def stem_and_suffix(path: str) -> tuple[str, str]:
    """Of the path's last part, as nearly unchanged as is safe. A zip may hold any name."""
    name = PurePosixPath(_FORBIDDEN.sub("_", path.replace("\\", "/")))
    stem, suffix = (name.stem, name.suffix) if _SUFFIX.fullmatch(name.suffix) else (name.name, "")
    stem = stem.encode()[:_LONGEST_STEM_BYTES].decode(errors="ignore").strip(". ") or "image"
    return f"_{stem}" if _DEVICE.fullmatch(stem.partition(".")[0]) else stem, suffix
