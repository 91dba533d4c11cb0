"""Resolution of an HTML page's styles to what a browser displays."""

import re

import css_inline
from bs4 import BeautifulSoup, Tag

from tutor_cli.domain.lesson_factory import check_limit
from tutor_cli.lesson_io.blocks import EmphasisType
from tutor_cli.lesson_io.importers.spans import Script
from tutor_cli.lesson_io.reader_errors import translate_reader_errors

MAX_STYLE_RULES = 10_000

type Style = dict[str, str]

_NON_CONTENT_TAGS = frozenset(
    {"head", "title", "script", "style", "nav", "footer", "button", "template", "noscript", "svg", "rt", "rp"}
)
_HIDING_VALUES = {
    "display": "none",
    "visibility": "hidden|collapse",
    "opacity": r"0(?:\.0*)?%?",
    "mso-hide": "all",
}
_DEFAULT_STYLES: dict[str, Style] = {
    **{name: {"font-weight": "bold"} for name in ("b", "strong")},
    **{name: {"font-style": "italic"} for name in ("i", "em", "cite")},
    **{name: {"text-decoration": "line-through"} for name in ("s", "strike", "del")},
    "u": {"text-decoration": "underline"},
    "mark": {"background": "yellow"},
    "sup": {"vertical-align": "super"},
    "sub": {"vertical-align": "sub"},
    "pre": {"white-space": "pre"},
}
_PROPERTY_ALIASES = {
    "text-decoration-line": "text-decoration",
    "background-color": "background",
    "list-style-type": "list-style",
}
_NO_BACKGROUND_PATTERN = re.compile(
    r"|none|transparent|inherit|initial|white|#fff|#ffffff|rgba?\(255, ?255, ?255.*"
)
_SCRIPTS = {"super": Script.SUPERSCRIPT, "sub": Script.SUBSCRIPT}


def inline_style_sheets(page: BeautifulSoup) -> BeautifulSoup:
    """Return `page` with the rules of its style elements in style attributes. Linked sheets are not loaded."""
    if not (sheets := page.find_all("style")):
        return page
    check_limit(sum(sheet.get_text().count("{") for sheet in sheets), MAX_STYLE_RULES, "style rules")
    for sheet in page.select("style[media=print i]"):
        sheet.decompose()
    with translate_reader_errors():
        return BeautifulSoup(css_inline.inline(str(page), link_tags="remove"), "lxml")


def get_style(tag: Tag) -> Style:
    """Return the declarations of `tag`, over the defaults for its name."""
    style = dict(_DEFAULT_STYLES.get(tag.name, {}))
    for declaration in str(tag.get("style", "")).lower().split(";"):
        name, _, value = map(str.strip, declaration.replace("!important", "").partition(":"))
        style[_PROPERTY_ALIASES.get(name, name)] = value
    return style


def is_omitted(tag: Tag, style: Style) -> bool:
    """Return whether `tag` is hidden, struck through, or not part of the page's content."""
    input_type = str(tag.get("type", "")).lower()
    if (
        tag.name in _NON_CONTENT_TAGS
        or tag.has_attr("hidden")
        or input_type in ("hidden", "submit", "button")
    ):
        return True
    if tag.name == "dialog" and not tag.has_attr("open"):
        return True
    if "noteref" in f"{tag.get('epub:type')} {tag.get('role')}" or "line-through" in style.get(
        "text-decoration", ""
    ):
        return True
    # Pages hide the body until a script has run, and hide a radio button in order to draw their own.
    if tag.name in ("html", "body") or input_type in ("radio", "checkbox"):
        return False
    return any(
        re.fullmatch(pattern, style[name]) for name, pattern in _HIDING_VALUES.items() if name in style
    )


def apply_emphasis(inherited: frozenset[EmphasisType], tag: Tag, style: Style) -> frozenset[EmphasisType]:
    """Return the emphasis inside `tag`."""
    emphasis = set(inherited)
    for name, pattern, kind in (
        ("font-weight", "bold|bolder|[6-9]00", EmphasisType.BOLD),
        ("font-style", "italic|oblique", EmphasisType.ITALIC),
    ):
        if re.fullmatch(pattern, style.get(name, "")):
            emphasis.add(kind)
        elif style.get(name, "inherit") != "inherit":
            emphasis.discard(kind)
    if "underline" in style.get("text-decoration", "") and tag.name != "a":
        emphasis.add(EmphasisType.UNDERLINE)
    if tag.name in ("mark", "span") and not _NO_BACKGROUND_PATTERN.fullmatch(style.get("background", "")):
        emphasis.add(EmphasisType.HIGHLIGHT)
    return frozenset(emphasis)


def apply_script(inherited: Script, style: Style) -> Script:
    return _SCRIPTS.get(style.get("vertical-align", ""), inherited)


def get_number_style(ordered_list: Tag) -> str:
    """Return the style of the numbers of `ordered_list`, as its `type` attribute would give it."""
    description = f"{get_style(ordered_list).get('list-style', '')} {ordered_list.get('class', '')}"
    if "decimal" in description:
        return "1"
    for pattern, style in (("roman", "i"), (r"alpha|latin|lst-kix_\w+-1", "a")):
        if re.search(pattern, description):
            return style.upper() if "upper" in description else style
    # A linked style sheet is not loaded, and nested lists are usually lettered.
    return str(ordered_list.get("type") or ("a" if ordered_list.find_parent("li") else "1"))
