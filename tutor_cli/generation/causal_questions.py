"""Generation of "Why ...?" and "How ...?" questions from the connectives of cause, purpose and means."""

import re
from dataclasses import dataclass

from tutor_cli.generation.backend import Backends
from tutor_cli.generation.question_candidates import (
    QuestionCandidate,
    Skill,
    compute_mutual_recall,
    get_reader_context,
)
from tutor_cli.generation.reranking import rerank_hypotheses
from tutor_cli.generation.sentence_form import (
    can_be_noun,
    capitalize_first,
    has_unresolved_pronoun,
    is_narration,
    lowercase_first,
    preserves_names,
)
from tutor_cli.generation.validators import is_valid_question
from tutor_cli.models.prompts import build_question_prompt
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lemmatization import get_lemmas, load_lemma_table
from tutor_cli.text.lexical_overlap import compute_recall
from tutor_cli.text.lexicon import (
    ARTICLES,
    AUXILIARIES,
    DEICTIC_DETERMINERS,
    INFINITIVE_GOVERNORS,
    NARRATOR_PRONOUNS,
    OBJECT_PRONOUNS,
    POSSESSIVE_DETERMINERS,
)
from tutor_cli.text.tokenization import get_content_tokens, tokenize

_APPROVAL_THRESHOLD = 0.65  # acceptance probability of a question
_AGREEMENT_THRESHOLD = 0.4  # token overlap of the reason and the extracted answer
# The question must have this fraction of the first content tokens of the effect.
_EFFECT_RECALL_THRESHOLD = 0.5
_MAX_RECALLED_TOKENS = 4
_MAX_HYPOTHESES = 2
_MAX_REASON_WORDS = 20
_MIN_EFFECT_CONTENT_TOKENS = 2

_CLAUSE_SUBJECT = r"(?:he|she|it|they|we|you|the|his|her|their|[A-Z][a-z]+)"
_CLAUSE_END = rf"(?: [.!;:(—] | ,[ ](?:and|but|so|which)\b | [ ](?:and|but)[ ]{_CLAUSE_SUBJECT}\b | $ )"
_TRAILING_REASON = re.compile(
    rf"""
    (?P<effect> .+? ) ,? (?<!\bnot) [ ]
    (?P<reason>
        (?: because | so[ ]that | in[ ]order[ ]to | so[ ]\w+[ ](?:could|can|would) | by[ ][a-z]{{2,}}(?<!th)ing )
        \b .+?
    )
    {_CLAUSE_END}
    """,
    re.VERBOSE,
)
_CLAUSE_BOUNDARY = re.compile(_CLAUSE_END, re.VERBOSE)
_INFINITIVE = re.compile(r" to (?P<verb>[a-z]+) (?=(?P<next_word>\w+))")
_LEADING_REASON = re.compile(r"Because (?P<cause>[^,]+), (?P<effect>[^,]+)[.!]$")
_TRAILING_RESULT = re.compile(
    rf"(?:[^,]+, but )?(?P<cause>[^,]+?),? (?:and )?so (?P<effect>{_CLAUSE_SUBJECT} [^,]+)[.!]$"
)
_REASON_SENTENCE = re.compile(r"(?:This|That|It)(?: is| was|['’]s| happens) because (?P<cause>[^,;]+)[.!]$")
_RESULT_SENTENCE = re.compile(
    r"(?:So|Therefore|As a result|For this reason|Because of this|(?:This|That)(?: is|['’]s) why),? "
    r"(?P<effect>[^,;]+)[.!]$"
)


@dataclass(frozen=True)
class CausalRelation:
    """An effect, and its reason or means."""

    effect: str
    reason: str  # starts with its connective, such as "because"
    effect_index: int  # sentence index
    reason_index: int


def find_causal_relation(sentence_index: int, passage: PassageIndex) -> CausalRelation | None:
    """Return the relation that a connective in the sentence at `sentence_index` states, or None."""
    if not is_narration(sentence_index, passage):
        return None
    relation = _match_across_sentences(sentence_index, passage) or _match_in_sentence(sentence_index, passage)
    is_usable = (
        relation is not None
        and len(relation.reason.split()) <= _MAX_REASON_WORDS
        and len(get_content_tokens(relation.effect)) >= _MIN_EFFECT_CONTENT_TOKENS
        and (NARRATOR_PRONOUNS | DEICTIC_DETERMINERS).isdisjoint(tokenize(relation.reason))
        and tokenize(f"{relation.effect} {relation.reason}").count("because") <= 1
        and tokenize(relation.effect)[-1] not in AUXILIARIES  # as in "One reason is because ..."
    )
    return relation if is_usable else None


