"""Runs in the child process. Codecs are imported here, so that the worker itself loads none."""

THUMBNAIL_SIDE = 640


def check_image(data: bytes, max_pixels: int) -> None:
    from leafset.imaging.decode import check_header

    check_header(data, max_pixels=max_pixels)


def make_working_copy(data: bytes, max_pixels: int) -> bytes:
    from leafset.imaging.decode import check_one_page, decode_image, encode_lossless

    check_one_page(data)
    return encode_lossless(decode_image(data, max_pixels=max_pixels))


def make_thumbnail(data: bytes, max_pixels: int) -> bytes:
    from leafset.imaging.decode import decode_image, thumbnail

    return thumbnail(decode_image(data, max_pixels=max_pixels), THUMBNAIL_SIDE)


def load_codecs() -> None:
    import leafset.imaging.decode  # noqa: F401
