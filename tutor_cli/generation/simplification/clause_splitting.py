"""Splitting of a long sentence into sentences of one clause each."""

import re
from collections.abc import Callable, Iterator

from tutor_cli.generation.simplification.syntax import (
    FINITE_AUXILIARIES,
    SUBJECT_PRONOUNS,
    Clause,
    capitalize_first,
    has_finite_verb,
    is_past_form,
    lowercase_first,
    parse_clause,
)
from tutor_cli.text.lemmatization import get_parts_of_speech
from tutor_cli.text.lexicon import PREPOSITIONS
from tutor_cli.text.sentence_segmentation import split_sentences
from tutor_cli.text.tokenization import tokenize

type Split = tuple[str, str]

_MIN_SPLIT_WORDS = 10
_MIN_PART_WORDS = 3
_MAX_REPEATED_SUBJECT_WORDS = 4
_ENCLOSED_PATTERN = re.compile(r"""“[^”]*(?:”|$)|"[^"]*(?:"|$)|\([^)]*\)|(?<!\w)['‘].+?['’](?!\w)""")
# A clause after one of these words may be conditional or reported, and would be asserted if it stood alone.
_CONDITION_PATTERN = re.compile(
    r"\b(?:if|unless|whether|suppose|imagine|either|neither|not only)\b", re.IGNORECASE
)
_REPORT_PATTERN = re.compile(r"\b(?:think|thinks|thought|believe[ds]?|hope[ds]?|said|says?|claim(?:s|ed)?)\b")
_QUOTED_SPEECH_PATTERN = re.compile(r'(?<=“)[^“”]+(?=”)|(?<=")[^"\s][^"]*(?=")')
_SUBORDINATOR_PATTERN = re.compile(
    r"\b(?:when|while|after|before|as|since|because|although|though|until|once|if|who|which|where|whose)\b",
    re.IGNORECASE,
)
_OPENER_PATTERN = re.compile(
    r"(?:(?:and|but|so|then|now|yet|soon|therefore|often|sometimes|later|finally|one day|at last"
    r"|(?:last|next) (?:week|month|term|year))\b,? )+",
    re.IGNORECASE,
)
_PUNCTUATION_PATTERN = re.compile(r"[;:] | ?(?:—|--) ?| [–-] ")
_COORDINATOR_PATTERN = re.compile(
    r"(,)? (and|but|yet|so that|so|for|while|whereas|although|though|because|as) "
)
_RELATIVE_PATTERN = re.compile(r", (which|who|where|including) ")
_FRONTED_PATTERN = re.compile(r"(although|though|even though|because|when|after|as soon as) ", re.IGNORECASE)
_ROLE_PATTERN = re.compile(
    r"(?:[a-z]+ ){0,2}(?:director|head|professor|president|manager|chief|founder|associate) (?:of|at) "
)
_FINAL_NAME_PATTERN = re.compile(r"(?<![\w'’-])(?:(?:the )?[A-Z][\w.-]+ )*(?:the )?[A-Z][\w-]+$")
_FOCUS_ADVERBS = (
    " perhaps",
    " maybe",
    " just",
    " only",
    " partly",
    " simply",
    " mainly",
    " probably",
)  # of "because"
_CONNECTIVE_BY_COORDINATOR = {
    "and": "",
    "but": "But",
    "yet": "But",
    "so": "So",
    "so that": "That way,",
    "for": "This is because",
    "because": "This is because",
    "as": "This is because",
    "whereas": "But",
    "while": "At the same time,",
    "although": "But",
    "though": "But",
}


def split_clauses(sentence: str) -> str:
    """Return `sentence` as several shorter sentences, or unchanged if no boundary is safe to split at."""
    return _QUOTED_SPEECH_PATTERN.sub(lambda match: _split_speech(match[0]), _split_recursively(sentence))


def _split_speech(speech: str) -> str:
    """Return the text of a quotation with each of its sentences split. It may end with a comma."""
    if not speech[0].isupper():
        return speech
    return " ".join(_split_recursively(sentence.text) for sentence in split_sentences([speech])) or speech


