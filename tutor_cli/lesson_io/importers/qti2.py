"""Import of an item in QTI 2.x or 3. The names in its tree are normalized by `qti.parse_qti`."""

import html
from dataclasses import replace

from lxml import etree

from tutor_cli.domain.lesson_factory import MAX_QUESTIONS, check_limit
from tutor_cli.lesson_io.importers.quiz_builder import QuizBuilder, format_placeholder
from tutor_cli.lesson_io.importers.quiz_interactions import (
    Interaction,
    InteractionType,
    create_unsupported,
    parse_score,
    select_best_answers,
)
from tutor_cli.lesson_io.importers.xml_tree import Element

_INLINE_NAMES = ("textentryinteraction", "inlinechoiceinteraction")
_CONTROL_NAMES = ("endattemptinteraction", "mediainteraction")
_FEEDBACK_NAMES = ("feedbackinline", "feedbackblock", "modalfeedback")


def remove_hidden_content(root: Element) -> None:
    """Remove the feedback, and the rubrics that a candidate does not see, from `root`."""
    for rubric in root.iter("rubricblock"):
        if "candidate" not in rubric.get("view", "candidate"):
            rubric.tag = _FEEDBACK_NAMES[0]
    etree.strip_elements(root, *_FEEDBACK_NAMES, *_CONTROL_NAMES, with_tail=False)


def get_markup(element: Element | None) -> str:
    """Return the content of `element` as HTML."""
    if element is None:
        return ""
    children = (etree.tostring(child, encoding="unicode", method="html") for child in element)
    return html.escape(element.text or "") + "".join(children)


def add_qti2_item(item: Element, builder: QuizBuilder) -> None:
    """Add the `assessmentItem` element `item` to `builder`. This modifies `item`."""
    if (body := item.find("itembody")) is None:
        return
    declarations = {element.get("identifier"): element for element in item.iterfind("responsedeclaration")}
    interactions: list[Interaction] = []
    elements = [element for element in body.iter(etree.Element) if element.tag.endswith("interaction")]
    check_limit(len(elements) + len(body.findall(".//gap")), MAX_QUESTIONS, "questions")
    for element in elements:
        declaration = declarations.get(element.get("responseidentifier"), etree.Element("none"))
        if item.find("templatedeclaration") is not None:
            parts = [(element, create_unsupported("template"))]
        elif element.tag == "gapmatchinteraction":
            parts = _read_gaps(element, declaration, builder)
        else:
            parts = [(element, _read_interaction(element, declaration, builder))]
        for target, interaction in parts:
            prompt_markup = get_markup(target.find("prompt"))
            is_inline = target.tag in (*_INLINE_NAMES, "gap")
            prompt = target.find("prompt")
            target.clear(keep_tail=True)
            target.tag = "span" if is_inline else "div"
            if prompt is not None and len(prompt.findall(".//p")) > 1:  # it may start with a passage
                target.append(prompt)
                prompt_markup = ""
            etree.SubElement(target, target.tag).text = format_placeholder(len(interactions))
            interactions.append(replace(interaction, prompt=builder.read_text(prompt_markup)))
    builder.add_item(get_markup(body), interactions)


def _read_values(declaration: Element) -> list[str]:
    """Return the correct values of the response `declaration`, including those that its mapping rewards."""
    values = [(value.text or "").strip() for value in declaration.iterfind("correctresponse/value")]
    scores = {
        entry.get("mapkey", ""): parse_score(entry.get("mappedvalue"))
        for entry in declaration.iter("mapentry")
    }
    if declaration.get("cardinality", "single") == "single":
        values += select_best_answers(scores)
    elif not values:
        values = [value for value, score in scores.items() if score > 0]
    return list(dict.fromkeys(filter(None, values)))


def _read_choices(parent: Element, builder: QuizBuilder, *names: str) -> dict[str, str]:
    return {
        choice.get("identifier", ""): builder.read_text(get_markup(choice)) for choice in parent.iter(*names)
    }


def _read_interaction(element: Element, declaration: Element, builder: QuizBuilder) -> Interaction:
    values = _read_values(declaration)
    match element.tag:
        case "choiceinteraction" | "inlinechoiceinteraction" | "orderinteraction":
            options = _read_choices(element, builder, "simplechoice", "inlinechoice")
            interaction_type = InteractionType.CHOICE
            if element.tag == "orderinteraction":
                interaction_type = InteractionType.ORDER
            elif declaration.get("cardinality") == "multiple":
                interaction_type = InteractionType.MULTIPLE_CHOICES
            answers = [options[value] for value in values if value in options]
            return Interaction(interaction_type, list(options.values()), answers)
        case "textentryinteraction":
            return Interaction(InteractionType.TEXT, answers=values)
        case "extendedtextinteraction":
            return Interaction(InteractionType.TEXT if values else InteractionType.ESSAY, answers=values)
        case "matchinteraction" if len(choice_sets := element.findall("simplematchset")) == 2:
            prompts, options = (
                _read_choices(part, builder, "simpleassociablechoice") for part in choice_sets
            )
            links = [link for value in values if len(link := value.split()) == 2]
            matches = dict(links)
            if len(matches) < len(links):
                return create_unsupported("matching, with several matches for one prompt")
            pairs = [
                (text, options.get(matches.get(identifier, ""), "")) for identifier, text in prompts.items()
            ]
            return Interaction(InteractionType.MATCH, list(options.values()), pairs=pairs)
    return create_unsupported(element.tag.removesuffix("interaction"))


def _read_gaps(
    element: Element, declaration: Element, builder: QuizBuilder
) -> list[tuple[Element, Interaction]]:
    """Return each gap of a gap match with its interaction, and reduce `element` to its text."""
    options = _read_choices(element, builder, "gaptext")
    links = [link for value in _read_values(declaration) if len(link := value.split()) == 2]
    etree.strip_elements(element, "gaptext", "prompt", with_tail=False)
    element.tag = "div"
    parts = []
    for gap in element.iter("gap"):
        answers = [
            options[source]
            for source, target in links
            if target == gap.get("identifier") and source in options
        ]
        parts.append((gap, Interaction(InteractionType.CHOICE, list(options.values()), answers)))
    return parts
