"""Generation of passages in several forms, and of the material around them."""

import re

from training.layouts.document import Document, format_marker
from training.layouts.sources import Source
from tutor_cli.lesson_io.layout.labeller import Label


def split_sentences(source: Source) -> list[str]:
    return re.split(r"(?<=[.!?])\s+(?=[A-Z\"“])", " ".join(" ".join(source.paragraphs).split()))


def sample_words(document: Document, source: Source, count: int) -> str:
    """Return `count` consecutive words of `source`, without punctuation."""
    words = re.findall(r"[A-Za-z']+", document.rng.choice(source.paragraphs)) or ["river"]
    start = document.rng.randrange(max(1, len(words) - count))
    return " ".join(words[start : start + count])


def sample_term(document: Document, source: Source) -> str:
    return document.rng.choice(re.findall(r"[a-z]{5,}", " ".join(source.paragraphs)) or ["river"])


def sample_sentence(document: Document, source: Source, max_words: int = 18) -> str:
    words = document.rng.choice(split_sentences(source)).split()[: document.rng.randint(5, max_words)]
    text = " ".join(words).replace('"', "").strip(".,;:!?“”' ") or "It rained"
    return f"{text[0].upper()}{text[1:]}."


def sample_title(document: Document, source: Source) -> str:
    if source.title and document.sample_flag(0.7):
        return source.title
    title = sample_words(document, source, document.rng.randint(1, 6))
    return (title.title() if document.sample_flag(0.75) else title.capitalize()) + "?" * document.sample_flag(
        0.04
    )


def add_boilerplate(document: Document, name: str, max_count: int) -> None:
    for _ in range(document.rng.randint(1, max_count)):
        text = document.sample_phrase(name)
        if name == "header" and document.sample_flag(0.35):
            document.add_heading(text, Label.BOILERPLATE, document.rng.randint(1, 2))
        else:
            is_upper_case = name == "header" and document.is_upper_case
            document.add_line(
                text.upper() if is_upper_case else text,
                Label.BOILERPLATE,
                starts_block=document.sample_flag(0.6),
            )


def add_advice(document: Document, source: Source) -> None:
    """Add a section of objectives, rules, tips or follow-up work."""
    if document.sample_flag(0.7):
        document.add_heading(document.sample_phrase("advice_heading"))
    if document.sample_flag(0.5):
        lead = document.sample_phrase("advice_lead")
        if document.sample_flag(0.35):
            goals = (
                f"{document.sample_phrase('task_verb')} {sample_words(document, source, 9)}" for _ in range(3)
            )
            document.add_line(
                document.rng.choice([" ", " * ", " • "]).join([lead, *goals]), Label.INSTRUCTION
            )
            return
        document.add_line(lead, Label.INSTRUCTION)
    style = document.rng.choice(["- ", "- ", "{n}. ", "", ""])
    for ordinal in range(1, document.rng.randint(2, 6)):
        text = document.sample_phrase("advice")
        if document.sample_flag(0.25):
            text = f"{document.sample_phrase('task_verb')} {sample_words(document, source, 6)}"
        elif not style and document.sample_flag(0.5):
            text = " ".join(
                f"{document.sample_phrase('advice').rstrip('.')}." for _ in range(document.rng.randint(2, 4))
            )
        document.add_line(format_marker(style, ordinal) + text, Label.INSTRUCTION, starts_block=not style)


def add_directions(document: Document) -> None:
    """Add a paragraph of general directions."""
    if document.sample_flag(0.6):
        document.add_heading(document.sample_phrase("directions_heading"))
    sentences = [document.sample_phrase("direction") for _ in range(document.rng.randint(1, 4))]
    document.add_line(" ".join(sentences), Label.INSTRUCTION)


def add_glossary(document: Document, source: Source, other: Source) -> None:
    document.add_heading(document.sample_phrase("glossary_heading"), level=3)
    separator = document.rng.choice([": ", " - ", " – ", " = ", "\t", "\t", " (n.) ", "\n: "])
    style = document.rng.choice(["", "", "- ", "- ", "{n}. "])
    is_row = separator == "\t"
    if is_row and document.sample_flag(0.7):
        document.add_line(document.sample_phrase("glossary_columns"), Label.BOILERPLATE, is_row=True)
    is_translated = document.sample_flag(0.2)
    has_examples = is_row and document.sample_flag(0.4)
    for ordinal in range(1, document.rng.randint(3, 9)):
        meaning = sample_words(document, other, document.rng.randint(1, 14)).lower()
        term = (
            sample_words(document, source, 2) if document.sample_flag(0.2) else sample_term(document, source)
        )
        if is_translated:
            meaning = document.sample_phrase("foreign")
        if has_examples:
            meaning = f"noun\t{meaning}\t{sample_sentence(document, other, 8)}"
        entry = (
            format_marker(style, ordinal)
            + (term.title() if document.sample_flag(0.3) else term)
            + separator
            + meaning
        )
        for text in entry.split("\n"):
            document.add_line(text, Label.GLOSSARY, starts_block=ordinal == 1, is_row=is_row)


