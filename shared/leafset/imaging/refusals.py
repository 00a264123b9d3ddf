"""Why a file cannot be decoded."""

from leafset.errors import ImageError

MIN_LONG_SIDE = 64
MIN_SHORT_SIDE = 16

_SIGNATURES = (
    *(b"\xff\xd8\xff", b"\x89PNG", b"GIF8", b"\x00\x00\x00\x0cjP  ", b"\xff\x4f\xff\x51"),
    *(b"II*\x00", b"MM\x00*", b"II+\x00", b"MM\x00+"),
)
_CONTAINER_BRANDS = (b"WEBP", b"avif", b"heic", b"heix", b"mif1")
# Olympus, Panasonic, Fujifilm and Sigma; then Canon's two, which start as TIFF and MP4 do.
_RAW_SIGNATURES = (b"IIRO", b"IIRS", b"MMOR", b"IIU\x00", b"FUJIFILM", b"FOVb")
_RAW_BRANDS = (b"CR\x02\x00", b"crx ")


def check_start(head: bytes) -> None:
    """`head` is a file's first twelve bytes."""
    if not head:
        raise ImageError("empty_file", "the file is empty")
    if head.startswith(_RAW_SIGNATURES) or head[8:] in _RAW_BRANDS:
        raise camera_raw()


def unidentified(head: bytes) -> ImageError:
    if head.startswith(_SIGNATURES) or head[8:] in _CONTAINER_BRANDS:
        return damaged()
    return ImageError(
        "not_an_image",
        "the file is not an image; use JPEG, PNG, TIFF, WebP, AVIF, HEIC, JPEG 2000 or PDF",
    )


def camera_raw() -> ImageError:
    return ImageError(
        "camera_raw", "the file is camera raw, which is not read; export it as JPEG or TIFF"
    )


def damaged() -> ImageError:
    return ImageError("truncated_image", "the image is cut short or damaged; copy it again")


def too_large(max_pixels: int) -> ImageError:
    return ImageError(
        "image_too_large",
        f"the image is too large (over {max_pixels / 1e6:g} megapixels); save a smaller copy",
    )


def too_small(width: int, height: int) -> ImageError:
    return ImageError(
        "image_too_small",
        f"the image is too small or narrow to show a leaf ({width} x {height} pixels); "
        f"it needs at least {MIN_LONG_SIDE} x {MIN_SHORT_SIDE}",
    )
