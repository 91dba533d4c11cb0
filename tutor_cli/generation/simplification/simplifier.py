"""Rewording of a text in easier English, with checks that it keeps its meaning and leaks no answer."""

from collections.abc import Sequence
from dataclasses import dataclass

from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.lesson import Question
from tutor_cli.generation.backend import Backends
from tutor_cli.generation.simplification.clause_splitting import split_clauses
from tutor_cli.generation.simplification.glossing import insert_gloss, iter_glosses
from tutor_cli.generation.simplification.line_breaking import break_lines
from tutor_cli.generation.simplification.question_restructuring import restructure_question
from tutor_cli.generation.simplification.word_substitution import substitute_words
from tutor_cli.nlu.answer_leakage import contains_answer_token
from tutor_cli.nlu.authored_wordings import get_tested_tokens, leaks_answer
from tutor_cli.nlu.word_lookup import Glossary
from tutor_cli.text.lexical_overlap import contains_lemma
from tutor_cli.text.sentence_segmentation import split_sentences
from tutor_cli.text.tokenization import get_content_tokens, tokenize

PARAPHRASE_THRESHOLD = 0.4
_MAX_GLOSSES = 3
_MAX_TEXT_CHARACTERS = 1200


@dataclass(frozen=True)
class Simplifier:
    """Rewords texts while the answers to `open_questions` must stay hidden.

    Attributes:
        open_questions: The pending question, followed by those that are still to be asked.
        glossary: The lesson's terms and their meanings.
        backends: The judge and the sense ranker, if the models are installed.
    """

    open_questions: Sequence[Question]
    glossary: Glossary
    backends: Backends

    def simplify_question(self, text: str) -> str | None:
        """Return an easier wording of the question `text`, or None if there is none."""
        restructured = restructure_question(text)
        return self._select_wording(
            text, restructured if restructured != text else self._split_sentences(text)
        )

    def simplify_statement(self, text: str) -> str | None:
        """Return an easier wording of the sentences `text`, possibly on several lines, or None."""
        wording = break_lines(self._select_wording(text, self._split_sentences(text)) or text)
        return None if wording == text else wording

    def gloss_words(self, text: str) -> str | None:
        """Return `text` with the meanings of its hard words and no other change, or None if it has none."""
        glossed = self._add_glosses(text, text)
        return None if glossed == text else glossed

    def is_safe(self, wording: str, original: str) -> bool:
        """Return whether `wording` reveals no more of any answer than `original` does."""
        return not any(leaks_answer(wording, original, question) for question in self.open_questions)

    def _split_sentences(self, text: str) -> str:
        sentences = [sentence.text for sentence in split_sentences([text])]
        split_texts = list(map(split_clauses, sentences))
        return text if split_texts == sentences else " ".join(split_texts)

    def _select_wording(self, original: str, restructured: str) -> str | None:
        """Return the most simplified candidate that passes the checks, with glosses, or None."""
        if len(original) > _MAX_TEXT_CHARACTERS:
            return None
        candidates = [
            substitute_words(restructured, self._is_tested),
            restructured,
            substitute_words(original, self._is_tested),
        ]
        wording = original
        for candidate in dict.fromkeys(candidates):
            if (
                candidate != original
                and self.is_safe(candidate, original)
                and self._keeps_meaning(candidate, original)
            ):
                wording = candidate
                break
        wording = self._add_glosses(wording, original)
        return None if wording == original else wording

    def _keeps_meaning(self, wording: str, original: str) -> bool:
        return self.backends.generation.score_paraphrase(original, wording) >= PARAPHRASE_THRESHOLD

    def _add_glosses(self, wording: str, original: str) -> str:
        gloss_count = 0
        for gloss in iter_glosses(wording, original, self.glossary, self.backends.nlu, self._is_tested):
            glossed = insert_gloss(wording, gloss)
            is_revealing = self._is_tested(gloss.meaning) or self._hints_at_answer(gloss.meaning, original)
            if glossed != wording and not is_revealing and self.is_safe(glossed, original):
                wording = glossed
                gloss_count += 1
            if gloss_count == _MAX_GLOSSES:
                break
        return wording

    def _is_tested(self, phrase: str) -> bool:
        """Return whether an open question asks for the meaning of a word of `phrase`."""
        tested_tokens = [token for question in self.open_questions for token in get_tested_tokens(question)]
        return any(contains_lemma(tested_tokens, token) for token in get_content_tokens(phrase))

    def _hints_at_answer(self, meaning: str, original: str) -> bool:
        """Return whether `meaning` adds to `original` a word of the answer to the pending question."""
        original_tokens = tokenize(original)
        added_text = " ".join(
            token for token in tokenize(meaning) if not contains_lemma(original_tokens, token)
        )
        return any(
            contains_answer_token(added_text, parse_answer_key(question).accepted, question.text)
            for question in self.open_questions[:1]
        )
