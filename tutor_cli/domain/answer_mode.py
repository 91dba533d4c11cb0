"""How the entries of a question's key combine."""

from enum import StrEnum


class AnswerMode(StrEnum):
    ANY = "any"  # each entry is a complete answer
    ALL = "all"  # every listed option is required, as in "choose two"
    ORDER = "order"  # the entries are all the options, in the correct order
