"""Train the cross-encoder's LoRA adapter: python -m training.train_cross_encoder DATA"""

import argparse
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

import torch
from torch.nn.functional import cross_entropy

from training.architectures import forward_cross_encoder
from training.base_models import load_tokenizer
from training.datasets.mixture import ExampleGroup, build_epoch
from training.datasets.utterance import TrainingExample
from training.lora import DEVICE, LoraModel
from training.trainer import train_model
from tutor_cli.domain.enums import Diagnosis
from tutor_cli.models.config import ATTENTION_MASK_VALUE
from tutor_cli.models.cross_encoder import MAX_CONTEXT_TOKENS
from tutor_cli.models.cross_encoder_inputs import GradeLabel
from tutor_cli.models.packing import PackedSequence, encode_segments, split_into_chunks
from tutor_cli.paths import get_resource_path

_SEQUENCE_TOKENS = 176
_MAX_SEGMENT_TOKENS = 100
_BATCH_SEQUENCES = 6
_MAX_OPEN_BINS = 40
_NOMINAL_BATCH_SIZE = 32
_LABEL_SMOOTHING = 0.01
_DIAGNOSIS_LOSS_WEIGHT = 0.4
_IGNORED_LABEL = -1
_LORA_RANK = 24
_FROZEN_LAYER_COUNT = 3  # saves their backward pass


@dataclass
class SequenceBin:
    sequence: PackedSequence = field(default_factory=PackedSequence)
    examples: list[TrainingExample] = field(default_factory=list)


def pack_groups(groups: Iterable[ExampleGroup], encode: Callable[[str], list[int]]) -> list[SequenceBin]:
    """Pack `groups` into sequences of at most `_SEQUENCE_TOKENS` tokens, by best fit."""
    closed_bins = []
    open_bins: list[SequenceBin] = []
    for group in groups:
        context_ids = encode_segments(group[0].model_input.context, encode, MAX_CONTEXT_TOKENS)
        capacity = _SEQUENCE_TOKENS - len(context_ids)
        max_tokens = min(_MAX_SEGMENT_TOKENS, capacity)
        encoded = [encode_segments(example.model_input.segments, encode, max_tokens) for example in group]
        examples = iter(group)
        for chunk in split_into_chunks(encoded, capacity):
            max_length = capacity - sum(map(len, chunk))
            open_bins.sort(key=lambda candidate: -len(candidate.sequence))
            target = next(
                (candidate for candidate in open_bins if len(candidate.sequence) <= max_length), None
            )
            if target is None:
                target = SequenceBin()
                open_bins.append(target)
            target.sequence.append_group(context_ids, chunk)
            target.examples += [next(examples) for _ in chunk]
            if len(open_bins) > _MAX_OPEN_BINS:
                closed_bins.append(open_bins.pop(0))
    return closed_bins + open_bins


def compute_loss(model: LoraModel, batch: list[SequenceBin]) -> torch.Tensor:
    """Return the summed label and diagnosis losses, so that an example's weight is independent of batch size."""
    logits = forward_cross_encoder(model, [sequence_bin.sequence for sequence_bin in batch])
    examples = [example for sequence_bin in batch for example in sequence_bin.examples]
    log_probs = logits[:, : len(GradeLabel)].log_softmax(1)
    is_allowed = torch.tensor(
        [[label in row.labels for label in GradeLabel] for row in examples], device=DEVICE
    )
    log_likelihoods = log_probs.masked_fill(~is_allowed, ATTENTION_MASK_VALUE).logsumexp(1)
    label_loss = -torch.lerp(log_likelihoods, log_probs.mean(1), _LABEL_SMOOTHING).sum()
    diagnoses = [
        list(Diagnosis).index(row.diagnosis) if row.diagnosis else _IGNORED_LABEL for row in examples
    ]
    diagnosis_loss = cross_entropy(
        logits[:, len(GradeLabel) :],
        torch.tensor(diagnoses, device=DEVICE),
        ignore_index=_IGNORED_LABEL,
        reduction="sum",
    )
    return (label_loss + _DIAGNOSIS_LOSS_WEIGHT * diagnosis_loss) / _NOMINAL_BATCH_SIZE


def _is_adapted(weight_name: str) -> bool:
    match = re.search(r"\.layer\.(\d+)", weight_name)
    return match is not None and int(match[1]) >= _FROZEN_LAYER_COUNT


def initialize_model() -> LoraModel:
    """Return the entailment model with label and diagnosis outputs, initialized from its three classes."""
    model = LoraModel("judge", _is_adapted, _LORA_RANK)
    contradiction, entailment, neutral = model["classifier.weight"].float()
    zeros = torch.zeros_like(neutral)
    label_weights = [(contradiction + neutral) / 2, entailment, neutral / 2, zeros, zeros]
    diagnosis_weights = [contradiction / 2, neutral / 2, zeros, zeros, zeros]
    model.register_parameter("classifier.weight", torch.stack([*label_weights, *diagnosis_weights]))
    model.register_parameter("classifier.bias", torch.tensor([0.0, 0, -1, -1, -2, 0, 0, 0, 0, 0]))
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", metavar="DATA", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2], help="one seed per epoch")
    parser.add_argument("--resume", type=Path, help="an adapter or checkpoint to resume from")
    parser.add_argument("--rate", dest="learning_rate", type=float, default=1e-3)
    parser.add_argument(
        "--out", dest="output_path", type=Path, default=get_resource_path("exported_models/judge.safetensors")
    )
    arguments = parser.parse_args()
    torch.manual_seed(0)
    model = initialize_model()
    if arguments.resume:
        model.load_adapter(arguments.resume)
    groups = (group for seed in arguments.seeds for group in build_epoch(arguments.data_directory, seed))
    bins = pack_groups(groups, cache(load_tokenizer("judge")))
    batches = [bins[start : start + _BATCH_SEQUENCES] for start in range(0, len(bins), _BATCH_SEQUENCES)]
    train_model(model, batches, partial(compute_loss, model), arguments.learning_rate, arguments.output_path)


if __name__ == "__main__":
    main()
