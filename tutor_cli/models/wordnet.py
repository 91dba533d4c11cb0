"""Queries on the optional WordNet SQLite database in the models directory."""

import logging
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tutor_cli.paths import get_models_directory

logger = logging.getLogger(__name__)

NOTICE_FILE_NAME = "wordnet-LICENSE.txt"


@dataclass(frozen=True)
class Sense:
    """One WordNet sense of a word."""

    word: str
    part: str  # the part of speech: noun, verb, adj or adv
    rank: int  # 1 is the most frequent sense
    count: int  # occurrences in WordNet's tagged corpus
    meaning: str
    example: str
    synonyms: str


def get_wordnet_path() -> Path:
    return get_models_directory() / "wordnet-1.sqlite"


def lookup_senses(word: str) -> list[Sense]:
    """Return the senses of `word`, ordered by part of speech and rank."""
    query = (
        "SELECT word, part, rank, count, meaning, example, synonyms FROM senses JOIN meanings ON meaning_id = id "
        "WHERE word = ? ORDER BY part, rank"
    )
    return [Sense(*row) for row in _fetch_rows(query, word)]


def read_notice() -> str:
    """Return the licence notice that is stored in the database, or an empty string."""
    return "".join(text for (text,) in _fetch_rows("SELECT text FROM notice"))


def is_wordnet_complete() -> bool:
    """Return whether the database is intact, and has its licence notice and sense counts."""
    return bool(
        read_notice()
        and _fetch_rows("SELECT 1 FROM senses WHERE count > 0 LIMIT 1")
        and _fetch_rows("PRAGMA quick_check") == [("ok",)]
    )


def _fetch_rows(query: str, *parameters: str) -> list[Any]:
    """Return the rows of `query`, or no rows if the database is missing or corrupt."""
    try:
        if not get_wordnet_path().is_file():  # connecting would create it
            return []
        with closing(sqlite3.connect(get_wordnet_path())) as connection:
            return connection.execute(query, parameters).fetchall()
    except sqlite3.Error as error:
        logger.debug("The WordNet query failed: %s", error)
        return []