def _split_recursively(sentence: str) -> str:
    if len(sentence.split()) < _MIN_SPLIT_WORDS or sentence.endswith("?"):
        return sentence
    rules: list[Callable[[str], Iterator[Split]]] = [
        _split_at_punctuation,
        _split_parenthetical,
        _split_at_coordinator,
        _split_at_relative,
        _split_fronted_clause,
        _split_at_participle,
        _split_verb_series,
        _split_final_appositive,
    ]
    for rule in rules:
        for first, second in rule(sentence):
            lengths = [len(part.split()) for part in (first, second)]
            if min(lengths) >= _MIN_PART_WORDS and max(lengths) < len(sentence.split()):
                parts = [f"{first.rstrip(',')}.", second.strip()]
                return " ".join(_split_recursively(capitalize_first(part)) for part in parts)
    return sentence


def _iter_boundaries(pattern: re.Pattern[str], sentence: str) -> Iterator[tuple[str, re.Match[str], str]]:
    """Yield the text before, the match, and the text after each match outside quotations and brackets."""
    enclosed_spans = [match.span() for match in _ENCLOSED_PATTERN.finditer(sentence)]
    for match in pattern.finditer(sentence):
        if not any(start < match.start() < end for start, end in enclosed_spans):
            yield sentence[: match.start()], match, sentence[match.end() :]


def _parse_main_clause(text: str) -> Clause | None:
    """Return the main clause of `text`, which may follow a connective and one fronted adverbial."""
    if opener := _OPENER_PATTERN.match(text):
        text = text[opener.end() :]
    adverbial, _, remainder = text.partition(", ")
    first_word = adverbial.partition(" ")[0].lower()
    is_fronted = (
        first_word in PREPOSITIONS
        or _SUBORDINATOR_PATTERN.fullmatch(first_word)
        or len(adverbial.split()) < 3
        or adverbial.endswith(" later")
    )
    return parse_clause(text) or (parse_clause(remainder) if is_fronted else None)


def _is_complete(text: str) -> bool:
    """Return whether `text` has a main clause, and does not end inside a fronted subordinate clause."""
    if opener := _OPENER_PATTERN.match(text):
        text = text[opener.end() :]
    if _SUBORDINATOR_PATTERN.match(text):
        return any(map(_starts_with_clause, text.split(", ")[1:]))
    main_text = re.split(r"\b(?:who|which|whose|that)\b", text)[0]
    return _parse_main_clause(text) is not None or has_finite_verb(main_text)


def _starts_with_clause(text: str) -> bool:
    return _parse_main_clause(text) is not None


def _split_at_punctuation(sentence: str) -> Iterator[Split]:
    boundaries = list(_iter_boundaries(_PUNCTUATION_PATTERN, sentence))
    has_dash_pair = sum(match[0][0] not in ";:" for _, match, _ in boundaries) > 1
    for before, _, after in boundaries:
        if (
            not has_dash_pair
            and _is_complete(before)
            and _starts_with_clause(after)
            and not _CONDITION_PATTERN.search(before)
        ):
            yield before, after


def _split_parenthetical(sentence: str) -> Iterator[Split]:
    """Split "Tu, a scientist, agreed" and "Tu, who was there, agreed", repeating the subject."""
    parts = sentence.split(", ")
    for index in range(min(len(parts) - 2, 2)):
        adverbial = "".join(f"{part}, " for part in parts[:index])
        subject, parenthetical, predicate = parts[index], parts[index + 1], ", ".join(parts[index + 2 :])
        clause = parse_clause(f"{subject} {predicate}")
        if not clause or clause.subject != subject or len(subject.split()) > _MAX_REPEATED_SUBJECT_WORDS:
            continue
        if has_finite_verb(adverbial) or re.search(r'["“”(]', adverbial + subject + parenthetical):
            continue
        first_word, _, remainder = parenthetical.partition(" ")
        is_noun_phrase = first_word in ("a", "an", "the", "one") or _ROLE_PATTERN.match(parenthetical)
        if first_word in ("who", "which") and _starts_with_verb(remainder):
            description = remainder
        elif is_noun_phrase and _FINAL_NAME_PATTERN.fullmatch(subject):
            description = f"{'was' if clause.is_past else 'is'} {parenthetical}"
        else:
            continue
        yield f"{subject} {description}", f"{adverbial}{re.sub(r'^An? ', 'The ', subject)} {predicate}"


