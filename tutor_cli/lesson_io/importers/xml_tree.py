"""Bounded parsing of XML, and access to it that ignores namespaces."""

from lxml import etree

from tutor_cli.domain.lesson_factory import check_limit
from tutor_cli.errors import LessonParseError
from tutor_cli.lesson_io.reader_errors import translate_reader_errors

MAX_XML_TAGS = 1_000_000

type Element = etree._Element


def parse_xml(data: bytes, encoding: str | None = None) -> Element:
    """Return the root of `data`. Raise `LessonParseError` if it is malformed, too large or declares entities.

    `encoding` overrides the XML declaration. The parser limits nesting to 256 levels.
    """
    check_limit(data.count(b"<"), MAX_XML_TAGS, "tags")
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, encoding=encoding)
    with translate_reader_errors():
        root = etree.fromstring(data, parser)
    dtd = root.getroottree().docinfo.internalDTD
    if dtd is not None and dtd.entities():
        raise LessonParseError("this file declares XML entities, which are not supported; export it again")
    return root


def get_name(element: Element) -> str:
    """Return the tag of `element` without its namespace, or "" for an entity reference."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def get_attribute(element: Element | None, name: str) -> str:
    """Return the attribute of `element` with the local name `name`, or "" if either is missing."""
    attributes = () if element is None else element.items()
    return next((str(value) for key, value in attributes if key.rpartition("}")[2] == name), "")
