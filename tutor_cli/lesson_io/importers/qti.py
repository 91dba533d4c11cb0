"""Import of a QTI item, test or package, following the references between its files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from lxml import etree

from tutor_cli.domain.lesson import Lesson
from tutor_cli.domain.lesson_factory import MAX_QUESTIONS, check_limit
from tutor_cli.errors import LessonParseError
from tutor_cli.file_io import decode_text, read_bytes
from tutor_cli.lesson_io.archive import check_decompressed_size, read_members, resolve_reference
from tutor_cli.lesson_io.importers.qti1 import read_qti1
from tutor_cli.lesson_io.importers.qti2 import add_qti2_item, get_markup, remove_hidden_content
from tutor_cli.lesson_io.importers.quiz_builder import MAX_QUIZ_TAGS, QuizBuilder
from tutor_cli.lesson_io.importers.xml_tree import Element, get_name, parse_xml
from tutor_cli.lesson_io.worksheet.answer_key_parser import ParsedAnswerKey
from tutor_cli.lesson_io.worksheet.parser import ImportResult

_MANIFEST_NAME = "imsmanifest.xml"
_MAX_REFERENCE_DEPTH = 10
_MAX_REFERENCES = 3 * MAX_QUESTIONS
_PASSAGE_SUFFIXES = (".html", ".htm", ".xhtml", ".xml")


def parse_qti(data: bytes, encoding: str | None = None) -> Element:
    """Return the root of `data`, with names that are the same in every version of QTI.

    A name is in lower case, without a namespace, a "qti-" prefix, hyphens or underscores.
    """
    root = parse_xml(data, encoding)
    for element in root.iter(etree.Element):
        element.tag = _normalize_name(get_name(element).removeprefix("qti-"))
        attributes = {_normalize_name(key.rpartition("}")[2]): value for key, value in element.items()}
        element.attrib.clear()
        element.attrib.update(attributes)
    etree.cleanup_namespaces(root)
    remove_hidden_content(root)
    return root


def _normalize_name(name: str) -> str:
    return name[0].lower() + name[1:].lower().replace("-", "").replace("_", "")


def import_qti(
    content: str | bytes,
    directory: Path | None,
    default_title: str,
    passage: Lesson | None,
    key: ParsedAnswerKey,
) -> list[ImportResult]:
    """Build the lessons in `content`, which is the text of one file or the bytes of a ZIP package.

    One file may refer to others inside `directory`. `passage` and `key` come from companion files.
    """
    builder = QuizBuilder(default_title, passage)
    if isinstance(content, str):
        check_limit(content.count("<"), MAX_QUIZ_TAGS, "tags")
        package = _Package(partial(_read_file_inside, directory), builder)
        package.add_root(parse_qti(content.strip().encode(), "utf-8"), "", 0)
    else:
        members = read_members(content)
        package = _Package(members.get, builder)
        package.add_file(min((name for name in members if name.endswith(_MANIFEST_NAME)), key=len), 0)
    if not package.has_quiz:
        raise LessonParseError(
            "no QTI questions were found; export the quiz as a QTI package, and import the .zip"
        )
    return builder.build_results(key)


def _read_file_inside(directory: Path | None, name: str) -> bytes | None:
    """Return the content of the file `name`, or None if it is missing or outside `directory`."""
    if directory is None or "\0" in name:
        return None
    path = (directory / name).resolve()
    return read_bytes(path) if path.is_relative_to(directory.resolve()) and path.is_file() else None


class _Package:
    def __init__(self, read_file: Callable[[str], bytes | None], builder: QuizBuilder) -> None:
        self.has_quiz = False
        self._read_file = read_file
        self._builder = builder
        self._visited_names: set[str] = set()
        self._reference_count = 0
        self._byte_count = 0
        self._tag_count = 0

    def _load_file(self, name: str) -> bytes | None:
        self._reference_count += 1
        check_limit(self._reference_count, _MAX_REFERENCES, "references to files")
        if (data := self._read_file(name)) is None:
            self._builder.notes.append(f"The file “{name[:80]}” is missing, so it was left out.")
            return None
        self._byte_count += len(data)
        self._tag_count += data.count(b"<")
        check_decompressed_size([self._byte_count])
        check_limit(self._tag_count, MAX_QUIZ_TAGS, "tags")
        return data

    def add_file(self, name: str, depth: int) -> None:
        check_limit(depth, _MAX_REFERENCE_DEPTH, "nested references")
        if name not in self._visited_names:
            self._visited_names.add(name)
            if data := self._load_file(name):
                self.add_root(parse_qti(data), name, depth)

    def add_root(self, root: Element, name: str, depth: int) -> None:
        """Add the content of the file `name`, whose root element is `root`."""
        match root.tag:
            case "manifest":
                self._add_manifest(root, name, depth)
            case "questestinterop":
                self.has_quiz = True
                self._add_canvas_description(name)
                read_qti1(root, self._builder)
            case "assessmentitem":
                self.has_quiz = True
                self._add_passages(root, name)
                add_qti2_item(root, self._builder)
            case "assessmenttest" | "assessmentsection":
                self._add_test(root, name, depth)

    def _add_manifest(self, manifest: Element, name: str, depth: int) -> None:
        resources = [
            resource
            for resource in manifest.iter("resource")
            if "qti" in resource.get("type", "") and "stimulus" not in resource.get("type", "")
        ]
        # A test gives the order of its items.
        for resource in sorted(resources, key=lambda resource: "test" not in resource.get("type", "")):
            references = [resource.get("href"), resource.get("file"), *resource.xpath("file/@href")]
            if reference := next(filter(None, references), None):
                self.add_file(resolve_reference(name, reference), depth + 1)

    def _add_test(self, test: Element, name: str, depth: int) -> None:
        if test.tag == "assessmenttest":
            self._builder.title = test.get("title") or self._builder.title
        for element in test.iter(
            "rubricblock", "assessmentitemref", "assessmentsectionref", "assessmentitem"
        ):
            if element.tag == "assessmentitem":
                self.add_root(element, name, depth)
            elif element.tag != "rubricblock":
                self.add_file(resolve_reference(name, element.get("href", "")), depth + 1)
            elif next(element.iterancestors("assessmentitem"), None) is None:
                self._add_passages(element, name)
                self._builder.add_item(get_markup(element))

    def _add_passages(self, parent: Element, name: str) -> None:
        """Add the passages that `parent` includes from other files, and empty the elements that refer to them."""
        for element in list(parent.iter("assessmentstimulusref", "object", "include")):
            passage_name = resolve_reference(name, element.get("href") or element.get("data", ""))
            if passage_name.lower().endswith(_PASSAGE_SUFFIXES) and (data := self._load_file(passage_name)):
                element.clear(keep_tail=True)
                if passage_name.lower().endswith(".xml"):
                    self._builder.add_item(get_markup(parse_qti(data)))
                else:
                    self._builder.add_item(decode_text(data, Path(passage_name), may_be_empty=True))

    def _add_canvas_description(self, name: str) -> None:
        """Add the description that Canvas stores beside the quiz `name`, which is where teachers put a passage."""
        if name and (data := self._read_file(resolve_reference(name, "assessment_meta.xml"))):
            self._tag_count += data.count(b"<")
            check_limit(self._tag_count, MAX_QUIZ_TAGS, "tags")
            self._builder.add_item(parse_qti(data).findtext("description", ""))
