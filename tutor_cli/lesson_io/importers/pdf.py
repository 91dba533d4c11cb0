"""Reading of a PDF's text layer as blocks."""

import io
import logging
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from pdfminer.converter import PDFPageAggregator
from pdfminer.pdfdocument import PDFPasswordIncorrect
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage

from tutor_cli.errors import LessonParseError
from tutor_cli.lesson_io.archive import check_decompressed_size
from tutor_cli.lesson_io.blocks import Block, BlockType
from tutor_cli.lesson_io.importers.pdf_lines import Line, extract_lines, has_picture
from tutor_cli.lesson_io.importers.pdf_paragraphs import build_blocks
from tutor_cli.lesson_io.reader_errors import translate_reader_errors

MAX_PDF_PAGES = 200

logging.getLogger("pdfminer").setLevel(logging.CRITICAL)


def read_pdf_blocks(data: bytes, notes: list[str]) -> list[Block]:
    """Return the blocks of the PDF `data`, and append to `notes` a warning for each page that is a picture.

    Raise `LessonParseError` if the file is encrypted, or if no page has text.
    """
    check_decompressed_size(_iter_decompressed_sizes(data))
    resources = PDFResourceManager()
    device = PDFPageAggregator(resources)
    lines: list[Line] = []
    picture_pages = []
    for page_number, page in enumerate(_load_pages(data), 1):
        with translate_reader_errors():
            PDFPageInterpreter(resources, device).process_page(page)
            layout = device.get_result()
        page_lines = extract_lines(layout, page_number)
        if all(line.in_margin for line in page_lines) and has_picture(layout):
            picture_pages.append(page_number)
        lines += page_lines
    if not lines:
        raise LessonParseError(
            "this PDF has no text to read, so it may be a scan; use the original document, or run it through OCR"
        )
    notes += [
        f"Page {number} is a scan or a picture, so it was left out. If it has text, run it through OCR."
        for number in picture_pages
    ]
    blocks = build_blocks(lines) + [
        Block("", f"page {number}", BlockType.PICTURE) for number in picture_pages
    ]
    return sorted(blocks, key=lambda block: int(block.location.removeprefix("page ")))


def _load_pages(data: bytes) -> list[PDFPage]:
    with translate_reader_errors():
        try:
            pages = list(islice(PDFPage.get_pages(io.BytesIO(data)), MAX_PDF_PAGES + 1))
        except PDFPasswordIncorrect as error:
            raise LessonParseError("this PDF has a password; save a copy without one") from error
    if len(pages) > MAX_PDF_PAGES:
        raise LessonParseError(f"this PDF has more than the limit of {MAX_PDF_PAGES} pages")
    return pages


def _iter_decompressed_sizes(data: bytes) -> Iterator[int]:
    """Yield the size of each decompressed chunk of the non-image streams in `data`.

    This allows a size check before pdfminer decompresses each stream whole.
    """
    for section in data.split(b"endstream"):
        stream_header, _, compressed = section.partition(b"stream")
        if not re.search(rb"/Subtype\s*/Image", stream_header):
            decompressor, compressed = zlib.decompressobj(), compressed.lstrip(b"\r\n")
            with suppress(zlib.error):  # the stream is not Flate-encoded
                while chunk := decompressor.decompress(compressed, 10**6):
                    yield len(chunk)
                    compressed = decompressor.unconsumed_tail
