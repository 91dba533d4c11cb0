"""Labelling of a document's segments by an ensemble of small GRUs, which `training.train_labeller` fits."""

import json
import re
from collections.abc import Sequence
from enum import StrEnum, auto
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from tutor_cli.lesson_io.layout.features import KEY_HEADING_PATTERN, extract_features
from tutor_cli.lesson_io.layout.markers import MarkerType, group_lists
from tutor_cli.lesson_io.layout.segments import Segment
from tutor_cli.lesson_io.worksheet.labels import parse_field
from tutor_cli.lesson_io.worksheet.line_scanner import Line

WEIGHTS_PATH = Path(__file__).with_name("labeller.safetensors")

type Array = NDArray[np.float32]


class Label(StrEnum):
    """The role of a segment. The order is that of the network's outputs."""

    TITLE = auto()
    PASSAGE = auto()
    INSTRUCTION = auto()  # also the heading of a section
    QUESTION = auto()
    CONTINUATION = auto()  # more of the question or option above
    OPTION = auto()
    ANSWER = auto()  # to the question above
    KEY = auto()  # an entry in a list of answers
    EXPLANATION = auto()  # of an answer
    GLOSSARY = auto()
    DRILL = auto()  # an exercise that is not about a passage
    BOILERPLATE = auto()


_LIST_WEIGHT = 0.45
_CONTIGUOUS_LIST_WEIGHT = 0.75
_TRANSITION_WEIGHT = 0.3
_EXPLICIT_LABEL_BIAS = 6.0
_ANSWER_LIST_PATTERN = re.compile(r"\(?(?:\d+[.)] .{1,80}\b\d+|i[.)].{1,80}\bii)[.)]", re.IGNORECASE)
_KEY_FILE_LABELS = (Label.INSTRUCTION, Label.KEY, Label.EXPLANATION, Label.BOILERPLATE)
# Added to the logits. A missing question costs the teacher more than an extra one, and a wrong answer most.
_LABEL_BIASES = {Label.ANSWER: -1.0, Label.DRILL: -1.5}


@cache
def _load_weights() -> tuple[dict[str, int], dict[str, Array]]:
    """Return the embedding index of each feature, and the tensors by name, stacked over the networks."""
    with safe_open(WEIGHTS_PATH, "np") as file:
        feature_names = json.loads(file.metadata()["features"])
        tensors = {name: file.get_tensor(name).astype(np.float32) for name in file.keys()}  # noqa: SIM118
    return {name: index for index, name in enumerate(feature_names)}, tensors


def label_segments(segments: Sequence[Segment]) -> list[Label]:
    """Return the most probable label of each of `segments`, given the whole document."""
    if not segments:
        return []
    feature_indexes, tensors = _load_weights()
    rows = [
        [feature_indexes[name] for name in row if name in feature_indexes]
        for row in extract_features(segments)
    ]
    networks = [
        {name: tensor[index] for name, tensor in tensors.items() if name != "transitions"}
        for index in range(len(tensors["output.bias"]))
    ]
    logits = np.mean([_run_network(rows, network) for network in networks], axis=0)
    _pool_list_logits(segments, logits)
    logits += np.array([_LABEL_BIASES.get(label, 0) for label in Label], dtype=np.float32)
    labels = list(Label)
    for index, segment in enumerate(segments):
        for label in _get_explicit_labels(segment, logits[index + 1 : index + 2]):
            logits[index, labels.index(label)] += _EXPLICIT_LABEL_BIAS
    is_in_key_file = [segment.is_in_key_file for segment in segments]
    logits[np.ix_(is_in_key_file, [label not in _KEY_FILE_LABELS for label in Label])] = -np.inf
    return [labels[index] for index in _decode_viterbi(logits, _TRANSITION_WEIGHT * tensors["transitions"])]


