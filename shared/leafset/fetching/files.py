"""From a download to an image file of moderate size, with a name that is safe anywhere."""

import re

from leafset.fetching.criteria import taxon_of
from leafset.fetching.photos import Photo, fingerprint
from leafset.files.limits import MB
from leafset.files.names import only_words
from leafset.imaging.decode import decode_image, thumbnail

# Other formats are rare on the web, and are saved as JPEG.
_KEPT_FORMATS = {
    ".jpg": rb"\xff\xd8\xff",
    ".png": rb"\x89PNG",
    ".webp": rb"RIFF....WEBP",
    ".gif": rb"GIF8",
}
SUFFIXES = tuple(_KEPT_FORMATS)

_MODERATE_BYTES = MB


def image_file(data: bytes, *, shrink: bool = True) -> tuple[bytes, str]:
    """The bytes to keep, and their suffix. Raises ImageError unless training could read them."""
    pixels = decode_image(data)
    for suffix, start in _KEPT_FORMATS.items():
        if re.match(start, data, re.DOTALL) and not (shrink and len(data) > _MODERATE_BYTES):
            return data, suffix
    return thumbnail(pixels, max(pixels.shape)), ".jpg"


def file_stem(photo: Photo) -> str:
    """`SPECIES/RECORD-FINGERPRINT`."""
    record = only_words(photo.plant_id, "photo").replace(" ", "_")
    return f"{species_folder(photo.species)}/{record}-{fingerprint(photo.image_url):016x}"


def species_folder(label: str) -> str:
    return only_words(taxon_of(label).name, "unnamed")
