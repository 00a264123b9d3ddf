"""Where and when a photo was taken, as its camera wrote it."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import IO, Any

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from leafset.errors import OptionError
from leafset.imaging.decode import FORMATS
from leafset.observations.observation import (
    NO_OBSERVATION,
    Observation,
    combined,
    read_date,
    read_place,
    read_uncertainty,
)

_DAY = re.compile(r"(\d{4})[-:/.](\d\d)[-:/.](\d\d)")
# Where a camera's clock starts if nobody sets it.
_UNSET_CLOCKS = ("1970-01-01", "1980-01-01", "2000-01-01")
_SIGNS = {"N": 1, "S": -1, "E": 1, "W": -1}


def read_taken(file: IO[bytes]) -> Observation:
    """Decodes no pixels. What is missing, damaged or impossible is unknown."""
    try:
        with Image.open(file, formats=FORMATS) as image:
            # A PNG's own method would decode it, to look behind its pixels.
            exif = Image.Image.getexif(image)
            return combined([_place(exif.get_ifd(IFD.GPSInfo)), _date(exif.get_ifd(IFD.Exif))])
    except Exception:  # Each codec reports damage with exception types of its own.
        return NO_OBSERVATION


def _place(gps: Mapping[int, Any]) -> Observation:
    # V is for void: the receiver had no fix.
    if gps.get(GPS.GPSStatus) == "V":
        return NO_OBSERVATION
    metres = None
    with suppress(OptionError, KeyError, TypeError, ValueError):
        metres = read_uncertainty(round(float(gps[GPS.GPSHPositioningError]), 1))
    with suppress(OptionError, KeyError, TypeError, ValueError):
        north = _degrees(gps[GPS.GPSLatitude], gps[GPS.GPSLatitudeRef])
        east = _degrees(gps[GPS.GPSLongitude], gps[GPS.GPSLongitudeRef])
        if place := read_place(north, east):
            return Observation(*place, uncertainty=metres, from_photo=("place",))
    return NO_OBSERVATION


def _degrees(angle: Any, side: object) -> float:
    """From degrees, minutes and seconds, of which the last two may be missing."""
    parts = angle if isinstance(angle, tuple) else (angle,)
    degrees: float = sum(float(part) / 60**at for at, part in enumerate(parts))
    return round(_SIGNS[str(side).strip("\0 ").upper()] * degrees, 7)


def _date(tags: Mapping[int, Any]) -> Observation:
    """Only the exposure's own. The other dates are those of a scan or an edit."""
    found = _DAY.match(str(tags.get(Base.DateTimeOriginal)))
    with suppress(OptionError):
        if found and (date := read_date("-".join(found.groups()))) not in (None, *_UNSET_CLOCKS):
            return Observation(date=date, from_photo=("date",))
    return NO_OBSERVATION
