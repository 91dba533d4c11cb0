"""Any lesson round-trips through Markdown, and its text is never parsed as markup."""

from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, reject, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.helpers import GOAT
from tutor_cli.domain.activity_script import Choice, Idea, RoleplayScript, Scene
from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.key_syntax import escape_answer
from tutor_cli.domain.lesson import Question, get_option_letter
from tutor_cli.domain.lesson_factory import build_lesson, build_question, build_simpler_sentences
from tutor_cli.errors import LessonParseError
from tutor_cli.lesson_io.loader import import_file
from tutor_cli.lesson_io.markdown_writer import format_markdown
from tutor_cli.text.sanitization import sanitize_line

FAULTS = Path(__file__).parent / "fixtures" / "faults"
SYNTAX_TOKENS = [
    *"!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~（）．：？→←✓✔✅☐☑•…–—¶ \t\nABCabiQTF12",
    *["ii", "1.", "A.", "B.", "b)", "(i)", "(c)", "**", "__", "___", ".....", "---", "->", "=>", "<-", "```"],
    *["<b>", "</b>", "&amp;", "&lt", "{=a}", "{T}", "[a](b)", '="', "or", "OR", "and", "key", "Key", "answers"],
    *["Answer:", "Ans.", "Hint:", "Questions", "Glossary", "Brainstorm", "Name:", "Title:", "Score:", "true"],
    *["Part B", "Read the text.", "Level: 2", "(2 marks)", "(correct)", "page 2", "Tick one.", "Year 5"],
    *["answers will vary", "also accept", "do not accept", "any two of:", "(line 2)", "Who", "The goat ate."],
]  # fmt: skip
TOKENS = st.sampled_from(SYNTAX_TOKENS) | st.text(
    st.characters(exclude_categories=()), min_size=1, max_size=3
)
RAW_TEXTS = st.builds(str.join, st.sampled_from(["", " "]), st.lists(TOKENS, min_size=1, max_size=6))
TEXTS = RAW_TEXTS.map(lambda text: text if sanitize_line(text) else f"{text}x")
WORDED_TEXTS = RAW_TEXTS.map(lambda text: text if any(map(str.isalnum, sanitize_line(text))) else f"{text} x")
TEXT_LISTS = st.lists(RAW_TEXTS, max_size=2)
LINES = TEXTS.map(sanitize_line)
OPTIONAL_LINES = st.just("") | LINES
LINE_TUPLES = st.lists(LINES, max_size=2).map(tuple)
EXAMPLES = st.tuples(TEXTS, st.sampled_from(["correct", "partial", "incorrect"]), st.just("") | RAW_TEXTS)
PROPERTY_SETTINGS = settings(
    max_examples=200, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)


@st.composite
def generate_questions(draw):
    options = draw(st.just([]) | st.lists(TEXTS, min_size=2, max_size=4))
    if options:
        answers = draw(st.lists(st.integers(0, len(options) - 1).map(get_option_letter), max_size=2))
    else:
        answers = draw(st.lists(RAW_TEXTS | LINES.map(escape_answer), max_size=2))
    return build_question(
        draw(WORDED_TEXTS),
        answers,
        options,
        evidence=draw(TEXT_LISTS),
        hints=draw(TEXT_LISTS),
        skill=draw(OPTIONAL_LINES),
        draft=draw(st.booleans()),
        wrong_options=draw(TEXT_LISTS),
        examples=draw(st.lists(EXAMPLES, max_size=3)),
        simpler_wording=draw(st.just("") | RAW_TEXTS),
    )


def generate_ideas(children):
    return st.builds(Idea, LINES, LINE_TUPLES, OPTIONAL_LINES, OPTIONAL_LINES, children)


@st.composite
def generate_roleplays(draw):
    names = draw(st.lists(LINES, min_size=1, max_size=2, unique_by=str.casefold))
    wordings = st.lists(LINES, min_size=1, max_size=2).map(tuple)
    choices = st.builds(Choice, wordings, st.integers(-9, 9), OPTIONAL_LINES, st.sampled_from(["", *names]))
    scenes = [
        Scene(name, draw(LINES), tuple(draw(st.lists(choices, min_size=1, max_size=2)))) for name in names
    ]
    return RoleplayScript(draw(LINES), draw(OPTIONAL_LINES), draw(OPTIONAL_LINES), tuple(scenes))


@st.composite
def generate_lessons(draw):
    lesson_settings = {
        "topic": draw(OPTIONAL_LINES),
        "level": draw(st.sampled_from(["", "1", "3"])),
        "hints": draw(st.sampled_from(["0", "3", "6"])),
    }
    try:
        lesson = build_lesson(
            draw(TEXTS),
            [draw(WORDED_TEXTS), *draw(TEXT_LISTS)],
            draw(st.lists(generate_questions(), max_size=3)),
            draw(st.lists(st.tuples(TEXTS, TEXTS), max_size=2)),
            lesson_settings,
        )
    except LessonParseError:
        reject()
    leaves = generate_ideas(st.just(()))
    branches = generate_ideas(st.lists(leaves, max_size=2).map(tuple))
    brainstorms = generate_ideas(st.lists(branches, min_size=1, max_size=2).map(tuple))
    return replace(
        lesson,
        brainstorm=draw(st.none() | brainstorms),
        roleplay=draw(st.none() | generate_roleplays()),
        simpler_sentences=build_simpler_sentences(draw(st.lists(st.tuples(TEXTS, TEXTS), max_size=2))),
    )


