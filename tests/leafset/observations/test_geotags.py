import io
import random
import struct

import numpy as np
import pytest
from PIL import ExifTags, Image, PngImagePlugin

from leafset.imaging.decode import decode_image
from leafset.observations.geotags import remove_geotags
from tests.support.api import leaf
from tests.support.pictures import geotagged, gps_of

XMP = (
    b'<x:xmpmeta><rdf:Description exif:GPSLatitude="43,36.672N" tiff:Make="Camera">'
    b"<exif:GPSLongitude>3,52.602E</exif:GPSLongitude></rdf:Description></x:xmpmeta>"
)


def without_geotags(data):
    remove_geotags(file := bytearray(data))
    return bytes(file)


@pytest.mark.parametrize(
    ("format", "options"),
    [
        *((name, {}) for name in ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF")),
        ("TIFF", {"big_tiff": True}),
    ],
)
def test_the_position_goes_and_the_pixels_and_the_other_tags_stay(format, options):
    photo = geotagged(leaf(), format, **options)
    clean = without_geotags(photo)
    assert gps_of(photo)[ExifTags.GPS.GPSLatitude][0] == 43
    assert gps_of(clean) == {}
    assert not any(struct.pack(f"{order}4I", 43, 1, 36, 1) in clean for order in "<>")
    assert Image.open(io.BytesIO(clean)).getexif()[ExifTags.Base.Make] == "Camera"
    assert np.array_equal(decode_image(clean), decode_image(photo))


def test_a_position_in_xmp_goes_too():
    photos = [geotagged(leaf(), format, xmp=XMP) for format in ("JPEG", "WEBP")]
    for compressed in (False, True):
        text = PngImagePlugin.PngInfo()
        text.add_itxt("XML:com.adobe.xmp", XMP.decode(), zip=compressed)
        photos.append(geotagged(leaf(), "PNG", pnginfo=text))
    for photo in photos:
        assert b"36.672" in Image.open(io.BytesIO(photo)).info["xmp"]
        xmp = Image.open(io.BytesIO(without_geotags(photo))).info.get("xmp", b"")
        assert b"36.672" not in xmp
        assert b"52.602" not in xmp


def test_a_file_without_a_position_is_unchanged_and_a_damaged_one_does_no_harm():
    png = io.BytesIO()
    Image.open(io.BytesIO(leaf())).save(png, "PNG")
    for data in (leaf(), png.getvalue(), b"", b"II*\0", b"MM\0+" + b"\xff" * 40):
        assert without_geotags(data) == data
    rng, photo = random.Random(0), geotagged(leaf(), "JPEG")[:400]
    for _ in range(300):
        damaged = bytearray(photo)
        damaged[rng.randrange(200)] = rng.randrange(256)
        assert len(without_geotags(bytes(damaged))) == len(photo)
