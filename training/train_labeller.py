"""Train the worksheet labeller on generated layouts: python -m training.train_labeller DATA_DIRECTORY"""

import argparse
import json
import random
import re
from collections import Counter
from pathlib import Path

import torch
from safetensors.numpy import save_file
from torch import nn

from training.layouts.document import PHRASES_PATH
from training.layouts.generator import generate_document
from training.layouts.sources import load_sources
from tutor_cli.lesson_io.layout.features import WORD_FEATURE_PREFIXES, extract_features
from tutor_cli.lesson_io.layout.labeller import WEIGHTS_PATH, Label
from tutor_cli.text.lexicon import FUNCTION_WORDS

WIDTH = 64
STATE_SIZE = 48
BATCH_SIZE = 16
LEARNING_RATE = 6e-3
FEATURE_DROPOUT = 0.12
WORD_DROPOUT = 0.2  # real files use words that the generator lacks
MIN_FEATURE_COUNT = 8
VALIDATION_DOCUMENTS = 96
_PADDING_LABEL = -100

type Example = tuple[
    torch.Tensor, torch.Tensor, torch.Tensor
]  # feature indexes, features per segment, labels


class Network(nn.Module):
    """The network that `labeller.label_segments` runs in numpy."""

    def __init__(self, feature_count: int) -> None:
        super().__init__()
        self.embedding = nn.EmbeddingBag(feature_count, WIDTH, mode="sum")
        nn.init.normal_(self.embedding.weight, std=0.03)
        self.window = nn.Linear(3 * WIDTH, WIDTH)
        self.gru = nn.GRU(WIDTH, STATE_SIZE, bidirectional=True)
        self.output = nn.Linear(WIDTH + 2 * STATE_SIZE, len(Label))

    def forward(self, batch: list[Example], keep_rates: torch.Tensor) -> torch.Tensor:
        indexes = torch.cat([example[0] for example in batch])
        counts = torch.cat([example[1] for example in batch])
        # Not rescaled, and disabled for some batches, so that a missing feature looks as it does at run time.
        is_dropout_enabled = self.training and random.random() < 0.8
        weights = torch.bernoulli(keep_rates[indexes]) if is_dropout_enabled else None
        sums = self.embedding(indexes, counts.cumsum(0) - counts, per_sample_weights=weights).relu()
        inputs = nn.utils.rnn.pad_sequence(
            sums.split([len(example[1]) for example in batch])
        )  # (T, B, width)
        padded = nn.functional.pad(inputs, (0, 0, 0, 0, 1, 1))
        local = self.window(torch.cat([padded[:-2], inputs, padded[2:]], dim=2)).relu()
        states, _ = self.gru(local)
        return self.output(torch.cat([local, states], dim=2))


def select_features(counts: Counter[str]) -> list[str]:
    """Return the frequent features, without those of words that occur only in the lessons' content."""
    words = set(re.findall(r"[^\W\d_]+", PHRASES_PATH.read_text("utf-8").lower())) | FUNCTION_WORDS
    return sorted(
        name
        for name, count in counts.items()
        if count >= MIN_FEATURE_COUNT
        and (not name.startswith(WORD_FEATURE_PREFIXES) or name.partition("=")[2] in words)
    )


def build_examples(data_directory: Path, document_count: int) -> tuple[list[str], list[Example]]:
    """Return the feature names and `document_count` encoded documents."""
    sources = load_sources(data_directory)
    documents = []
    for seed in range(document_count):
        segments, labels = generate_document(random.Random(seed), sources)
        documents.append((extract_features(segments), labels))
    names = select_features(Counter(name for rows, _ in documents for row in rows for name in row))
    feature_indexes = {name: index for index, name in enumerate(names)}
    label_indexes = {label: index for index, label in enumerate(Label)}
    examples = []
    for rows, labels in documents:
        encoded = [[feature_indexes[name] for name in row if name in feature_indexes] for row in rows]
        examples.append(
            (
                torch.tensor([index for row in encoded for index in row]),
                torch.tensor([len(row) for row in encoded]),
                torch.tensor([label_indexes[label] for label in labels]),
            )
        )
    return names, examples


def build_batches(examples: list[Example]) -> list[list[Example]]:
    """Return `examples` in shuffled batches of similar length."""
    ordered = sorted(examples, key=lambda example: len(example[2]) + 4 * random.random())
    batches = [ordered[start : start + BATCH_SIZE] for start in range(0, len(ordered), BATCH_SIZE)]
    random.shuffle(batches)
    return batches


def pad_labels(batch: list[Example]) -> torch.Tensor:
    return nn.utils.rnn.pad_sequence([example[2] for example in batch], padding_value=_PADDING_LABEL)


def train_network(names: list[str], examples: list[Example], epoch_count: int) -> Network:
    validation, training = examples[:VALIDATION_DOCUMENTS], examples[VALIDATION_DOCUMENTS:]
    keep_rates = 1 - torch.tensor(
        [WORD_DROPOUT if name.startswith(WORD_FEATURE_PREFIXES) else FEATURE_DROPOUT for name in names]
    )
    network = Network(len(names))
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    step_count = epoch_count * len(build_batches(training))
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, LEARNING_RATE, total_steps=step_count, pct_start=0.1
    )
    for epoch in range(1, epoch_count + 1):
        network.train()
        for batch in build_batches(training):
            logits = network(batch, keep_rates).flatten(0, 1)
            loss = nn.functional.cross_entropy(logits, pad_labels(batch).flatten(), label_smoothing=0.02)
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            schedule.step()
        network.eval()
        with torch.no_grad():
            expected = pad_labels(validation)
            is_correct = network(validation, keep_rates).argmax(dim=2) == expected
        accuracy = is_correct[expected != _PADDING_LABEL].float().mean()
        print(f"epoch {epoch}: accuracy {accuracy:.4f} on generated layouts", flush=True)
    return network


def estimate_transitions(examples: list[Example]) -> torch.Tensor:
    """Return the log probability of each label (column) after each label (row)."""
    pairs = torch.cat([labels[:-1] * len(Label) + labels[1:] for _, _, labels in examples])
    counts = torch.bincount(pairs, minlength=len(Label) ** 2).reshape(len(Label), -1) + 1
    return (counts / counts.sum(dim=1, keepdim=True)).log()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("--documents", type=int, default=3000)
    parser.add_argument("--networks", type=int, default=2)
    parser.add_argument("--output", type=Path, default=WEIGHTS_PATH)
    parser.add_argument("--epochs", type=int, default=3)
    arguments = parser.parse_args()
    random.seed(0)
    torch.manual_seed(0)
    torch.set_num_threads(1)
    names, examples = build_examples(arguments.data_directory, arguments.documents)
    print(f"{sum(len(example[2]) for example in examples)} segments, {len(names)} features", flush=True)
    states = []
    for _ in range(arguments.networks):
        states.append(train_network(names, examples, arguments.epochs).state_dict())
        tensors = {name: torch.stack([state[name] for state in states]).half().numpy() for name in states[0]}
        tensors["transitions"] = estimate_transitions(examples).half().numpy()
        save_file(tensors, arguments.output, {"features": json.dumps(names)})


if __name__ == "__main__":
    main()
