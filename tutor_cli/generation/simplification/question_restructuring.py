"""Restructuring of a question as short steps: a statement in normal word order, then a short question."""

import re

from tutor_cli.domain.lesson import GAP
from tutor_cli.generation.simplification.syntax import (
    SUBJECT_PRONOUNS,
    Clause,
    capitalize_first,
    get_verb_lemmas,
    is_past_form,
    parse_clause,
)
from tutor_cli.text.lexicon import AUXILIARIES, PREPOSITIONS, THIRD_PERSON
from tutor_cli.text.tokenization import tokenize

_TEXT = r"(?:the|this) (?:reading )?(?:passages?|text|article|story|report|letter|poem|news)"
_WRITER = r"the (?:writer|author|narrator)"
_CHOICE = r"which(?: one)?(?: of (?:the followings?|these|the))?(?: statements?| sentences?| descriptions?)?"
_INFER = r"(?:infer(?:red)?|learn(?:ed|t)?|know(?:n)?|concluded?|see(?:n)?)"
_END = rf"(?: that)?(?: is)?(?: {GAP})?"
_TERM = r"(?:the )?(?:underlined )?(?:word|words|phrase|expression|sentence)? ?(?P<term>[\"“'‘].+[\"”'’])"
_LOCATION = r"(?P<location>(?: in (?:the )?\w+ \w+)?)"
# Stock questions of reading tests. Each pattern matches a whole question without its final punctuation.
_STOCK_QUESTIONS = [
    (re.compile(pattern, re.IGNORECASE), wording)
    for pattern, wording in (
        (
            rf"{_CHOICE} is (?:not (?:true|right|correct)|false|wrong|incorrect)(?P<topic> about .+)?",
            r"Read the choices\g<topic>. One is NOT true. Which one?",
        ),
        (
            rf"{_CHOICE} is (?:true|right|correct)(?P<topic> about .+)?",
            r"Read the choices\g<topic>. One is true. Which one?",
        ),
        (rf"{_CHOICE} is not mentioned(?: in {_TEXT})?", "One choice is NOT in the text. Which one?"),
        (
            rf"(?:what|{_CHOICE}|the)[\w' ]* (?:best|suitable|proper) (?:title|headline)(?: (?:for|of) {_TEXT})?"
            rf"(?: (?:is|would be|might be|may be|could be|should be))?{_END}",
            "Think about all of the text. What is the best name for it?",
        ),
        (
            rf"(?:what(?: is|'s| does) )?{_TEXT} (?:is )?(?:mainly |mostly )?(?:talks? |tells? us )?about{_END}"
            rf"|(?:what(?: is|'s) )?the (?:main|central) (?:idea|topic|point|subject)(?: of {_TEXT})?{_END}",
            "Think about all of the text. What is it about?",
        ),
        (
            rf"(?:what(?: is|'s) )?(?:the|{_WRITER}'s) (?:main )?purpose (?:of|in)(?: writing)? {_TEXT}"
            rf"(?: is to)?{_END}",
            "Why did the writer write this text?",
        ),
        (
            rf"(?:what|{_CHOICE}) can (?:we|you|be) {_INFER}(?P<topic> about .+?)?(?: from {_TEXT})?"
            rf"|(?:from {_TEXT},? )?(?:we|it|you) can (?:be )?{_INFER}(?: from {_TEXT})?{_END}",
            r"Think about what the text says\g<topic>. What does it show is true?",
        ),
        (
            rf"(?:from {_TEXT},? )?(?:we|it|you) can (?:be )?{_INFER}(?: from {_TEXT})? that (?P<claim>.+)",
            r"Think about the text. It shows that \g<claim>.",
        ),
        (
            r"what(?: is|'s) (?P<person>[\w ]+)'s attitude (?:to|towards?) (?P<topic>.+)",
            r"How does \g<person> feel about \g<topic>?",
        ),
        (
            r"what(?: is|'s) (?P<person>[\w ]+)'s (?:opinion|view) (?:on|of|about) (?P<topic>.+)",
            r"What does \g<person> think about \g<topic>?",
        ),
        (
            rf"(?:what does )?{_TERM}{_LOCATION} (?:most )?(?:probably )?(?:means?|refers? to)(?: here)?{_END}",
            r"Find \g<term>\g<location>. What does it mean there?",
        ),
        (
            rf"(?P<claim>[^?_]+?),? (?:just |mainly |probably )?(?:because(?: of)?|in order to) {GAP}",
            r"\g<claim>. Why?",
        ),
    )
]
_TEXT_REFERENCE_PATTERN = re.compile(rf"^according to {_TEXT},? |,? according to {_TEXT}$", re.IGNORECASE)
_SOURCE_PATTERN = re.compile(r"^according to ([^,]+), |,? according to ([^,]+)$", re.IGNORECASE)
_TOPIC_PATTERN = re.compile(
    r"(?P<question>(?:what|how) (?:\S+ ){2,}?\S+?) "
    r"(?P<preposition>about|regarding|(?<=think )of|(?<=react )to|(?<=do )with) (?P<topic>(?:[^\s,]+ )+[^\s,]+)",
    re.IGNORECASE,
)
_ADVERBIAL_PATTERN = re.compile(
    r"((?:what|how|where|who)\b.+?),? (after|when|because|before|while) (.+)", re.IGNORECASE
)
_INVERTED_PATTERN = re.compile(
    r"(why|how|where|when|what|who|how (?:many|much) [a-z]+|(?:what|which) (?!time|day|colou?r|year|one)[a-z]+) "
    r"(did|does|do|was|were|is|are|will|would|could|can)(n['’]t)? (.+)",
    re.IGNORECASE,
)
_SUBJECT_QUESTION_PATTERN = re.compile(r"(who|what) (.+)", re.IGNORECASE)
_REFERENCE_BY_SUBORDINATOR = {
    "after": "after that",
    "before": "before that",
    "when": "then",
    "while": "at that time",
    "because": "because of this",
}
_INFLECTION_TAG_BY_AUXILIARY = {"did": "VBD", "does": "VBZ", "do": "VB"}
_ADJUNCT_PREPOSITIONS = PREPOSITIONS - {"of", "up", "out", "off", "down", "to"}
_LINKING_VERBS = frozenset({"feel", "look", "seem", "sound", "compare", "react", "describe", "think", "like"})


