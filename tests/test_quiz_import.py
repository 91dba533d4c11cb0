"""Moodle XML, QTI and GIFT give their questions and keys unchanged."""

import html
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.documents import build_zip
from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.errors import TutorError
from tutor_cli.lesson_io.loader import CompanionFiles, import_file

PASSAGE = "Nadia left the gate open on Tuesday. Her goat wandered into the bakery and ate three buns."
SECOND_PASSAGE = " ".join(["Otters live beside clean rivers and hunt for eels at dusk."] * 4)
CHOICES = '<simpleChoice identifier="B">Tom</simpleChoice><simpleChoice identifier="A">Nadia</simpleChoice>'
CHOICE = f'<choiceInteraction responseIdentifier="R"><prompt>Who?</prompt>{CHOICES}</choiceInteraction>'


def import_content(content, name="quiz.xml", companions=None):
    return import_file(Path(name), companions, content.encode() if isinstance(content, str) else content)


def list_questions(result):
    return [(question.text, question.options, question.answers) for question in result.lesson.questions]


def build_moodle_question(question_type, text, body=""):
    text_element = f'<questiontext format="html"><text>{html.escape(text)}</text></questiontext>'
    return f'<question type="{question_type}">{text_element}{body}</question>'


def build_answers(fractions):
    return "".join(
        f'<answer fraction="{fraction}"><text>{html.escape(text)}</text><feedback><text>No</text></feedback></answer>'
        for text, fraction in fractions.items()
    )


def import_moodle(*questions, companions=None):
    description = build_moodle_question("description", f"<h3>The goat</h3><p>{PASSAGE}</p>")
    return import_content(
        f"<?xml version='1.0'?><!-- <a> --><quiz>{description}{''.join(questions)}</quiz>",
        companions=companions,
    )


def build_item(body, values=("A",), cardinality="single"):
    response = "".join(f"<value>{value}</value>" for value in values)
    return (
        '<assessmentItem xmlns="http://www.imsglobal.org/xsd/imsqti_v2p1">'
        f'<responseDeclaration identifier="R" cardinality="{cardinality}"><correctResponse>{response}'
        f"</correctResponse></responseDeclaration><itemBody>{body}</itemBody></assessmentItem>"
    )


def build_material(text):
    return f'<material><mattext texttype="text/html">{html.escape(text)}</mattext></material>'


def build_qti1_item(text, response, condition):
    return (
        f"<item><presentation>{build_material(text)}{response}</presentation><resprocessing>"
        '<respcondition><conditionvar><varequal respident="R">0</varequal></conditionvar><displayfeedback/>'
        f"</respcondition><respcondition><conditionvar>{condition}</conditionvar><setvar>100</setvar></respcondition>"
        "</resprocessing></item>"
    )


def build_qti1_choices(cardinality):
    labels = "".join(
        f'<response_label ident="{index}">{build_material(text)}</response_label>'
        for index, text in enumerate(["cakes", "buns", "hay"])
    )
    choices = f"<render_choice>{labels}</render_choice>"
    return f'<response_lid ident="R" rcardinality="{cardinality}">{choices}</response_lid>'


@pytest.mark.parametrize(
    ("question_type", "text", "body", "expected"),
    [
        (
            "multichoice",
            "Which?",
            build_answers({"B": 100, "<b>A</b>": 50}),
            [("Which?", ("B", "A"), ("B",))],
        ),
        ("truefalse", "It ate.", build_answers({"true": 0, "false": 100}), [("It ate.", (), ("false",))]),
        ("shortanswer", "What?", build_answers({"bun*": 100, "food": 50}), [("What?", (), ("bun",))]),
        ("numerical", "How many?", build_answers({"3": 100}), [("How many?", (), ("3",))]),
        ("essay", "Why?", "", [("Why?", (), ())]),
        (
            "cloze",
            "<p>It ate {1:SA:=buns#Yes~cakes}. The girl is {1:MC:Tom~=Nadia}.</p>",
            "",
            [("It ate ___.", (), ("buns",)), ("The girl is ___.", ("Tom", "Nadia"), ("Nadia",))],
        ),
        (
            "gapselect",
            "It ate [[1]].",
            "<selectoption><text>hay</text></selectoption><selectoption><text>buns</text></selectoption>",
            [("It ate ___.", ("buns", "hay"), ("hay",))],
        ),
        (
            "matching",
            "Match.",
            "<subquestion><text>Who?</text><answer><text>Tom</text></answer></subquestion>"
            "<subquestion><text/><answer><text>Ben</text></answer></subquestion>",
            [("Who?", ("Ben", "Tom"), ("Tom",))],
        ),
    ],
)
def test_moodle_question_type_is_imported(question_type, text, body, expected):
    (result,) = import_moodle(build_moodle_question(question_type, text, body))
    assert (result.lesson.title, result.lesson.passage) == ("The goat", PASSAGE)
    assert list_questions(result) == expected


