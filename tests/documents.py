"""Builders of minimal documents in each supported format."""

import io
import zipfile

from tests.helpers import FIXTURES

FAULTS = FIXTURES / "faults"
WORD_NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)
ODF_NAMESPACES = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{prefix}:1.0"'
    for prefix in ("office", "text", "style", "table", "draw", "fo", "xlink")
)


def build_zip(members, compression=zipfile.ZIP_DEFLATED):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return output.getvalue()


def build_docx(body, numbering=""):
    with zipfile.ZipFile(FAULTS / "bold0.docx") as template:
        members = {name: template.read(name) for name in template.namelist()}
    members["word/document.xml"] = f"<w:document {WORD_NAMESPACES}><w:body>{body}</w:body></w:document>"
    members["word/styles.xml"] = f"<w:styles {WORD_NAMESPACES}/>"
    members["word/numbering.xml"] = f"<w:numbering {WORD_NAMESPACES}>{numbering}</w:numbering>"
    del members["word/stylesWithEffects.xml"]
    return build_zip(members)


def build_odt(body, styles="", members=None):
    content = (
        f"<office:document-content {ODF_NAMESPACES}><office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:text>{body}</office:text></office:body></office:document-content>"
    )
    return build_zip(
        {"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content, **(members or {})}
    )


def build_epub(bodies, members=None):
    """Return a book whose manifest lists `bodies` in the reverse of the order of its spine."""
    indexes = range(len(bodies))
    items = "".join(
        f'<item id="c{index}" href="text/part%20{index}.xhtml" media-type="application/xhtml+xml"/>'
        for index in reversed(indexes)
    )
    spine = "".join(f'<itemref idref="c{index}"/>' for index in indexes)
    sections = {
        f"book/text/part {index}.xhtml": '<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><head>'
        f'<title/><link href="../book.css" rel="stylesheet"/></head><body>{body}</body></html>'
        for index, body in enumerate(bodies)
    }
    return build_zip(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="book/book.opf"/></container>',
            "book/book.opf": f"<package><manifest>{items}</manifest><spine>{spine}</spine></package>",
            **sections,
            **(members or {}),
        }
    )


def draw_lines(lines, left=72, top=700, size=12):
    """Return the PDF operators that draw `lines` in Courier, whose characters are 0.6 of `size` wide."""
    return "".join(
        f"BT /F1 {size} Tf {left} {top - 1.25 * size * index} Td ({line}) Tj ET\n"
        for index, line in enumerate(lines)
    )


def build_pdf(*page_contents):
    """Return a PDF without a cross-reference table, which readers rebuild."""
    page_references = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(page_contents)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(page_contents)}/Kids[{page_references}]>>",
    ]
    for content in page_contents:
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {len(objects) + 2} 0 R"
            "/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Courier>>>>>>>>"
        )
        objects.append(f"<</Length {len(content)}>>\nstream\n{content}\nendstream")
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF\n".encode()
