"""Measure word lookup: the part of speech, the coverage of hard words and the latency. Dump replies for rating."""

import json
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.data import create_argument_parser
from training.datasets.readers import Row, read_dataset
from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.help_requests import NO_EVIDENCE, answer_help_request
from tutor_cli.dialogue.templates import TemplateRenderer
from tutor_cli.domain.enums import Intent
from tutor_cli.domain.lesson import Lesson, Question
from tutor_cli.generation.backend import Backends, create_backends
from tutor_cli.lesson_io.importers.json_lesson import parse_json_lesson
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.nlu.lexical_backend import LexicalNluBackend
from tutor_cli.nlu.word_lookup import LookupSource, lookup_word
from tutor_cli.text.lemmatization import is_known_word
from tutor_cli.text.word_levels import get_word_level
from tutor_cli.text.word_occurrence import count_occurrences, split_surface_tokens

_MIN_HARD_WORD_LEVEL = 3  # B1
_MIN_HARD_WORD_CHARACTERS = 4
_COLD_LOOKUP_PROGRAM = """
import time
from tutor_cli.nlu.word_lookup import lookup_word
from tutor_cli.text.lemmatization import load_lemma_table
load_lemma_table()  # a session loads it before the first turn
start_time = time.process_time()
lookup_word("staff", "The hotel staff were kind.")
print((time.process_time() - start_time) * 1000)
"""


def measure_parts_of_speech(rows: Sequence[Row]) -> None:
    """Print how often the part of speech of a lookup is that of the row. No neural model affects it."""
    backend = LexicalNluBackend()
    results = [(lookup_word(row["word"], row["sentence"], backend), row["pos"]) for row in rows]
    matches = [lookup is not None and lookup.part_of_speech == expected for lookup, expected in results]
    word_matches = [
        is_match
        for is_match, (lookup, _) in zip(matches, results, strict=True)
        if lookup and lookup.source != LookupSource.PHRASE
    ]
    print(f"Part of speech: {statistics.mean(matches):.1%} of all {len(rows)} rows")
    print(
        f"  {statistics.mean(word_matches):.1%} of the {len(word_matches)} that are explained as a single word"
    )


def iter_hard_words(rows: Sequence[Row], seed: int) -> Iterator[tuple[Lesson, str, str]]:
    """Yield a lesson, a sentence and a word of level B1 or above, from each of `rows` in random order."""
    generator = random.Random(seed)
    for row in generator.sample(rows, len(rows)):
        lesson = parse_json_lesson({"title": row["title"], "paragraphs": row["paragraphs"]}, "passage")
        context = DialogueContext(lesson, seed, create_backends(None))
        text = " ".join(lesson.paragraphs)
        candidates = [
            (sentence.text, word)
            for sentence in context.passage.sentences
            for word in split_surface_tokens(sentence.text)
            if _is_hard_word(word) and count_occurrences(word, text) == 1
        ]
        if candidates:
            yield lesson, *generator.choice(candidates)


def _is_hard_word(word: str) -> bool:
    if len(word) < _MIN_HARD_WORD_CHARACTERS or not word.islower() or not is_known_word(word):
        return False
    return (get_word_level(word) or _MIN_HARD_WORD_LEVEL) >= _MIN_HARD_WORD_LEVEL


def collect_replies(rows: Sequence[Row], count: int, seed: int, backends: Backends) -> list[Row]:
    """Return the tutor's replies to `count` lookups of hard words in `rows`, and print their latency and sources."""
    replies = []
    latencies_ms = []
    sources = []
    for lesson, sentence, word in iter_hard_words(rows, seed):
        context = DialogueContext(lesson, seed, backends)
        _ = context.passage.vocabulary  # a session has indexed its passage before the first lookup
        start_time = time.perf_counter()
        response = answer_help_request(
            f"/word {word}",
            Intent.DEFINE_WORD,
            Question("Why?"),
            NO_EVIDENCE,
            context,
            TemplateRenderer(seed),
        )
        latencies_ms.append((time.perf_counter() - start_time) * 1000)
        replies.append({"word": word, "sentence": sentence, "reply": response.text})
        lookup = lookup_word(word, sentence, backends.nlu)
        sources.append(lookup.source.name.lower() if lookup else "none")
        if len(replies) == count:
            break
    print("Sources:", ", ".join(f"{source} {sources.count(source)}" for source in sorted(set(sources))))
    percentiles = statistics.quantiles(latencies_ms, n=20)
    print(f"Warm lookup: median {statistics.median(latencies_ms):.1f} ms, p95 {percentiles[-1]:.1f} ms")
    return replies


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--count", type=int, default=100, help="the number of lookups of hard words")
    parser.add_argument("--output", type=Path, help="write the lookups to this JSON Lines file")
    parser.add_argument("--half", type=int, choices=[0, 1], default=1, help="of the passages; 0 was tuned on")
    parser.add_argument("--no-models", action="store_true")
    arguments = parser.parse_args()
    measure_parts_of_speech(read_dataset(arguments.data_directory, "words/senses-dev"))
    cold_ms = float(subprocess.check_output([sys.executable, "-c", _COLD_LOOKUP_PROGRAM], text=True))
    print(f"First lookup, which loads the dictionary: {cold_ms:.0f} ms of CPU time")
    backends = create_backends(None if arguments.no_models else ModelRegistry("cpu"))
    rows = read_dataset(arguments.data_directory, "passages/clear-dev")[arguments.half :: 2]
    replies = collect_replies(rows, arguments.count, arguments.seed, backends)
    if arguments.output:
        arguments.output.parent.mkdir(parents=True, exist_ok=True)
        arguments.output.write_text("".join(f"{json.dumps(reply)}\n" for reply in replies), encoding="utf-8")


if __name__ == "__main__":
    main()
