"""Selection of a mix of question types for one section of a passage."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

from tutor_cli.cache import OnceCache
from tutor_cli.domain.lesson import GAP
from tutor_cli.generation.answer_spans import PhraseType, classify_phrase
from tutor_cli.generation.backend import Backends
from tutor_cli.generation.causal_questions import build_causal_candidate, find_causal_relation
from tutor_cli.generation.expository_questions import (
    build_claim_evidence_candidate,
    build_main_idea_candidate,
    is_narrative,
)
from tutor_cli.generation.feeling_questions import build_feeling_candidate, build_feeling_evidence_candidate
from tutor_cli.generation.passage_sections import PassageSection, is_verse_section
from tutor_cli.generation.poetry_questions import build_poetry_candidates
from tutor_cli.generation.question_candidates import (
    QuestionCandidate,
    Skill,
    build_cloze_candidate,
    compute_mutual_recall,
    generate_candidates,
)
from tutor_cli.generation.reference_questions import build_reference_candidate
from tutor_cli.generation.sentence_form import (
    has_unresolved_pronoun,
    is_complete_statement,
    is_quotable_statement,
    is_self_contained,
    preserves_names,
)
from tutor_cli.generation.sequence_questions import build_sequence_candidate
from tutor_cli.generation.verse import split_lines
from tutor_cli.generation.vocabulary_questions import build_vocabulary_candidate
from tutor_cli.nlu.answer_leakage import contains_answer
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lexical_overlap import compute_recall, get_novel_tokens
from tutor_cli.text.lexicon import (
    DEICTIC_DETERMINERS,
    NARRATOR_PRONOUNS,
    PREPOSITIONS,
    QUESTION_FRAME_WORDS,
    THIRD_PERSON,
)
from tutor_cli.text.tokenization import get_content_tokens, tokenize

_LITERAL_SCORE_THRESHOLD = 0.72
_MAX_OPENING_SENTENCES = 4
_MAX_LITERAL_SENTENCES = 6
_MAX_CAUSAL_RELATIONS = 4
_MAX_SCANNED_SENTENCES = 60
_MAX_LITERAL_QUESTIONS = 2
_MIN_KEYED_QUESTIONS = 2  # clozes are added up to this count
_DUPLICATE_RECALL_THRESHOLD = 0.8
_UNRELIABLE_PRONOUNS = NARRATOR_PRONOUNS | {"he", "she", "they", "him"}
_UNRESOLVED_WORDS = frozenset({"ones", "them", "writers"})
_REASON_PREFIXES = ("because ", "to ", "so that ")
_NOMINAL_PHRASE_TYPES = (PhraseType.NOUN, PhraseType.NAME, PhraseType.NUMBER)

type _CandidateSource = Iterable[QuestionCandidate | None]


class SectionDrafter:
    """Selects the questions of a section. Each model runs only when its question type is needed."""

    def __init__(
        self,
        section: PassageSection,
        passage: PassageIndex,
        backends: Backends,
        explained_text: str,
    ) -> None:
        self._section = section
        self._passage = passage
        self._backends = backends
        self._explained_text = explained_text
        self._cache = OnceCache()
        self._indexes = section.sentences[:_MAX_SCANNED_SENTENCES]
        self.is_verse = is_verse_section(self._indexes, passage)
        self._is_whole_passage = len(section.sentences) == len(passage)

    @property
    def scope(self) -> str:
        """The phrase by which a question refers to the section."""
        noun = "poem" if self.is_verse else "text"
        return f"the {noun}" if self._is_whole_passage else f"this part of the {noun}"

    def select_opening_candidate(self) -> QuestionCandidate | None:
        """Return the first direct question on the opening sentences that has a high score, or None."""
        candidates = self._iter_literal_candidates(self.get_opening_indexes())
        return self._cache.get("opening", lambda: next(candidates, None))

    def get_opening_indexes(self) -> Sequence[int]:
        """Return the first source sentences: within the first third, leaving one for each later question."""
        sources = self._section.source_sentences
        remaining_count = len(sources) - self._section.question_count + 1
        return sources[: min(_MAX_OPENING_SENTENCES, remaining_count, len(sources) // 3 + 1)]

    def select_candidates(self, first: QuestionCandidate | None) -> list[QuestionCandidate]:
        """Return `first`, if any, and then at most enough other questions to fill the section."""
        selected = [first] if first else []
        fixed_count = len(selected)
        max_count = self._section.question_count
        for source in self._iter_candidate_sources(selected):
            if len(selected) >= max_count:
                break
            selected += islice(self._filter_novel(source, selected), 1)
        if len(selected) < max_count and all(other.skill != Skill.MAIN_IDEA for other in selected):
            selected.append(self._build_summary_candidate())
        keyed_count = sum(bool(candidate.answer) for candidate in selected)
        cloze_count = min(max_count - len(selected), _MIN_KEYED_QUESTIONS - keyed_count)
        selected += self.select_clozes(
            filter(self._has_noun_cloze, self.rank_sentences()), selected, cloze_count
        )
        return selected[:fixed_count] + sorted(selected[fixed_count:], key=_get_display_order)

    def select_clozes(
        self, sentence_indexes: Iterable[int], selected: Sequence[QuestionCandidate], count: int
    ) -> list[QuestionCandidate]:
        """Return at most `count` unambiguous clozes on the first `sentence_indexes` that `selected` allows."""
        source = (
            cloze
            for cloze in map(self.build_cloze, sentence_indexes)
            if cloze and not self._is_ambiguous(cloze)
        )
        clozes: list[QuestionCandidate] = []
        for _ in range(count):
            clozes += islice(self._filter_novel(source, [*selected, *clozes]), 1)
        return clozes

    def build_cloze(self, sentence_index: int) -> QuestionCandidate | None:
        """Return the cached cloze of the sentence at `sentence_index`, or None."""
        build = partial(build_cloze_candidate, sentence_index, self._passage, self._backends)
        return self._cache.get(("cloze", sentence_index), build)

    def _iter_candidate_sources(self, selected: Sequence[QuestionCandidate]) -> Iterator[_CandidateSource]:
        """Yield the candidates of each question type, by priority. `selected` grows between the items."""
        passage = self._passage
        backends = self._backends
        indexes = self._indexes
        build_vocabulary = partial(build_vocabulary_candidate, passage=passage, backends=backends)
        build_reference = partial(build_reference_candidate, passage=passage, backends=backends)
        if self.is_verse:
            words = self._rank_candidates(build_vocabulary)
            yield words
            yield from ([candidate] for candidate in build_poetry_candidates(indexes, passage))
            yield (build_feeling_candidate(index, passage) for index in indexes)
            yield [self._build_summary_candidate()]
            yield words
            return
        causes = self._iter_causal_candidates()
        yield causes
        yield (build_feeling_candidate(index, passage) for index in indexes)
        yield [build_sequence_candidate(indexes, passage)]
        if not is_narrative(indexes, passage):
            yield [build_main_idea_candidate(indexes, self.scope, passage, backends)]
        yield (
            build(index, indexes, passage, backends)
            for index in indexes
            for build in (build_claim_evidence_candidate, build_feeling_evidence_candidate)
        )
        yield self._rank_candidates(build_vocabulary)
        yield self._rank_candidates(build_reference)
        yield causes
        opening_indexes = self.get_opening_indexes()
        later_indexes = [
            index
            for index in self.rank_sentences()
            if index not in opening_indexes and self._names_its_subject(index)
        ]
        unused_indexes = (
            index for index in later_indexes if all(index != other.sentence for other in selected)
        )
        literals = self._iter_literal_candidates(islice(unused_indexes, _MAX_LITERAL_SENTENCES))
        literal_count = sum(other.skill == Skill.LITERAL and GAP not in other.text for other in selected)
        for _ in range(_MAX_LITERAL_QUESTIONS - literal_count):
            yield literals

    def _rank_candidates(self, build: Callable[[int], QuestionCandidate | None]) -> list[QuestionCandidate]:
        """Return the candidates that `build` returns for the sentences of the section, best first."""
        return sorted(filter(None, map(build, self._indexes)), key=lambda candidate: -candidate.score)

    def rank_sentences(self) -> list[int]:
        """Return the indexes of the source sentences, most central first."""
        indexes = self._section.source_sentences[:_MAX_SCANNED_SENTENCES]
        if not indexes:
            return []
        similarities = self._backends.generation.compute_centrality(self._passage, indexes)
        centrality = dict(zip(indexes, similarities, strict=True))
        return sorted(indexes, key=lambda index: -centrality[index])

    def _iter_causal_candidates(self) -> Iterator[QuestionCandidate | None]:
        relations = (
            find_causal_relation(index, self._passage) for index in self._indexes if self._is_prose(index)
        )
        for relation in islice(filter(None, relations), _MAX_CAUSAL_RELATIONS):
            yield build_causal_candidate(relation, self._passage, self._backends)

    def _iter_literal_candidates(self, sentence_indexes: Iterable[int]) -> Iterator[QuestionCandidate]:
        """Yield the best direct question of each narrated sentence, if it has a high score and one answer."""
        for index in sentence_indexes:
            if not self._names_its_subject(index):
                continue
            candidates = [
                candidate
                for candidate in generate_candidates(index, self._passage, self._backends)
                if candidate.score > _LITERAL_SCORE_THRESHOLD
                and self._is_faithful(candidate)
                and not self._is_ambiguous(candidate)
            ]
            if candidates:
                yield max(candidates, key=lambda candidate: candidate.score)

    def _is_prose(self, sentence_index: int) -> bool:
        """Return whether the generator may reorder the words of a sentence. It scrambles the syntax of verse."""
        return (
            not self.is_verse
            and is_complete_statement(sentence_index, self._passage)
            and len(split_lines(self._passage[sentence_index])) == 1
        )

    def _names_its_subject(self, sentence_index: int) -> bool:
        """Return whether a sentence is prose without the pronouns that the generator resolves unreliably."""
        tokens = self._passage.tokens[sentence_index]
        return (
            self._is_prose(sentence_index)
            and tokens[0] not in THIRD_PERSON | DEICTIC_DETERMINERS
            and _UNRELIABLE_PRONOUNS.isdisjoint(tokens)
        )

    def _is_faithful(self, candidate: QuestionCandidate) -> bool:
        """Return whether a direct question takes its content only from its own sentence, and is grammatical."""
        tokens = tokenize(candidate.text)
        novel_tokens = get_novel_tokens(candidate.text, self._passage[candidate.sentence])
        has_stranded_preposition = tokens[0] in ("where", "when") and tokens[-1] in PREPOSITIONS - {"from"}
        return (
            QUESTION_FRAME_WORDS.issuperset(novel_tokens)
            and _UNRESOLVED_WORDS.isdisjoint(tokens)
            and (candidate.skill != Skill.CAUSE or candidate.answer.lower().startswith(_REASON_PREFIXES))
            and not has_stranded_preposition
            and not has_unresolved_pronoun(candidate.text)
            and preserves_names(candidate.text, self._passage)
        )

    def _is_standalone(self, sentence_index: int) -> bool:
        """Return whether a sentence is prose that can be understood without its neighbors."""
        return (
            self._names_its_subject(sentence_index)
            and is_quotable_statement(sentence_index, self._passage)
            and is_self_contained(self._passage[sentence_index])
        )

    def _has_noun_cloze(self, sentence_index: int) -> bool:
        """Return whether a standalone sentence has a cloze whose answer is a noun phrase, a name or a number."""
        cloze = self.build_cloze(sentence_index) if self._is_standalone(sentence_index) else None
        return (
            cloze is not None
            and not cloze.text.startswith(GAP)
            and classify_phrase(cloze.answer) in _NOMINAL_PHRASE_TYPES
        )

    def _is_ambiguous(self, candidate: QuestionCandidate) -> bool:
        """Return whether another sentence has every content token of the question, but not its answer."""
        question_tokens = get_content_tokens(candidate.text)
        return any(
            compute_recall(question_tokens, self._passage.tokens[index]) == 1
            and not contains_answer(self._passage[index], [candidate.answer], candidate.text)
            for index in self._indexes
        )

    def _build_summary_candidate(self) -> QuestionCandidate:
        text = f"In your own words, what is {self.scope} mainly about?"
        return QuestionCandidate(text, "", self._section.sentences[-1], 0, Skill.MAIN_IDEA)

    def _filter_novel(
        self, source: _CandidateSource, selected: Sequence[QuestionCandidate]
    ) -> Iterator[QuestionCandidate]:
        """Yield the candidates that overlap none of `selected`, and whose answer is not already explained."""
        for candidate in filter(None, source):
            is_explained = not candidate.distractors and _reveals_answer(self._explained_text, candidate)
            if not is_explained and not any(are_overlapping(candidate, other) for other in selected):
                yield candidate


def _get_display_order(candidate: QuestionCandidate) -> tuple[bool, bool, int]:
    """Return a sort key: passage order, then the questions on the whole section."""
    return candidate.skill == Skill.MAIN_IDEA, candidate.skill == Skill.SEQUENCE, candidate.sentence


def are_overlapping(first: QuestionCandidate, second: QuestionCandidate) -> bool:
    """Return whether two candidates ask the same thing, or one displays the answer of the other."""
    if compute_mutual_recall(first.text, second.text) > _DUPLICATE_RECALL_THRESHOLD:
        return True
    if compute_mutual_recall(first.answer, second.answer) > _DUPLICATE_RECALL_THRESHOLD:
        return True
    if not first.answer or not second.answer:
        return False
    sentence_skills = (Skill.LITERAL, Skill.CAUSE, Skill.INFERENCE, Skill.EVIDENCE, Skill.REFERENCE)
    if (
        first.sentence == second.sentence
        and first.skill in sentence_skills
        and second.skill in sentence_skills
    ):
        return True
    return _leaks_answer(first, second) or _leaks_answer(second, first)


def _leaks_answer(source: QuestionCandidate, target: QuestionCandidate) -> bool:
    """Return whether the text of `source` has the answer of `target`, from the sentence that `target` asks on."""
    shares_sentence = target.sentence in (source.sentence, *source.supporting_sentences)
    return shares_sentence and not target.distractors and _reveals_answer(source.text, target)


def _reveals_answer(text: str, candidate: QuestionCandidate) -> bool:
    return contains_answer(text, [candidate.answer], candidate.text)
