"""Resolution of a Word document's styles and automatic numbering to what Word displays."""

import re

from tutor_cli.lesson_io.blocks import EmphasisType
from tutor_cli.lesson_io.importers.list_markers import format_list_number, parse_list_number
from tutor_cli.lesson_io.importers.spans import BULLET
from tutor_cli.lesson_io.importers.symbol_fonts import decode_symbols
from tutor_cli.lesson_io.importers.xml_tree import Element, get_attribute, get_name

type Properties = dict[str, str]  # the value of each property, by local name

_EMPHASIS_PROPERTIES = {
    "b": EmphasisType.BOLD,
    "i": EmphasisType.ITALIC,
    "u": EmphasisType.UNDERLINE,
    "highlight": EmphasisType.HIGHLIGHT,
}
_OFF_VALUES = frozenset({"0", "false", "off", "none", "white"})  # a white highlight is invisible
_VALUE_ATTRIBUTES = {"rFonts": "ascii"}  # every other property uses "val"
_NUMBER_STYLES = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_MAX_INHERITANCE_DEPTH = 20
_MAX_MARKER_CHARACTERS = 40


class StyleSheet:
    """The run and paragraph properties of each style, with those that it inherits."""

    def __init__(self, root: Element) -> None:
        self._styles = {get_attribute(style, "styleId"): style for style in root.iterfind("{*}style")}
        self._default_ids = {
            get_attribute(style, "type"): style_id
            for style_id, style in self._styles.items()
            if get_attribute(style, "default") in ("1", "true", "on")
        }
        self._resolved: dict[str, Properties] = {}
        self._defaults = read_properties(root.find("{*}docDefaults/{*}rPrDefault/{*}rPr"))

    def get_properties(self, style_type: str, style_id: str | None) -> Properties:
        """Return the properties of `style_id`, or of the default for `style_type`, with its name as "name"."""
        style_id = style_id or self._default_ids.get(style_type, "")
        if style_id not in self._resolved:
            name = get_value(self._styles.get(style_id), "name") or style_id
            self._resolved[style_id] = self._resolve_inheritance(style_id) | {"name": name.lower()}
        return self._resolved[style_id]

    def _resolve_inheritance(self, style_id: str) -> Properties:
        properties: Properties = {}
        for _ in range(_MAX_INHERITANCE_DEPTH):
            if (style := self._styles.get(style_id)) is None:
                break
            properties = read_paragraph_properties(style) | read_properties(style.find("{*}rPr")) | properties
            style_id = get_value(style, "basedOn")
        return properties

    def is_hidden(self, direct: Properties, inherited: list[Properties]) -> bool:
        """Return the value of `w:vanish`. Direct formatting sets it, whereas each level of style toggles it."""
        if "vanish" in direct:
            return is_enabled(direct, "vanish")
        toggle_count = sum(is_enabled(style, "vanish") for style in inherited)
        return is_enabled(self._defaults, "vanish") or toggle_count % 2 == 1


class ListNumbering:
    """The counters of a document's lists."""

    def __init__(self, root: Element) -> None:
        definitions = {
            get_attribute(definition, "abstractNumId"): _index_levels(definition, "{*}lvl")
            for definition in root.iterfind("{*}abstractNum")
        }
        self._definition_ids: dict[str, str] = {}
        self._levels: dict[str, dict[int, Element]] = {}
        self._pending_restarts: dict[tuple[str, int], int] = {}
        self._counters: dict[str, dict[int, int]] = {}  # lists with one definition share their counters
        for instance in root.iterfind("{*}num"):
            list_id = get_attribute(instance, "numId")
            self._definition_ids[list_id] = get_value(instance, "abstractNumId")
            inherited_levels = definitions.get(self._definition_ids[list_id], {})
            self._levels[list_id] = inherited_levels | _index_levels(instance, "{*}lvlOverride/{*}lvl")
            for level, override in _index_levels(instance, "{*}lvlOverride").items():
                if start := get_value(override, "startOverride"):
                    self._pending_restarts[list_id, level] = parse_list_number(start, 1)

    def advance_marker(self, list_id: str, level: int) -> str:
        """Count an item at `level` of the list `list_id`, and return its marker, or "" if it has none."""
        levels = self._levels.get(list_id, {})
        if level not in levels:
            return ""
        counters = self._counters.setdefault(self._definition_ids[list_id], {})
        for deeper_level in [other_level for other_level in counters if other_level > level]:
            del counters[deeper_level]
        number = counters[level] + 1 if level in counters else _get_start_number(levels[level])
        counters[level] = self._pending_restarts.pop((list_id, level), number)
        template = get_attribute(levels[level].find("{*}lvlText"), "val")[:_MAX_MARKER_CHARACTERS]
        if get_value(levels[level], "numFmt") == "bullet":
            symbol = decode_symbols(template, get_attribute(levels[level].find("{*}rPr/{*}rFonts"), "ascii"))
            return symbol if symbol in ("☐", "☑", "☒") else BULLET

        def format_counter(match: re.Match[str]) -> str:
            index = int(match[1]) - 1
            style = get_value(levels.get(index), "numFmt")
            value = counters.get(index, _get_start_number(levels.get(index)))
            return "" if style == "none" else format_list_number(value, _NUMBER_STYLES.get(style, "1"))

        return re.sub(r"%([1-9])", format_counter, template).strip()


def _index_levels(parent: Element, path: str) -> dict[int, Element]:
    levels = {parse_list_number(get_attribute(level, "ilvl"), 0): level for level in parent.iterfind(path)}
    return {index: level for index, level in levels.items() if index < 9}


def _get_start_number(level: Element | None) -> int:
    return parse_list_number(get_value(level, "start"), 1)


def get_value(parent: Element | None, name: str) -> str:
    """Return the `w:val` of the child `name` of `parent`, or "" if either is missing."""
    return "" if parent is None else get_attribute(parent.find(f"{{*}}{name}"), "val")


def get_emphasis(properties: Properties) -> frozenset[EmphasisType]:
    return frozenset(kind for name, kind in _EMPHASIS_PROPERTIES.items() if is_enabled(properties, name))


def is_enabled(properties: Properties, name: str) -> bool:
    return properties.get(name, "off") not in _OFF_VALUES


def read_properties(container: Element | None) -> Properties:
    if container is None:
        return {}
    children = ((get_name(child), child) for child in container)
    return {
        name: get_attribute(child, _VALUE_ATTRIBUTES.get(name, "val")) or "on" for name, child in children
    }


def read_paragraph_properties(parent: Element) -> Properties:
    """Return the paragraph and list properties of `parent`, which is a paragraph or a style."""
    return read_properties(parent.find("{*}pPr")) | read_properties(parent.find("{*}pPr/{*}numPr"))
