"""Import of QTI 1.2, which Canvas, Blackboard and Common Cartridge use."""

import html
from collections import defaultdict
from dataclasses import replace

from tutor_cli.domain.lesson_factory import MAX_QUESTIONS, check_limit
from tutor_cli.lesson_io.importers.quiz_builder import QuizBuilder, format_placeholder
from tutor_cli.lesson_io.importers.quiz_interactions import (
    NUMBER_RANGE,
    Interaction,
    InteractionType,
    create_unsupported,
    parse_score,
    select_best_answers,
)
from tutor_cli.lesson_io.importers.xml_tree import Element

_RESPONSE_NAMES = ("responselid", "responsestr", "responsenum", "responsexy", "responsegrp")
_TEXT_NAMES = ("mattext", "matemtext", "matformattedtext")
_CARDINALITY_TYPES = {"multiple": InteractionType.MULTIPLE_CHOICES, "ordered": InteractionType.ORDER}
_RANGE = ""  # in place of the value of a condition that is an inequality

type _Scores = dict[str, float]  # by response value


def read_qti1(parent: Element, builder: QuizBuilder) -> None:
    """Add the items below `parent` to `builder`. The names in its tree are normalized by `qti.parse_qti`."""
    for child in parent:
        if child.tag == "item":
            _add_item(child, builder)
        elif child.tag in ("presentationmaterial", "rubric"):
            if child.get("view", "all").lower() in ("all", "candidate"):
                builder.add_item(_get_markup(child))
        else:
            if child.tag == "assessment":
                builder.title = child.get("title") or builder.title
            read_qti1(child, builder)


def _get_markup(element: Element, *excluded_names: str) -> str:
    """Return as HTML the text below `element`, except that inside an element with one of `excluded_names`."""
    if element.tag in _TEXT_NAMES:
        text = "".join(element.itertext())
        is_html = "html" in element.get("texttype", "") or element.tag == "matformattedtext"
        return text if is_html else html.escape(text).replace("\n", "<br>")
    children = (child for child in element if child.tag not in (*excluded_names, "altmaterial"))
    markup = " ".join(filter(None, (_get_markup(child, *excluded_names) for child in children)))
    return f"<div>{markup}</div>" if element.tag == "material" and markup else markup


def _add_item(item: Element, builder: QuizBuilder) -> None:
    if (presentation := item.find("presentation")) is None:
        return
    markup = _get_markup(presentation, *_RESPONSE_NAMES)
    responses = list(presentation.iter(*_RESPONSE_NAMES))
    check_limit(len(responses), MAX_QUESTIONS, "questions")
    metadata = " ".join(entry.text or "" for entry in item.iter("fieldentry", "bbmdquestiontype")).lower()
    if "calculated" in metadata:
        builder.add_item(markup, [create_unsupported("calculated")])
        return
    scores = _read_scores(item)
    interactions = []
    for response in responses:
        response_scores = scores.get(response.get("ident", "")) or (scores[""] if len(responses) == 1 else {})
        interactions.append(_read_response(response, response_scores, metadata, builder))
    for index, interaction in enumerate(interactions):
        # Canvas writes a gap as the name of its response in brackets.
        if interaction.prompt and (gap := f"[{html.escape(interaction.prompt)}]") in markup:
            markup = markup.replace(gap, format_placeholder(index), 1)
    if "matching" in metadata and interactions:
        pairs = [(part.prompt, part.answers[0] if part.answers else "") for part in interactions]
        interactions = [Interaction(InteractionType.MATCH, sorted(interactions[0].options), pairs=pairs)]
    builder.add_item(markup, interactions)


def _read_scores(item: Element) -> dict[str, _Scores]:
    """Return the score of each value that the conditions of `item` reward, by response identifier."""
    scores: dict[str, _Scores] = defaultdict(dict)
    for condition in item.iter("respcondition"):
        score = 0.0
        for assignment in condition.iterfind("setvar"):
            value = 100 if (assignment.text or "").strip() == "SCORE.max" else parse_score(assignment.text)
            score += -value if assignment.get("action", "").lower() == "subtract" else value
        if score <= 0:
            continue
        for test in condition.iter("varequal", "vargte", "vargt"):
            if next(test.iterancestors("not"), None) is None:
                answer = (test.text or "").strip()
                if test.tag != "varequal" and parse_score(answer) != parse_score(
                    condition.findtext(".//varlte")
                ):
                    answer = _RANGE
                elif not answer:
                    continue
                scores[test.get("respident", "")].setdefault(answer, score)
    return scores


def _read_response(response: Element, scores: _Scores, metadata: str, builder: QuizBuilder) -> Interaction:
    prompt = builder.read_text(_get_markup(response, "responselabel"))
    answers = select_best_answers(scores)
    if response.tag in ("responsestr", "responsenum"):
        if _RANGE in answers:
            return replace(NUMBER_RANGE, prompt=prompt)
        is_essay = not answers and "short" not in metadata
        return Interaction(
            InteractionType.ESSAY if is_essay else InteractionType.TEXT, (), answers, prompt=prompt
        )
    if response.tag != "responselid" or response.find("renderchoice") is None:
        return replace(create_unsupported("graphic"), prompt=prompt)
    options = {
        label.get("ident", ""): builder.read_text(_get_markup(label))
        for label in response.iter("responselabel")
    }
    if "fill_in_multiple_blanks" in metadata:  # its labels are the accepted answers
        return Interaction(InteractionType.TEXT, (), list(options.values()), prompt=prompt)
    interaction_type = _CARDINALITY_TYPES.get(
        response.get("rcardinality", "").lower(), InteractionType.CHOICE
    )
    identifiers = answers if interaction_type is InteractionType.CHOICE else list(scores)
    answers = [options[identifier] for identifier in identifiers if identifier in options]
    return Interaction(interaction_type, list(options.values()), answers, prompt=prompt)