def _starts_with_verb(text: str) -> bool:
    clause = parse_clause(f"it {text}")
    return clause is not None and clause.subject == "it"


def _repeat_subject(before: str, predicate: str) -> str | None:
    """Return `predicate` with the subject of the single clause `before`, or None if it may have another."""
    clause = _parse_main_clause(before)
    if not clause or len(clause.subject.split()) > _MAX_REPEATED_SUBJECT_WORDS:
        return None
    has_other_subject = _SUBORDINATOR_PATTERN.search(clause.predicate) or (SUBJECT_PRONOUNS - {"it"}) & set(
        tokenize(clause.predicate)
    )
    is_indefinite = re.match(r"(?i)(?:an?|there|no\w*|some\w*|many|few|one)\b", clause.subject)
    if has_other_subject or is_indefinite or clause.verb in ("said", "says"):
        return None
    return f"{lowercase_first(clause.subject)} {predicate}"


def _complete_predicate(before: str, after: str) -> str | None:
    """Return the finite verb phrase `after` as a clause that shares the subject of `before`, or None."""
    clause = _parse_main_clause(before)
    second = parse_clause(f"it {after}")
    if not clause or not second or second.subject != "it" or ", " in clause.predicate:
        return None
    # After an auxiliary, a past form may be a participle that depends on that auxiliary.
    has_auxiliary = not FINITE_AUXILIARIES.isdisjoint(tokenize(clause.predicate))
    is_finite = second.verb in FINITE_AUXILIARIES - {"have", "do"} or (
        clause.is_past and not has_auxiliary and is_past_form(second.verb)
    )
    is_long_enough = len(after.split()) > _MIN_PART_WORDS and len(clause.predicate.split()) >= _MIN_PART_WORDS
    return _repeat_subject(before, after) if is_finite and is_long_enough else None


def _split_at_coordinator(sentence: str) -> Iterator[Split]:
    for before, match, after in _iter_boundaries(_COORDINATOR_PATTERN, sentence):
        comma, coordinator = match.groups()
        if not _is_complete(before) or _CONDITION_PATTERN.search(before):
            continue
        if _REPORT_PATTERN.search(before) and not (comma and coordinator in ("but", "so", "yet")):
            continue
        # Without a comma, a subordinate clause or a negation may extend over `after`.
        if not comma and (
            "that" in tokenize(before) or (coordinator == "because" and "not" in tokenize(before))
        ):
            continue
        if before.endswith(_FOCUS_ADVERBS):
            continue
        if _is_clause_boundary(before, coordinator, after, has_comma=bool(comma)):
            yield before, f"{_CONNECTIVE_BY_COORDINATOR[coordinator]} {after}"
        elif coordinator in ("and", "but") and (second := _complete_predicate(before, after)):
            yield before, f"{_CONNECTIVE_BY_COORDINATOR[coordinator]} {second}"


def _is_clause_boundary(before: str, coordinator: str, after: str, *, has_comma: bool) -> bool:
    """Return whether `after` is an independent clause that `coordinator` joins to `before`."""
    clause = _parse_main_clause(after)
    if not clause:
        is_contrast = has_comma and coordinator == "but" and not _starts_with_verb(after)
        return is_contrast and _is_complete(after) and not after.startswith(("also ", "not ", "to "))
    if coordinator == "as" and clause.verb not in ("was", "were", "had"):  # it gives a time or a manner
        return False
    has_pronoun = clause.subject.lower() in SUBJECT_PRONOUNS
    if not has_pronoun and _starts_with_verb(after):
        return False
    if coordinator == "and":  # it may join the nouns of a list
        return has_pronoun or (has_comma and len(before.rpartition(", ")[2].split()) > _MIN_PART_WORDS)
    # Without a comma, "so" may give a purpose, and "while" a time.
    return has_comma or coordinator in ("but", "because")


