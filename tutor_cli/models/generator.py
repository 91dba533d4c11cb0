"""Lexically constrained beam search over DistilGPT-2 (role "generator")."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from tutor_cli.models.activations import log_softmax
from tutor_cli.models.config import GENERATOR_CONFIG
from tutor_cli.models.kv_cache import BeamKvCache
from tutor_cli.models.session import OnnxSession

END_TOKEN_ID = GENERATOR_CONFIG.end_token_id
UNLIMITED_QUOTA = ""  # the quota key of a word that may occur any number of times

_MAX_PROMPT_TEXT_TOKENS = GENERATOR_CONFIG.max_input_tokens - 1  # excluding the start token
_MAX_CACHED_WORDS = 8192
_BEAM_PRUNING_MARGIN = 5.0  # a beam whose log-probability is this far below the best is pruned


@dataclass(frozen=True)
class Prompt:
    """The generator's input text and decoding constraints."""

    text: str
    words: Mapping[str, str]  # each allowed word, with its leading space, and its key in `quotas`
    quotas: Mapping[str, int] = field(default_factory=dict)  # the maximum number of occurrences per key
    max_new_tokens: int = 32
    task: str = ""  # `task` and `context` are the cross-encoder's inputs for reranking
    context: str = ""
    speculative_prefix: str = ""  # a probable start of the output, evaluated in the prompt's forward pass


@dataclass(frozen=True)
class Hypothesis:
    """A generated utterance."""

    text: str
    score: float  # the sum of its tokens' log-probabilities


@dataclass
class _TrieNode:
    """A node in the trie of the allowed words' tokens, which prevents mixing the subwords of two words."""

    children: dict[int, _TrieNode] = field(default_factory=dict)
    quota_key: str | None = None  # None unless a word ends at this node


@dataclass(frozen=True)
class _Beam:
    token_ids: tuple[int, ...]
    score: float
    node: _TrieNode
    used_quota_keys: tuple[str, ...]  # one for each completed word


def encode_prompt(text: str, encode: Callable[[str], Sequence[int]]) -> list[int]:
    """Return the start token and the token ids of `text`, truncated on the left to the input limit."""
    return [GENERATOR_CONFIG.start_token_id, *encode(text)[-_MAX_PROMPT_TEXT_TOKENS:]]


def get_allowed_token_ids(words: Iterable[str], encode: Callable[[str], Sequence[int]]) -> list[int]:
    """Return the sorted, distinct token ids of `words` and the end token."""
    return sorted({END_TOKEN_ID, *(token_id for word in words for token_id in encode(word))})


class Generator:
    """Generates utterances that contain only a prompt's allowed words."""

    def __init__(self, device: str) -> None:
        self.session = OnnxSession(GENERATOR_CONFIG.role, device)
        self._encode_word = lru_cache(maxsize=_MAX_CACHED_WORDS)(self.session.encode)

    def generate_hypotheses(self, prompt: Prompt, beam_count: int = 4) -> list[Hypothesis]:
        """Return at most `beam_count` hypotheses for `prompt`, in order of descending score."""
        root = self._build_trie(prompt.words)
        allowed_ids = get_allowed_token_ids(prompt.words, self._encode_word)
        kv_cache = BeamKvCache(self.session, allowed_ids, encode_prompt(prompt.text, self.session.encode))
        logits = kv_cache.compute_logits([()], [tuple(self.session.encode(prompt.speculative_prefix))])
        active_beams = [_Beam((), 0.0, root, ())]
        finished_beams: list[_Beam] = []
        for _ in range(prompt.max_new_tokens):
            log_probs = log_softmax(logits)
            scores = log_probs + np.array([[beam.score] for beam in active_beams], np.float32)
            next_beams: list[_Beam] = []
            for flat_index in np.argsort(-scores, axis=None, kind="stable").tolist():
                row, column = divmod(flat_index, len(allowed_ids))
                if len(next_beams) + len(finished_beams) >= beam_count:
                    break
                best_score = max((beam.score for beam in (*next_beams, *finished_beams)), default=-np.inf)
                if scores[row, column] < best_score - _BEAM_PRUNING_MARGIN:
                    break
                token_id = allowed_ids[column]
                beam = _extend_beam(active_beams[row], token_id, float(log_probs[row, column]), root, prompt)
                if beam is None:
                    continue
                if token_id == END_TOKEN_ID:
                    finished_beams.append(beam)
                else:
                    next_beams.append(beam)
            if not next_beams:
                break
            active_beams = next_beams
            logits = kv_cache.compute_logits([beam.token_ids for beam in active_beams])
        finished_beams.sort(key=lambda beam: -beam.score)
        return [self._decode_beam(beam) for beam in finished_beams]

    def _build_trie(self, quota_key_by_word: Mapping[str, str]) -> _TrieNode:
        root = _TrieNode()
        for word, quota_key in quota_key_by_word.items():
            node = root
            for token_id in self._encode_word(word):
                node = node.children.setdefault(token_id, _TrieNode())
            node.quota_key = quota_key
        return root

    def _decode_beam(self, beam: _Beam) -> Hypothesis:
        text = self.session.tokenizer.decode(list(beam.token_ids[:-1]))  # without the end token
        return Hypothesis(text.strip(), beam.score)


def _extend_beam(
    beam: _Beam, token_id: int, log_prob: float, root: _TrieNode, prompt: Prompt
) -> _Beam | None:
    """Return `beam` with `token_id` appended, or None if that leaves the trie or exceeds a quota."""
    node = beam.node.children.get(token_id)
    used_quota_keys = beam.used_quota_keys
    if node is None:  # `token_id` does not continue the current word, so that word must be complete
        quota_key = beam.node.quota_key
        if quota_key is None or _is_quota_exhausted(quota_key, used_quota_keys, prompt):
            return None
        used_quota_keys = (*used_quota_keys, quota_key)
        node = root if token_id == END_TOKEN_ID else root.children.get(token_id)
    if node is None:
        return None
    if node.quota_key and not node.children and _is_quota_exhausted(node.quota_key, used_quota_keys, prompt):
        return None  # every continuation would be rejected, so prune the beam one step early
    return _Beam((*beam.token_ids, token_id), beam.score + log_prob, node, used_quota_keys)


def _is_quota_exhausted(quota_key: str, used_quota_keys: tuple[str, ...], prompt: Prompt) -> bool:
    return quota_key != UNLIMITED_QUOTA and used_quota_keys.count(quota_key) >= prompt.quotas[quota_key]
