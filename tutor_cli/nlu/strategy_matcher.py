"""Matching of a student's description of a reading strategy to the name of that strategy."""

from tutor_cli.text.lemmatization import lemmatize
from tutor_cli.text.lexicon import CUE_WORDS_BY_STRATEGY, NEGATIONS
from tutor_cli.text.spelling_correction import correct_spelling
from tutor_cli.text.tokenization import tokenize

_CUE_WORDS = frozenset[str]().union(*CUE_WORDS_BY_STRATEGY.values())
_KNOWLEDGE_VERBS = frozenset({"know", "get", "sure"})


def match_strategy(utterance: str) -> str | None:
    """Return the strategy with the most cue words in `utterance`, or None on a tie or a negated cue."""
    tokens = tokenize(correct_spelling(utterance, _CUE_WORDS))
    forms = [{token, lemmatize(token)} for token in tokens]
    cue_counts = {
        strategy: sum(not cue_words.isdisjoint(token_forms) for token_forms in forms)
        for strategy, cue_words in CUE_WORDS_BY_STRATEGY.items()
    }
    if not NEGATIONS.isdisjoint(tokens):
        # Only monitoring is described by a negation, as in "he does not get it".
        if tokens[0] == "i" or "monitoring" in tokens:
            return None
        has_knowledge_verb = any(token_forms & _KNOWLEDGE_VERBS for token_forms in forms)
        return "monitoring" if has_knowledge_verb or cue_counts["monitoring"] else None
    max_count = max(cue_counts.values())
    best_strategies = [strategy for strategy, count in cue_counts.items() if count == max_count]
    return best_strategies[0] if len(best_strategies) == 1 else None