def _split_at_relative(sentence: str) -> Iterator[Split]:
    """Split before a non-restrictive clause that continues to the end of `sentence`."""
    for before, match, after in _iter_boundaries(_RELATIVE_PATTERN, sentence):
        if not _is_complete(before) or _CONDITION_PATTERN.search(before):
            continue
        if match[1] == "including":
            if not any(_starts_with_verb(part) for part in after.split(", ")[1:]):
                yield before, f"This includes {after}"
        elif ", " in after:
            continue
        elif match[1] == "where":
            if parse_clause(after):
                yield before, f"There, {after}"
        elif _starts_with_verb(after):
            name = _FINAL_NAME_PATTERN.search(before)
            last_word = before.rpartition(" ")[2]
            is_plural = after.startswith(("are ", "were ", "have ")) or (
                last_word.endswith("s")
                and not last_word.endswith("ss")
                and not tokenize(after)[0].endswith("s")
            )
            if match[1] == "which":
                yield before, f"{'These' if is_plural else 'This'} {after}"
            elif is_plural or last_word in ("people", "children", "men", "women"):
                yield before, f"They {after}"
            else:
                yield before, f"{name[0] if name else 'This person'} {after}"


def _split_fronted_clause(sentence: str) -> Iterator[Split]:
    """Split "Although A, B", "Because A, B" and, in a narrative, "When A, B"."""
    opener = _FRONTED_PATTERN.match(sentence)
    if not opener:
        return
    subordinator = opener[1].lower()
    for before, _, after in _iter_boundaries(re.compile(", "), sentence[opener.end() :]):
        first, second = parse_clause(before), parse_clause(after)
        if not first or not second or _starts_with_verb(after):
            continue
        if subordinator.endswith("though"):
            yield before, f"But {after}"
        elif subordinator == "because":
            yield before, f"So {after}"
        elif first.is_past and second.is_past and not {first.verb, second.verb} & {"was", "were", "had"}:
            yield before, f"Then {after}"
        return


def _split_at_participle(sentence: str) -> Iterator[Split]:
    """Split "He ran home, shouting for help", whose participle describes a personal subject."""
    for before, match, after in _iter_boundaries(re.compile(r", (?=([a-z]+ing) )"), sentence):
        clause = _parse_main_clause(before)
        if not clause or not clause.is_past or clause.subject.lower() not in ("he", "she", "i", "we", "they"):
            continue
        is_action = "verb" in get_parts_of_speech(match[1]) and match[1] not in ("being", "having", "knowing")
        auxiliary = "were" if clause.subject.lower() in ("we", "they") else "was"
        if is_action and ", " not in after and (second := _repeat_subject(before, f"{auxiliary} {after}")):
            yield before, second


def _split_verb_series(sentence: str) -> Iterator[Split]:
    """Split "She took the key, opened the door and left" after its first verb phrase."""
    for before, _, after in _iter_boundaries(
        re.compile(r", (?=[a-z]+ (?:\w+ )?(?:the|an?|his|her|their|it|him)\b)"), sentence
    ):
        is_series = re.search(r"\b(?:and|but)\b", after) and after.split()[1] not in ("by", "with", "in")
        if is_series and (second := _complete_predicate(before, after)):
            yield before, second


def _split_final_appositive(sentence: str) -> Iterator[Split]:
    """Split "It helped their memory, a result that nobody expected"."""
    for before, _, after in _iter_boundaries(
        re.compile(r", (?=an? (?:[\w-]+ ){1,3}(?:that|which) )"), sentence
    ):
        clause = _parse_main_clause(before)
        if clause and ", " not in clause.predicate and ", " not in after:
            yield before, f"This is {after}"
