"""Conversion of WordNet's database files to SQLite."""

import re
import sqlite3
from collections.abc import Iterator, Mapping
from itertools import takewhile

_PARTS_OF_SPEECH = ("noun", "verb", "adj", "adv")
_PART_OF_SPEECH_BY_SYNSET_TYPE = {"1": "noun", "2": "verb", "3": "adj", "4": "adv", "5": "adj"}

REQUIRED_FILES = tuple(f"{kind}.{part}" for kind in ("index", "data") for part in _PARTS_OF_SPEECH)
# In order of preference. Princeton's archive has only the first, and Debian's wordnet-base only the second.
COUNT_FILES = ("index.sense", "cntlist.rev")

_SCHEMA = """
CREATE TABLE notice (text TEXT);
CREATE TABLE meanings (id INTEGER PRIMARY KEY, meaning TEXT, example TEXT, synonyms TEXT);
CREATE TABLE senses (
    word TEXT, part TEXT, rank INTEGER, count INTEGER, meaning_id INTEGER, PRIMARY KEY (word, part, rank)
) WITHOUT ROWID;
"""


def build_database(connection: sqlite3.Connection, files: Mapping[str, bytes]) -> None:
    """Fill `connection` from `files`, which maps file names to contents. Malformed data raises `ValueError`."""
    connection.executescript(_SCHEMA)
    connection.execute("INSERT INTO notice VALUES (?)", (_parse_notice(files["data.noun"]),))
    try:
        counts = _parse_sense_counts(files)
        for part in _PARTS_OF_SPEECH:
            meanings = _parse_meanings(files[f"data.{part}"], part)
            connection.executemany("INSERT INTO meanings VALUES (?, ?, ?, ?)", meanings)
            senses = _parse_senses(files[f"index.{part}"], part, counts)
            connection.executemany("INSERT INTO senses VALUES (?, ?, ?, ?, ?)", senses)
    except (LookupError, OverflowError, sqlite3.IntegrityError) as error:
        raise ValueError(f"a record is malformed ({error!r})") from error


def _parse_notice(data: bytes) -> str:
    """Return the licence notice: the indented, numbered lines that start each data file."""
    header = takewhile(lambda line: line.startswith(b" "), data.splitlines())
    notice = "\n".join(re.sub(r"^ +\d+ ?", "", line.decode("latin-1")).rstrip() for line in header)
    if not notice.strip():
        raise ValueError("data.noun does not start with the licence notice")
    return f"{notice}\n"


def _iterate_records(data: bytes) -> Iterator[str]:
    return (line for line in data.decode("latin-1").splitlines() if line and not line.startswith(" "))


def _parse_sense_counts(files: Mapping[str, bytes]) -> dict[tuple[str, str, int], int]:
    """Return corpus frequencies by (word, part of speech, rank). Both formats end in rank and count."""
    data = next((files[name] for name in COUNT_FILES if name in files), b"")
    counts = {}
    for sense_key, *_, rank, count in map(str.split, _iterate_records(data)):
        word, _, lexical_sense = sense_key.partition("%")
        counts[word, _PART_OF_SPEECH_BY_SYNSET_TYPE[lexical_sense[0]], int(rank)] = int(count)
    return counts


def _compute_meaning_id(offset: str, part: str) -> int:
    return int(offset) * len(_PARTS_OF_SPEECH) + _PARTS_OF_SPEECH.index(part)


def _parse_meanings(data: bytes, part: str) -> Iterator[tuple[int, str, str, str]]:
    for line in _iterate_records(data):
        synset_record, _, gloss = line.partition(" | ")
        offset, _, _, word_count, *fields = synset_record.split()
        words = fields[: 2 * int(word_count, 16) : 2]  # the count is hexadecimal; words alternate with ids
        synonyms = ", ".join(word.partition("(")[0].replace("_", " ") for word in words)
        meaning, _, examples = gloss.partition('"')
        yield _compute_meaning_id(offset, part), meaning.strip(" ;:"), examples.partition('"')[0], synonyms


def _parse_senses(
    data: bytes, part: str, counts: Mapping[tuple[str, str, int], int]
) -> Iterator[tuple[str, str, int, int, int]]:
    for word, _, synset_count, *fields in map(str.split, _iterate_records(data)):
        for rank, offset in enumerate(fields[-int(synset_count) :], 1):
            count = counts.get((word, part, rank), 0)
            yield word.replace("_", " "), part, rank, count, _compute_meaning_id(offset, part)
