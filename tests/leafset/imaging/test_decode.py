import gc
import io
import struct
import subprocess
import sys
import weakref
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image, ImageCms, ImageOps

from leafset.errors import ImageError
from leafset.imaging.decode import (
    WORKING_SIDE,
    check_one_page,
    decode_image,
    encode_lossless,
    thumbnail,
)
from leafset.imaging.drafts import drafted
from leafset.imaging.drawing import draw_leaf
from tests.support.pictures import encoded, paper

pytestmark = pytest.mark.filterwarnings("ignore:::PIL.Image", "ignore:::PIL.TiffImagePlugin")

LEAF = draw_leaf(size=(150, 200))
FORMATS = ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "JPEG2000"]
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
SWAPPED = SRGB.replace(b"rXYZ", b"?XYZ").replace(b"gXYZ", b"rXYZ").replace(b"?XYZ", b"gXYZ")


def difference(first, second):
    return np.abs(first.astype(int) - second).mean()


def refusal(data, **options):
    with pytest.raises(ImageError) as caught:
        decode_image(data, **options)
    return caught.value.code


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_gives_the_same_leaf(format):
    assert difference(decode_image(encoded(LEAF.image, format)), LEAF.image) < 3


@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
def test_cmyk(format):
    data = encoded(Image.fromarray(LEAF.image).convert("CMYK"), format)
    assert difference(decode_image(data), LEAF.image) < 3


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("grey", [False, True])
def test_sixteen_bit_files_keep_their_tones_however_many_bits_they_use(bits, suffix, grey):
    image = LEAF.image[..., [1, 1, 1]] if grey else LEAF.image
    deep = (image / 255 * (2**bits - 1)).round().astype(np.uint16)
    _, data = cv2.imencode(suffix, deep[..., 0] if grey else deep[..., ::-1])
    assert difference(decode_image(data.tobytes()), image) < 1


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF"])
def test_exif_orientation_is_applied_once(format, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    shown = ImageOps.exif_transpose(Image.open(io.BytesIO(encoded(LEAF.image, exif=exif))))
    data = encoded(LEAF.image, format, exif=exif.tobytes())
    assert difference(decode_image(data), np.asarray(shown)) < 3


def test_a_colour_profile_is_applied_and_a_damaged_one_ignored():
    data = encoded(LEAF.image[..., [1, 0, 2]], icc_profile=SWAPPED)
    assert difference(decode_image(data)[LEAF.mask], LEAF.image[LEAF.mask]) < 1
    assert difference(decode_image(encoded(LEAF.image, icc_profile=b"rubbish")), LEAF.image) == 0


@pytest.mark.parametrize(("leaf", "behind"), [((60, 110, 45), 255), ((235, 240, 225), 0)])
def test_a_cut_out_is_laid_on_a_background_that_contrasts_with_it(leaf, behind):
    cut_out = np.dstack([paper(150, 200, leaf), LEAF.mask * np.uint8(255)])
    image = decode_image(encoded(cut_out))
    assert (image[~LEAF.mask] == behind).all()
    assert (image[LEAF.mask] == leaf).all()


@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
def test_large_images_come_at_working_size(format):
    large = Image.fromarray(LEAF.image).resize((2400, 3200))
    image = decode_image(encoded(large, format))
    assert image.shape == (WORKING_SIDE, 750, 3)
    assert difference(cv2.resize(image, (150, 200), interpolation=cv2.INTER_AREA), LEAF.image) < 2


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_an_a4_scan_at_600_dpi_is_held_only_once(tmp_path):
    Image.new("RGB", (4960, 7016), "white").save(tmp_path / "scan.tif", compression="tiff_lzw")
    script = (
        "import sys; from leafset.imaging.decode import decode_image;"
        "decode_image(open(sys.argv[1], 'rb'));"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    kilobytes = int(subprocess.check_output([sys.executable, "-c", script, tmp_path / "scan.tif"]))
    assert kilobytes < 260_000


@pytest.mark.parametrize("side", [13_000, 60_000])
def test_a_huge_image_is_refused_from_its_header(side):
    data = encoded(paper(64, 64))
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    huge = data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]
    assert refusal(huge) == "image_too_large"


def test_the_pixel_limit_can_be_lowered():
    assert refusal(encoded(LEAF.image), max_pixels=20_000) == "image_too_large"


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"", "empty_file"),
        (b"<html>404</html>", "not_an_image"),
        (encoded(LEAF.image, "PPM"), "not_an_image"),
        (encoded(paper(40, 40)), "image_too_small"),
        (encoded(paper(4000, 20)), "image_too_small"),
    ],
    ids=["empty", "web page", "another format", "tiny", "sliver"],
)
def test_refusals_give_their_cause(data, code):
    assert refusal(data) == code