def read_markdown(markdown, name="lesson.md"):
    return import_file(Path(name), data=markdown.encode())[0].lesson


def get_markup_types(markdown):
    """Return the types of the CommonMark tokens that are not text, headings or lists."""
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)
    types = {token.type for block in blocks for token in [block, *(block.children or [])]}
    expected_prefixes = ("text", "inline", "softbreak", "paragraph", "heading", "list", "bullet", "ordered")
    return {name for name in types if not name.startswith(expected_prefixes)}


@PROPERTY_SETTINGS
@given(generate_lessons(), st.sampled_from(["lesson.md", "lesson.txt"]))
@pytest.mark.slow
def test_any_lesson_round_trips_without_markup(lesson, name):
    markdown = format_markdown(lesson)
    assert read_markdown(markdown, name) == lesson
    assert not get_markup_types(markdown)


@PROPERTY_SETTINGS
@given(WORDED_TEXTS, st.sampled_from(["Where is it?", "It was ___.", "Name two things."]))
def test_escaped_answer_is_parsed_as_a_single_answer(text, question_text):
    expected = build_question("Which?", ["A"], [text, "other"]).options[0]  # normalized, but never split
    key = parse_answer_key(build_question(question_text, [escape_answer(expected)], []))
    assert [answer.lower() for answer in key.accepted] == [key.display_text.lower()] == [expected.lower()]
    assert key.required_count == len(key.parts)
    assert not key.rejected


def test_fields_at_their_length_limits_round_trip():
    question = build_question(
        "Why " + "*" * 1996, ["A"], ["<" * 2000, *map(str, range(25))], hints=["[" * 2000]
    )
    lesson = build_lesson("<" * 300, ["One. " * 200], [question], settings={"topic": "*" * 300})
    lesson = replace(lesson, brainstorm=Idea("<" * 2000, under=(Idea("a"),)))
    assert read_markdown(format_markdown(lesson)) == lesson


def test_answer_that_is_only_a_line_reference_is_preserved():
    lesson = build_lesson("T", GOAT.paragraphs, [build_question("Where is it?", ["(line 2)"], [])])
    assert read_markdown(format_markdown(lesson)).questions[0].answers == ("(line 2)",)


@pytest.mark.parametrize("text", ["___", "---", "{___`___&lt", "word\\", "a - b: c"])
def test_rules_emphasis_and_separators_are_written_as_text(text):
    question = build_question("___", ["A"], [text, "other"])
    lesson = build_lesson("T", GOAT.paragraphs, [question], [(text, text)])
    markdown = format_markdown(lesson)
    assert read_markdown(markdown) == lesson
    assert not get_markup_types(markdown)


def test_html_and_links_are_written_as_text():
    lesson = import_file(FAULTS / "markup.json")[0].lesson
    markdown = format_markdown(lesson)
    assert lesson.questions[1].options == ("<b> tag", "<i> tag", "a & b")
    assert not get_markup_types(markdown)
    assert read_markdown(markdown) == lesson


def test_ordinary_lesson_is_written_without_escapes():
    assert "\\" not in format_markdown(GOAT)


def test_generated_answer_is_not_split_by_a_round_trip():
    lesson = replace(GOAT, questions=(Question("What was on the sign?", ("IN / OUT",), draft=True),))
    assert parse_answer_key(read_markdown(format_markdown(lesson)).questions[0]).accepted == ("IN / OUT",)


@pytest.mark.parametrize(
    ("lines", "expected_answers", "expected_options"),
    [
        ("Answer: C:\\\\temp", ("C:\\temp",), ()),
        ('Answer: "now" / "never"', ('"now"', '"never"'), ()),
        ("Answer: <b>salt</b> &amp; pepper", ("salt & pepper",), ()),
        ("A. <u>cat</u>\nB. 2 \\* 3\nAnswer: B", ("2 * 3",), ("cat", "2 * 3")),
    ],
)
def test_unescaped_markup_and_keys_of_release_0_1_keep_their_meaning(
    lines, expected_answers, expected_options
):
    lesson = read_markdown(f"# T\n\nThe <b>goat</b> &amp; I ate.\n\n## Questions\n1. Which?\n{lines}\n")
    assert lesson.paragraphs == ("The <b>goat</b> &amp; I ate.",)
    assert (lesson.questions[0].answers, lesson.questions[0].options) == (expected_answers, expected_options)
