"""Generation of a whole worksheet: its header, passages, exercises and key."""

import random

from training.layouts.document import Document
from training.layouts.exercises import ExerciseWriter, add_key
from training.layouts.passages import (
    add_advice,
    add_boilerplate,
    add_directions,
    add_glossary,
    add_passage,
    sample_sentence,
    sample_title,
)
from training.layouts.sources import Source
from tutor_cli.lesson_io.layout.labeller import Label
from tutor_cli.lesson_io.layout.segments import Segment

_KEY_POSITIONS = {"none": 7, "inline": 4, "end": 6, "each": 2.5, "file": 2.5}


def generate_document(
    rng: random.Random, source_sets: list[list[Source]]
) -> tuple[list[Segment], list[Label]]:
    """Return the segments of a random worksheet, followed by those of its key file, and their labels."""
    document = Document(rng)
    key_position = rng.choices(list(_KEY_POSITIONS), list(_KEY_POSITIONS.values()))[0]
    writer = ExerciseWriter(document, has_inline_answers=key_position == "inline")
    if document.sample_flag(0.06):  # only questions, whose passage is a short text or in another file
        source = rng.choice(rng.choice(source_sets))
        if document.sample_flag(0.5):
            document.add_line(sample_sentence(document, source), Label.PASSAGE)
        writer.add_section(source, source, is_first=True)
        return document.render_segments()
    has_drills = document.sample_flag(0.25)
    if document.sample_flag(0.05):
        for text in document.sample_phrase("cover_note").split("~"):
            document.add_line(text, Label.INSTRUCTION)
    if document.sample_flag(0.6):
        add_boilerplate(document, "header", rng.choice([1, 2, 6]))
    if document.sample_flag(0.15):
        add_directions(document)
    for _ in range(rng.choices([1, 2, 3], [5, 2.5, 1.5])[0]):
        source, other = (rng.choice(rng.choice(source_sets)) for _ in range(2))
        for _ in range(rng.randint(0, 2) * has_drills):
            writer.add_drill(other)
        _add_lesson(document, writer, source, other)
        if key_position == "each" and writer.sections:
            add_key(document, writer.sections, source)
            writer.sections = []
    for _ in range(rng.randint(0, 2) * has_drills):
        writer.add_drill(other)
    if document.sample_flag(0.2):
        add_advice(document, source)
    if document.sample_flag(0.2):
        add_boilerplate(document, "footer", 3)
    key_document = Document(rng) if key_position == "file" else document
    if key_position in ("end", "file") and writer.sections:
        if key_position == "file" and document.sample_flag(0.5):
            add_boilerplate(key_document, "header", 2)
        add_key(key_document, writer.sections, source)
        if document.sample_flag(0.25):
            add_advice(key_document, source)
        if document.sample_flag(0.15):
            add_boilerplate(key_document, "footer", 2)
    segments, labels = document.render_segments()
    if key_position == "file":
        key_segments, key_labels = key_document.render_segments(is_key_file=True)
        return segments + key_segments, labels + key_labels
    return segments, labels


def _add_lesson(document: Document, writer: ExerciseWriter, source: Source, other: Source) -> None:
    _add_introduction(document, source, other)
    if document.sample_flag(0.97):
        add_passage(document, source)
    if document.sample_flag(0.12):
        add_boilerplate(document, "credit", 1)
    if document.sample_flag(0.12):
        add_glossary(document, source, other)
    for index in range(document.rng.choices([0, 1, 2, 3, 4], [0.5, 12, 4, 2, 1])[0]):
        writer.add_section(source, other, is_first=not index)
    if document.sample_flag(0.1):
        add_glossary(document, source, other)
    if document.sample_flag(0.08):
        document.add_line(document.sample_phrase("advice"), Label.INSTRUCTION)


def _add_introduction(document: Document, source: Source, other: Source) -> None:
    """Add the title, instructions and other material above a passage, in a random order."""
    rates = {
        "title": 0.8,
        "instruction": 0.45,
        "heading": 0.25,
        "advice": 0.18,
        "form": 0.1,
        "glossary": 0.04,
        "directions": 0.08,
    }
    positions = {
        "title": 0.5,
        "instruction": 0.5,
        "heading": 0.6,
        "advice": 0.4,
        "form": 0.3,
        "glossary": 0.4,
        "directions": 0.7,
    }
    parts = [part for part, rate in rates.items() if document.sample_flag(rate)]
    for part in sorted(parts, key=lambda part: positions[part] + document.rng.random()):
        if part == "title":
            title = document.sample_phrase("title_format").replace("@", sample_title(document, source))
            document.add_heading(title, Label.TITLE, document.rng.choice([1, 1, 2, 3]))
            for name, label, rate in (
                ("byline", Label.BOILERPLATE, 0.18),
                ("subtitle", Label.INSTRUCTION, 0.12),
            ):
                if document.sample_flag(rate):
                    document.add_line(
                        document.sample_phrase(name), label, starts_block=document.sample_flag(0.5)
                    )
        elif part == "instruction":
            marker = document.rng.choice([""] * 9 + ["1. ", "2. ", "A. ", "I. ", "51. ", "Q1. "])
            document.add_line(
                marker + document.sample_phrase("reading_instruction"),
                Label.INSTRUCTION,
                is_bold=document.has_bold and document.sample_flag(0.4),
            )
        elif part == "heading":
            document.add_heading(document.sample_phrase("passage_heading"))
        elif part == "advice":
            add_advice(document, source)
        elif part == "directions":
            add_directions(document)
        elif part == "form":
            add_boilerplate(document, "header", 2)
        else:
            add_glossary(document, source, other)