def restructure_question(text: str) -> str:
    """Return the question `text` in shorter steps, or unchanged if no rule applies."""
    body = text.rstrip("?. ")
    core = _TEXT_REFERENCE_PATTERN.sub("", body)
    wording = _restructure_body(core)
    if core == body:
        return wording or text
    return f"{wording or capitalize_first(core) + ('.' if GAP in core else '?')} Use the text."


def _restructure_body(body: str) -> str | None:
    """Return the wording of the question `body`, which has no final punctuation, or None."""
    for pattern, wording in _STOCK_QUESTIONS:
        if match := pattern.fullmatch(body):
            return capitalize_first(match.expand(wording))
    if GAP in body or re.search(r"[.?!] [A-Z]", re.sub(r"\b(?:Mrs?|Ms|Dr)\.", "", body)):
        return None
    if match := _SOURCE_PATTERN.search(body):
        remainder = _SOURCE_PATTERN.sub("", body, count=1)
        question = _restructure_body(remainder) or f"{capitalize_first(remainder)}?"
        return f"Think about what we hear from {match[1] or match[2]}. {question}"
    return (
        _separate_adverbial_clause(body)
        or _separate_topic(body)
        or _undo_inversion(body)
        or _separate_subject_question(body)
    )


def _separate_topic(body: str) -> str | None:
    """Return "What does A say about B" as "Think about B. What does A say about this?"."""
    match = _TOPIC_PATTERN.fullmatch(body)
    if not match or not THIRD_PERSON.isdisjoint(tokenize(match["topic"])):
        return None
    preposition = "about" if match["preposition"] == "regarding" else match["preposition"]
    return f"Think about {match['topic']}. {capitalize_first(match['question'])} {preposition} this?"


def _separate_adverbial_clause(body: str) -> str | None:
    """Return "What did A do after B" as "B. What did A do after that?"."""
    match = _ADVERBIAL_PATTERN.fullmatch(body)
    if not match or not (clause := parse_clause(match[3])):
        return None
    question, subordinator, event = capitalize_first(match[1]), match[2].lower(), match[3]
    reference = _REFERENCE_BY_SUBORDINATOR[subordinator]
    if clause.subject.lower() in SUBJECT_PRONOUNS - {"it", "there"} and subordinator != "because":
        # The pronoun refers to a person in the question, which must therefore come first.
        return f"{question}? Think about the time {subordinator} {event}."
    return f"{capitalize_first(event)}. {question} {reference}?" if clause.is_past else None