def _match_across_sentences(index: int, passage: PassageIndex) -> CausalRelation | None:
    previous_sentence = passage.get_previous_sentence(index)
    if not previous_sentence.endswith((".", "!")) or not is_narration(index - 1, passage):
        return None
    previous_clause = previous_sentence.rstrip(".!")
    if match := _REASON_SENTENCE.match(passage[index]):
        return CausalRelation(previous_clause, f"because {match['cause']}", index - 1, index)
    match = _RESULT_SENTENCE.match(passage[index])
    if match and "," not in previous_clause:
        reason = f"because {lowercase_first(previous_clause.removeprefix('But '), passage)}"
        return CausalRelation(match["effect"], reason, index, index - 1)
    return None


def _match_in_sentence(index: int, passage: PassageIndex) -> CausalRelation | None:
    sentence = passage[index]
    if match := _TRAILING_REASON.match(sentence):
        return CausalRelation(match["effect"], match["reason"].strip(), index, index)
    match = _LEADING_REASON.match(sentence) or _TRAILING_RESULT.match(sentence)
    if match and get_content_tokens(match["cause"]):
        cause = lowercase_first(match["cause"].removeprefix("But "), passage)
        return CausalRelation(match["effect"], f"because {cause}", index, index)
    return _match_purpose(index, passage)


def _match_purpose(index: int, passage: PassageIndex) -> CausalRelation | None:
    """Return the relation of a clause and the infinitive that states its purpose, or None."""
    sentence = passage[index]
    for infinitive in _INFINITIVE.finditer(sentence):
        if not _is_base_verb(infinitive["verb"], infinitive["next_word"]):
            continue
        effect = sentence[: infinitive.start()]
        if any(not INFINITIVE_GOVERNORS.isdisjoint(get_lemmas(token)) for token in tokenize(effect)):
            return None
        reason = _CLAUSE_BOUNDARY.split(sentence[infinitive.start() :].strip())[0]
        return CausalRelation(effect, reason, index, index)
    return None


def _is_base_verb(word: str, next_word: str) -> bool:
    """Return whether `word` is an uninflected verb. If it can be a noun, `next_word` must start its object."""
    if word not in load_lemma_table().get(word, {}).get("VERB", ()):
        return False
    return not can_be_noun(word) or next_word in ARTICLES | POSSESSIVE_DETERMINERS | OBJECT_PRONOUNS | {"out"}


def build_causal_candidate(
    relation: CausalRelation, passage: PassageIndex, backends: Backends
) -> QuestionCandidate | None:
    """Return a question whose key is the reason of `relation`, or None if the judge or the reader rejects it."""
    # The generator is most reliable on the order "effect because reason", so every relation is given in it.
    sentence = f"{capitalize_first(relation.effect)} {relation.reason}."
    antecedent = passage.get_previous_sentence(min(relation.effect_index, relation.reason_index))
    prompt = build_question_prompt(sentence, relation.reason, antecedent)
    question_word = "How " if relation.reason.startswith("by ") else "Why "
    main_clause_tokens = get_content_tokens(relation.effect.rpartition(", ")[2])[:_MAX_RECALLED_TOKENS]

    def is_valid(text: str) -> bool:
        return (
            text.startswith(question_word)
            and is_valid_question(text, relation.reason, prompt.context)
            and preserves_names(text, passage)
            and not has_unresolved_pronoun(text)
            and compute_recall(main_clause_tokens, tokenize(text)) >= _EFFECT_RECALL_THRESHOLD
        )

    context = get_reader_context(relation.effect_index, passage)
    for probability, text in rerank_hypotheses(prompt, is_valid, backends)[:_MAX_HYPOTHESES]:
        if probability < _APPROVAL_THRESHOLD:
            break
        extracted = backends.generation.extract_answer(text, context)
        if compute_mutual_recall(relation.reason, extracted) >= _AGREEMENT_THRESHOLD:
            return QuestionCandidate(
                text,
                relation.reason,
                relation.reason_index,
                probability,
                Skill.CAUSE,
                supporting_sentences=(relation.effect_index,),
            )
    return None