def test_moodle_multiple_answers_and_ordering_keep_their_mode():
    (result,) = import_moodle(
        build_moodle_question(
            "multichoice", "Which?", "<single>false</single>" + build_answers({"x": 50, "y": -50, "z": 50})
        ),
        build_moodle_question("ordering", "Order these.", build_answers({"gate": 1, "bakery": 2, "buns": 3})),
    )
    assert [(question.answer_mode, question.answers) for question in result.lesson.questions] == [
        ("all", ("x", "z")),
        ("order", ("gate", "bakery", "buns")),
    ]


def test_unsupported_question_is_noted_and_keeps_its_number_in_a_key(tmp_path):
    key_path = tmp_path / "key.txt"
    key_path.write_text("2. Nadia\n")
    essays = [build_moodle_question("essay", text) for text in ("Who?", "Why?")]
    (result,) = import_moodle(
        build_moodle_question("ddmarker", "Drag."), *essays, companions=CompanionFiles(key=key_path)
    )
    assert list_questions(result) == [("Who?", (), ("Nadia",)), ("Why?", (), ())]
    assert "unsupported type “ddmarker”" in result.notes[0]


def test_passage_is_separated_from_a_question_in_the_same_paragraph():
    (result,) = import_content(f"<quiz>{build_moodle_question('essay', f'{PASSAGE}<br><br>Why?')}</quiz>")
    assert (result.lesson.passage, list_questions(result)) == (PASSAGE, [("Why?", (), ())])


def test_each_passage_starts_a_lesson():
    results = import_moodle(
        build_moodle_question("essay", "Who?"),
        build_moodle_question("description", "Well done so far!"),
        build_moodle_question("description", SECOND_PASSAGE),
        build_moodle_question("essay", "Where?"),
    )
    assert [(result.lesson.passage, list_questions(result)[0][0]) for result in results] == [
        (PASSAGE, "Who?"),
        (SECOND_PASSAGE, "Where?"),
    ]
    assert results[0].left_out == ("Well done so far!",)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["salt", "or", "and", "/", "(hay)", "<b>", "&"]), max_size=4))
def test_moodle_short_answer_is_literal(words):
    answer = " ".join(["buns", *words])
    (result,) = import_moodle(build_moodle_question("shortanswer", "What?", build_answers({answer: 100})))
    assert parse_answer_key(result.lesson.questions[0]).accepted == (answer,)


@pytest.mark.parametrize(
    ("body", "values", "cardinality", "expected"),
    [
        (CHOICE, ["A"], "single", [("Who?", ("Tom", "Nadia"), ("Nadia",))]),
        (CHOICE, [], "single", [("Who?", ("Tom", "Nadia"), ())]),
        (
            f'<p>Who?</p><choiceInteraction responseIdentifier="R">{CHOICES}</choiceInteraction>',
            ["A", "B"],
            "multiple",
            [("Who?", ("Tom", "Nadia"), ("Nadia", "Tom"))],
        ),
        (
            CHOICE.replace("choiceInt", "orderInt"),
            ["A", "B"],
            "ordered",
            [("Who?", ("Tom", "Nadia"), ("Nadia", "Tom"))],
        ),
        (
            '<p>It ate <textEntryInteraction responseIdentifier="R"/> today.</p>',
            ["buns"],
            "single",
            [("It ate ___ today.", (), ("buns",))],
        ),
        (
            '<gapMatchInteraction responseIdentifier="R"><gapText identifier="A">hay</gapText>'
            '<gapText identifier="B">buns</gapText><p>It ate <gap identifier="G"/>.</p></gapMatchInteraction>',
            ["B G"],
            "multiple",
            [("It ate ___.", ("hay", "buns"), ("buns",))],
        ),
        (
            '<matchInteraction responseIdentifier="R"><simpleMatchSet><simpleAssociableChoice identifier="Q">Who?'
            f"</simpleAssociableChoice></simpleMatchSet><simpleMatchSet>{CHOICES.replace('simple', 'simpleAssociable')}"
            "</simpleMatchSet></matchInteraction>",
            ["Q A"],
            "multiple",
            [("Who?", ("Tom", "Nadia"), ("Nadia",))],
        ),
    ],
)
def test_qti2_interaction_is_imported(body, values, cardinality, expected):
    hidden = '<rubricBlock view="scorer"><p>It is Nadia.</p></rubricBlock><feedbackBlock>Yes.</feedbackBlock>'
    (result,) = import_content(
        build_item(f"<p>Read the passage.</p><p>{PASSAGE}</p>{hidden}{body}", values, cardinality)
    )
    assert (result.lesson.passage, list_questions(result)) == (PASSAGE, expected)