def add_passage(document: Document, source: Source) -> None:
    form = document.rng.choices(["prose", "verse", "dialogue", "notice", "letter"], [14, 3, 3, 1.5, 1])[0]
    if form == "verse":
        _add_verse(document, source)
    elif form == "dialogue":
        speakers = [
            document.rng.choice([document.sample_phrase("speaker"), sample_term(document, source).title()])
            for _ in range(2)
        ]
        separator = document.rng.choice([": ", ": ", ": ", ":\t", "\t:\t", ". "])
        if document.sample_flag(0.1):
            speakers = ["A", "B"]
        for index, sentence in enumerate(split_sentences(source)[: document.rng.randint(6, 16)]):
            text = document.rng.choice(source.questions).text if document.sample_flag(0.25) else sentence
            document.add_line(
                f"{speakers[index % 2]}{separator}{text}", Label.PASSAGE, starts_block=not index
            )
    elif form == "notice":
        separator = document.rng.choice([" ", "\t"])
        for _ in range(document.rng.randint(5, 11)):
            field = f"{document.sample_phrase('notice_field')}:{separator}"
            prefix = document.rng.choice(["", "", "- ", field, field, field])
            text = sample_words(document, source, document.rng.randint(2, 9)).capitalize()
            document.add_line(
                prefix + text + document.rng.choice(["", "", "!", "."]), Label.PASSAGE, starts_block=False
            )
    else:
        if form == "letter":
            document.add_line(document.sample_phrase("greeting"), Label.PASSAGE)
        _add_prose(document, source)
        if form == "letter":
            document.add_line(document.sample_phrase("closing"), Label.PASSAGE)
            document.add_line(sample_term(document, source).title(), Label.PASSAGE, starts_block=False)


def _add_verse(document: Document, source: Source) -> None:
    words = " ".join(source.paragraphs).split()
    stanza_size = document.rng.choice([4, 4, 6, 30])
    is_capitalized = document.sample_flag(0.7)
    for index in range(document.rng.randint(8, 24)):
        count = document.rng.randint(3, 9)
        text = " ".join(words[:count])
        words = words[count:]
        if text[-1:].isalpha():
            text += document.rng.choice(["", "", "", ",", ",", ".", ";", "?", "!"])
        text = text[:1].upper() + text[1:] if is_capitalized else text
        document.add_line(text, Label.PASSAGE, starts_block=not index % stanza_size)


def _add_prose(document: Document, source: Source) -> None:
    rng = document.rng
    sentences = split_sentences(source)[: rng.choice([3, 8, 15, 25, 40, 40])]
    style = rng.choices(["", "{n}. ", "({n}) ", "[{n}] ", "{A}. ", "{n}\t", "{A}\t"], [30, 2, 1, 1, 1, 1, 1])[
        0
    ]
    has_subheadings = document.sample_flag(0.2)
    if has_subheadings and document.sample_flag(0.4):  # a section of a textbook
        sentences = split_sentences(source)[:40] * 3
    is_advice = document.sample_flag(0.06)
    has_gaps = document.sample_flag(0.06)
    max_sentences = rng.choice([2, 4, 6, 9])
    ordinal = 0
    while sentences:
        ordinal += 1
        count = rng.randint(2 if style else 1, max_sentences)
        text = " ".join(sentences[:count])
        sentences = sentences[count:]
        if has_gaps:
            text = re.sub(r" [a-z]+ ", f" ({ordinal}) ________ ", text, count=2)
        if has_subheadings and ordinal > 1 and document.sample_flag(0.4):
            subheading = (
                document.sample_phrase("subheading")
                if document.sample_flag(0.25)
                else sample_words(document, source, rng.randint(1, 5)).title()
            )
            document.add_heading(subheading, Label.PASSAGE, 3)
        if ordinal > 1 and document.sample_flag(0.5 if is_advice else 0.01):
            text = (
                " ".join(f"{document.sample_phrase('passage_advice')}" for _ in range(rng.randint(1, 2)))
                + f" {text}"
            )
        if document.sample_flag(0.04):
            text += f" {rng.choice(source.questions).text}"
        document.add_line(format_marker(style, ordinal) + text, Label.PASSAGE)
        if sentences and document.sample_flag(0.06):
            document.add_line(f'"{rng.choice(source.questions).text}"', Label.PASSAGE)
        if sentences and document.sample_flag(0.03):
            add_boilerplate(document, "footer", 1)
        if sentences and document.sample_flag(0.03):
            list_style = rng.choice(["- ", "{n}. "])
            for item_ordinal in range(1, rng.randint(3, 5)):
                document.add_line(
                    format_marker(list_style, item_ordinal) + sample_sentence(document, source),
                    Label.PASSAGE,
                    starts_block=False,
                )