def _get_explicit_labels(segment: Segment, next_logits: Array) -> tuple[Label, ...]:
    """Return the labels that `segment` declares: by a field such as "Answer:", or by "?" above an option."""
    if segment.text.endswith("?") and not segment.marker.text and next_logits.size:
        return (
            (Label.QUESTION, Label.CONTINUATION) if list(Label)[next_logits.argmax()] is Label.OPTION else ()
        )
    prefix, _, remainder = segment.text[:200].partition(": ")
    if KEY_HEADING_PATTERN.fullmatch(prefix) and _ANSWER_LIST_PATTERN.match(remainder):
        return (Label.KEY,)
    name, value = parse_field(Line(0, segment.text)) or ("", "")
    return (Label.ANSWER, Label.KEY) if name == "answer" and value and segment.text[0].isalpha() else ()


def _pool_list_logits(segments: Sequence[Segment], logits: Array) -> None:
    """Move the `logits` of each list's members towards their mean, since members tend to share a label.

    An instruction divides a list, because a drill can continue the numbering of the questions.
    """
    is_unmarked = np.array([not segment.marker.text for segment in segments])
    section_indexes = np.cumsum(is_unmarked & (logits.argmax(axis=1) == list(Label).index(Label.INSTRUCTION)))
    groups = [
        list(group)
        for members in group_lists([segment.marker for segment in segments])
        for _, group in groupby(members, lambda index: section_indexes[index])
    ]
    weights = [
        _CONTIGUOUS_LIST_WEIGHT if group[-1] - group[0] < len(group) else _LIST_WEIGHT for group in groups
    ]
    styles = [(segment.marker.type, segment.block.level) for segment in segments]
    for (marker_type, _), indexes in groupby(range(len(segments)), styles.__getitem__):
        if marker_type in (MarkerType.BULLET, MarkerType.CHECKBOX):
            groups.append(list(indexes))
            weights.append(_LIST_WEIGHT)
    for members, weight in zip(groups, weights, strict=True):
        logits[members] += weight * (logits[members].mean(axis=0) - logits[members])


def _decode_viterbi(logits: Array, transitions: Array) -> list[int]:
    """Return the label indexes that maximize the sum of their `logits` and `transitions`."""
    scores = logits[0]
    predecessors = []
    for row in logits[1:]:
        candidates = scores[:, None] + transitions  # (previous label, label)
        predecessors.append(candidates.argmax(axis=0))
        scores = candidates.max(axis=0) + row - scores.max()
    path = [int(scores.argmax())]
    for indexes in reversed(predecessors):
        path.append(int(indexes[path[-1]]))
    return path[::-1]


def _run_network(rows: list[list[int]], tensors: dict[str, Array]) -> Array:
    """Return the logits of the segments whose feature indexes are `rows`."""
    inputs = np.maximum(np.stack([tensors["embedding.weight"][row].sum(axis=0) for row in rows]), 0)
    padded = np.pad(inputs, ((1, 1), (0, 0)))
    windows = np.hstack([padded[:-2], inputs, padded[2:]])  # (segments, 3 * width)
    local = np.maximum(windows @ tensors["window.weight"].T + tensors["window.bias"], 0)
    forward_states = _run_gru(local, tensors, "")
    backward_states = _run_gru(local[::-1], tensors, "_reverse")[::-1]
    states = np.hstack([local, forward_states, backward_states])
    logits: Array = states @ tensors["output.weight"].T + tensors["output.bias"]
    return logits


def _run_gru(inputs: Array, tensors: dict[str, Array], suffix: str) -> Array:
    """Return the hidden states of the GRU direction whose tensor names end in `suffix`."""
    projections = inputs @ tensors[f"gru.weight_ih_l0{suffix}"].T + tensors[f"gru.bias_ih_l0{suffix}"]
    weight, bias = tensors[f"gru.weight_hh_l0{suffix}"], tensors[f"gru.bias_hh_l0{suffix}"]
    size = weight.shape[1]
    states = np.zeros((len(inputs) + 1, size), dtype=np.float32)
    for index, projection in enumerate(projections):
        recurrent = weight @ states[index] + bias
        gates = 0.5 + 0.5 * np.tanh(0.5 * (projection[: 2 * size] + recurrent[: 2 * size]))  # reset, update
        candidate = np.tanh(projection[2 * size :] + gates[:size] * recurrent[2 * size :])
        states[index + 1] = candidate + gates[size:] * (states[index] - candidate)
    return states[1:]