def test_qti2_package_follows_its_test_and_shares_a_passage():
    passage = '<object data="../goat.html" type="text/html"/>'
    package = {
        "imsmanifest.xml": '<manifest><resource type="imsqti_item_xmlv2p1" href="items/a.xml"/>'
        '<resource type="imsqti_test_xmlv2p1" href="test.xml"/></manifest>',
        "test.xml": '<assessmentTest title="Goats"><assessmentItemRef href="items/b.xml"/>'
        '<assessmentItemRef href="items/a.xml"/><assessmentItemRef href="items/c.xml"/></assessmentTest>',
        "items/a.xml": build_item(passage + CHOICE),
        "items/b.xml": build_item(passage + CHOICE.replace("Who?", "Who paid?")),
        "goat.html": f"<p>{PASSAGE}</p>",
    }
    (result,) = import_content(build_zip(package), "quiz.zip")
    assert (result.lesson.title, result.lesson.passage) == ("Goats", PASSAGE)
    assert [question.text for question in result.lesson.questions] == ["Who paid?", "Who?"]
    assert "items/c.xml” is missing" in result.notes[0]


def test_qti2_test_reads_only_the_items_inside_its_directory(tmp_path):
    directory = tmp_path / "quiz"
    directory.mkdir()
    for path in (directory / "a.xml", tmp_path / "b.xml"):
        path.write_text(build_item(f"<p>{PASSAGE}</p>{CHOICE}"))
    references = '<assessmentItemRef href="a.xml"/><assessmentItemRef href="../b.xml"/>'
    (directory / "test.xml").write_text(f"<assessmentTest>{references}</assessmentTest>")
    (result,) = import_file(directory / "test.xml")
    assert len(result.lesson.questions) == len(result.notes) == 1


def test_qti1_package_is_imported_with_the_description_as_its_passage():
    equals = '<varequal respident="R">{}</varequal>'.format
    items = [
        build_qti1_item("<p>What?</p>", build_qti1_choices("Single"), equals(1)),
        build_qti1_item(
            "Which?",
            build_qti1_choices("Multiple"),
            f"<and><not>{equals(0)}</not>{equals(1)}{equals(2)}</and>",
        ),
        build_qti1_item("Who?", '<response_str ident="R"/>', equals("Nadia") + equals("the girl")),
        build_qti1_item(
            "When?", '<response_num ident="R"/>', '<vargte respident="R">1</vargte><varlte>5</varlte>'
        ),
    ]
    package = {
        "imsmanifest.xml": '<manifest><resource type="imsqti_xmlv1p2"><file href="q/q.xml"/></resource></manifest>',
        "q/q.xml": f'<questestinterop><assessment title="Goats">{"".join(items)}</assessment></questestinterop>',
        "q/assessment_meta.xml": f"<quiz><description>{PASSAGE}</description></quiz>",
    }
    (result,) = import_content(build_zip(package), "quiz.zip")
    assert (result.lesson.title, result.lesson.passage) == ("Goats", PASSAGE)
    assert list_questions(result) == [
        ("What?", ("cakes", "buns", "hay"), ("buns",)),
        ("Which?", ("cakes", "buns", "hay"), ("buns", "hay")),
        ("Who?", (), ("Nadia", "the girl")),
    ]
    assert "range of numbers" in result.notes[0]


def test_gift_matching_and_multiple_answers_are_imported():
    gift = f"{PASSAGE}\n\nMatch.{{=Who? -> Nadia =What? -> buns}}\n\nWhich?{{~%50%gate ~%-100%hay ~%50%goat}}"
    (result,) = import_content(gift, "quiz.gift")
    assert [question.answers for question in result.lesson.questions] == [
        ("Nadia",),
        ("buns",),
        ("gate", "goat"),
    ]
    assert result.lesson.questions[2].answer_mode == "all"


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ("<library/>", "not Moodle XML or QTI"),
        ("<quiz><question>", "damaged"),
        ('<!DOCTYPE quiz [<!ENTITY a "text">]><quiz>&a;</quiz>', "XML entities"),
        ('<assessmentTest><assessmentItemRef href="a.xml"/></assessmentTest>', "import the .zip"),
        (f"<quiz>{build_moodle_question('essay', 'Why?')}</quiz>", "--passage"),
        (f"<quiz>{build_moodle_question('essay', 'Why?') * 1001}</quiz>", "limit of 1,000 questions"),
    ],
    ids=lambda value: value[:20],
)
def test_unusable_xml_is_refused_with_its_cause(content, expected_message):
    with pytest.raises(TutorError, match=expected_message):
        import_content(content)