def _conjugate_predicate(clause: Clause, auxiliary: str) -> str:
    """Return the predicate of `clause` in the tense of `auxiliary`, without do-support."""
    if auxiliary not in _INFLECTION_TAG_BY_AUXILIARY or clause.predicate.startswith("not "):
        return f"{auxiliary} {clause.predicate}"
    conjuncts = re.findall(r"\b(?:and|or) ([a-z]+)", clause.predicate)
    if any(word in get_verb_lemmas(word) for word in conjuncts):  # a second verb would need the same tense
        return f"{auxiliary} {clause.predicate}"
    # At module level, this import would delay the first turn.
    from lemminflect import getInflection  # type: ignore[import-untyped]

    verb, *_ = getInflection(clause.verb, _INFLECTION_TAG_BY_AUXILIARY[auxiliary])
    return re.sub(rf"\b{clause.verb}\b", verb, clause.predicate, count=1)


def _undo_inversion(body: str) -> str | None:
    """Return "Why did the goat leave" as "The goat left. Why?"."""
    match = _INVERTED_PATTERN.fullmatch(body)
    if not match:
        return None
    question_word, auxiliary, negation = match[1].lower(), match[2].lower(), match[3]
    clause = parse_clause(match[4], auxiliary)
    if not clause or clause.subject.lower() == "you" or not clause.predicate.startswith(clause.verb):
        return None
    subject = capitalize_first(clause.subject)
    if negation:
        return f"{subject} {auxiliary} not {clause.predicate}. Why not?" if question_word == "why" else None
    is_past = auxiliary in ("did", "was", "were")
    if question_word == "how" and (clause.verb in _LINKING_VERBS or " " not in clause.predicate):
        return None
    predicate = _conjugate_predicate(clause, auxiliary)
    if object_question := _describe_object(question_word, is_past=is_past):
        placeholder, short_question = object_question
        verb_count = 1 + len(predicate.split()) - len(clause.predicate.split())
        predicate_with_object = _insert_object(predicate, verb_count, placeholder)
        if not predicate_with_object:
            return None
        return f"{subject} {predicate_with_object}. {short_question}"
    if question_word == "where":
        if not PREPOSITIONS.isdisjoint(tokenize(predicate)[:-1]):
            return None
        predicate = f"{predicate} somewhere"
    return f"{subject} {predicate}. {question_word.capitalize()}?"


def _describe_object(question_phrase: str, *, is_past: bool) -> tuple[str, str] | None:
    """Return a placeholder for the object that `question_phrase` asks for, and a short question about it."""
    *question_words, noun = question_phrase.split()
    verb = "was" if is_past else "is"
    if not question_words:
        placeholder = {"what": "something", "who": "someone"}.get(noun)
        return (placeholder, f"{noun.capitalize()} {verb} it?") if placeholder else None
    if question_words[0] == "how":
        return f"some {noun}", f"How {question_words[1]}?"
    return f"some {noun}" if noun.endswith("s") else f"one {noun}", f"Which {noun}?"


def _insert_object(predicate: str, verb_count: int, placeholder: str) -> str | None:
    """Return `predicate` with `placeholder` as its missing object, or None if its position is uncertain.

    `predicate` starts with `verb_count` verbs.
    """
    words = predicate.split()
    verbs, complements = words[:verb_count], words[verb_count:]
    ends_with_infinitive = (
        len(complements) > 1 and words[-2] == "to" and words[-1] in get_verb_lemmas(words[-1])
    )
    is_action = "do" in get_verb_lemmas(verbs[-1])
    if not complements or words[-1] in PREPOSITIONS or (ends_with_infinitive and not is_action):
        return f"{predicate} {placeholder}"
    has_stranded_preposition = len(complements) > 1 and complements[1] in PREPOSITIONS
    starts_with_adjunct = complements[0] in _ADJUNCT_PREPOSITIONS or (is_action and complements[0] == "to")
    if starts_with_adjunct and not has_stranded_preposition:
        return " ".join([*verbs, placeholder, *complements])
    return None


def _separate_subject_question(body: str) -> str | None:
    """Return "Who opened the gate" as "Someone opened the gate. Who was it?"."""
    match = _SUBJECT_QUESTION_PATTERN.fullmatch(body)
    if not match:
        return None
    verb = match[2].partition(" ")[0]
    if verb in AUXILIARIES or not is_past_form(verb):
        return None
    placeholder = "Someone" if match[1].lower() == "who" else "Something"
    return f"{placeholder} {match[2]}. {match[1].capitalize()} was it?"