@pytest.mark.parametrize("format", FORMATS)
def test_half_a_file_is_cut_short(format):
    data = encoded(LEAF.image, format)
    assert refusal(data[: len(data) // 2]) == "truncated_image"


@pytest.mark.parametrize("format", FORMATS)
def test_a_damaged_file_gives_an_image_or_an_image_error(format):
    random = np.random.default_rng(0)
    whole = np.frombuffer(encoded(LEAF.image, format), np.uint8)
    for _ in range(25):
        data = whole.copy()
        data[random.integers(0, 400, 3)] = random.integers(0, 256, 3)
        try:
            image = decode_image(data.tobytes(), max_pixels=1_000_000)
        except ImageError as error:
            assert "\n" not in error.message
        else:
            assert (image.dtype, image.shape[2]) == (np.uint8, 3)


def test_a_lossless_copy_gives_the_same_pixels():
    assert np.array_equal(decode_image(io.BytesIO(encode_lossless(LEAF.image))), LEAF.image)


def test_a_thumbnail_is_a_small_jpeg():
    picture = Image.open(io.BytesIO(thumbnail(LEAF.image, 100)))
    assert (picture.format, picture.size, dict(picture.getexif())) == ("JPEG", (75, 100), {})


def test_all_of_pngsuite_decodes_and_is_too_small(inputs):
    files = list((inputs / "public" / "pngsuite").glob("*.png"))
    assert {refusal(file.read_bytes()) for file in files} == {"image_too_small"}


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("empty.jpg", "empty_file"),
        ("cut-short.jpg", "truncated_image"),
        ("error-page.jpg", "not_an_image"),
        ("one-pixel.png", "image_too_small"),
    ],
)
def test_real_bad_files(inputs, name, code):
    assert refusal((inputs / "refuse" / name).read_bytes()) == code


def tiff(*pages, **options):
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        for page in pages:
            writer.write(page, **options)
    return file.getvalue()


DEEP = LEAF.image.astype(np.uint16) * 257


@pytest.mark.parametrize("compression", [None, "lzw", "zlib"])
@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize(
    "samples",
    [LEAF.image, DEEP, DEEP >> 4, DEEP.astype(np.uint32) * 65537, LEAF.image / np.float32(255)],
    ids=["8", "16", "12", "32", "float"],
)
def test_a_tiff_gives_the_same_leaf_however_its_samples_are_stored(samples, planar, compression):
    options = {"planarconfig": "separate"} if planar else {}
    samples = np.moveaxis(samples, -1, 0) if planar else samples
    data = tiff(samples, photometric="rgb", compression=compression, **options)
    assert difference(decode_image(data), LEAF.image) < 1


@pytest.mark.parametrize("samples", [255 - LEAF.image[..., 1], 65535 - DEEP[..., 1]])
def test_a_tiff_in_which_white_is_zero_is_not_a_negative(samples):
    image = decode_image(tiff(samples, photometric="miniswhite"))
    assert difference(image, LEAF.image[..., [1, 1, 1]]) < 1


def test_a_float_tiff_is_turned_upright_and_limited_in_size():
    turned = np.rot90(LEAF.image) / 255
    data = tiff(turned, photometric="rgb", extratags=[(274, "H", 1, 6, True)])
    assert difference(decode_image(data), LEAF.image) < 1
    assert refusal(data, max_pixels=20_000) == "image_too_large"


def test_camera_raw_is_named_and_its_preview_never_used():
    dng = tiff(LEAF.image, subfiletype=1, extratags=[(50706, "B", 4, (1, 4, 0, 0), True)])
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(LEAF.image, subfiletype=1, subifds=1)
        writer.write(DEEP[..., 0], photometric="cfa")
    others = [b"II*\0\x10\0\0\0CR\x02\0", b"\0\0\0\x18ftypcrx ", b"FUJIFILMCCD-RAW"]
    assert {refusal(data) for data in (dng, file.getvalue(), *others)} == {"camera_raw"}


def test_a_scan_saved_as_pdf_keeps_its_own_size():
    data = encoded(LEAF.image, "PDF", resolution=300, quality=95)
    assert difference(decode_image(data), LEAF.image) < 3
    check_one_page(data)
    assert refusal(data, max_pixels=20_000) == "image_too_large"
    assert refusal(data[:200]) == "truncated_image"


@pytest.mark.parametrize("format", ["TIFF", "PDF", "GIF"])
def test_a_file_with_several_pages_is_refused_but_can_be_shown(format):
    more = [Image.fromarray(paper(150, 200, (value,) * 3)) for value in (200, 100)]
    data = encoded(LEAF.image, format, save_all=True, append_images=more)
    assert difference(decode_image(data), LEAF.image) < 3
    with pytest.raises(ImageError, match="has 3 pages"):
        check_one_page(data)


def test_a_tiffs_preview_is_not_a_page():
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(LEAF.image[::2, ::2], subfiletype=1)
        writer.write(LEAF.image)
        writer.write(LEAF.image[::4, ::4])
    assert np.array_equal(decode_image(file.getvalue()), LEAF.image)
    check_one_page(file.getvalue())


@pytest.mark.parametrize("format", [*FORMATS, "PDF"])
def test_a_files_bytes_are_freed_without_waiting_for_a_collection(format):
    stream = io.BytesIO(encoded(Image.fromarray(LEAF.image), format))
    held = weakref.ref(stream)
    gc.disable()
    try:
        decode_image(stream)
        del stream
        assert held() is None
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("options", "decoded"),
    [({}, (65, 76)), ({"tile_size": (64, 64)}, (65, 76)), ({"num_resolutions": 2}, (129, 151))],
)
def test_a_jpeg_2000_is_decoded_no_finer_than_wanted(options, decoded):
    odd = Image.fromarray(LEAF.image).resize((257, 301))
    stream = io.BytesIO(encoded(odd, "JPEG2000", **options))
    draft = drafted(Image.open(stream), stream, (60, 70))
    assert draft.size == decoded
    assert difference(np.asarray(draft), np.asarray(odd.resize(decoded))) < 6


def test_a_large_heic_keeps_its_turn_and_its_colours():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    strip = Image.fromarray(LEAF.image[..., [1, 0, 2]]).resize((1202, 134))
    image = decode_image(encoded(strip, "HEIF", exif=exif.tobytes(), icc_profile=SWAPPED))
    assert image.shape == (WORKING_SIDE, 111, 3)
    assert difference(cv2.resize(np.rot90(image), (150, 200)), LEAF.image) < 3
