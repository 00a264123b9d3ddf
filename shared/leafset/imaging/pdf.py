"""A scanner's PDF, whose first page is drawn by PDFium."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import BinaryIO

import pypdfium2
from PIL import Image

from leafset.errors import ImageError
from leafset.imaging.refusals import too_large

# PDFium may not be called from two threads at once.
_PDFIUM = threading.Lock()


def count_pages(stream: BinaryIO) -> int:
    with _document(stream) as document:
        return len(document)


def first_page(stream: BinaryIO, side: int, max_pixels: int) -> Image.Image:
    """At most `side` long. A scan with fewer pixels than that keeps its own size."""
    with _document(stream) as document, closing(document[0]) as page:
        pictures = list(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
        sizes = [picture.get_px_size() for picture in pictures]
        if any(width * height > max_pixels for width, height in sizes):
            raise too_large(max_pixels)
        length = max(page.get_size())
        if len(pictures) == 1:
            left, bottom, right, top = pictures[0].get_bounds()
            side = min(side, round(max(sizes[0]) * length / max(right - left, top - bottom, 1)))
        # PDFium rounds sizes up.
        with closing(page.render(scale=(side - 0.01) / length, rev_byteorder=True)) as bitmap:
            image: Image.Image = bitmap.to_pil().convert("RGB")
            return image


@contextmanager
def _document(stream: BinaryIO) -> Iterator[pypdfium2.PdfDocument]:
    stream.seek(0)
    with _PDFIUM:
        try:
            document = pypdfium2.PdfDocument(stream.read())
        except pypdfium2.PdfiumError as error:
            if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
                message = "the PDF has a password; save it again without one"
                raise ImageError("not_an_image", message) from error
            raise
        with closing(document):
            yield document
