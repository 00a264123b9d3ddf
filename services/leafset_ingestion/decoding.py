"""Runs in the child process. Codecs are imported here, so that the worker itself loads none."""

THUMBNAIL_SIDE = 640


def check_image(data: bytes, max_pixels: int, keep_pixels: bool) -> bytes | None:
    """Raises `ImageError` unless the file decodes. Gives the normalised pixels if asked."""
    from leafset.imaging.decode import decode_image, encode_lossless

    image = decode_image(data, max_pixels=max_pixels)
    return encode_lossless(image) if keep_pixels else None


def make_thumbnail(data: bytes, max_pixels: int) -> bytes:
    from leafset.imaging.decode import decode_image, thumbnail

    return thumbnail(decode_image(data, max_pixels=max_pixels), THUMBNAIL_SIDE)


def load_codecs() -> None:
    import leafset.imaging.decode  # noqa: F401
