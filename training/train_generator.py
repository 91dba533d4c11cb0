"""Train the generator's LoRA adapter: python -m training.train_generator DATA"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby
from pathlib import Path

import torch
from torch.nn.functional import cross_entropy

from training.architectures import forward_generator
from training.base_models import TextEncoder, load_tokenizer
from training.datasets.generation import (
    TASKS,
    GenerationExample,
    load_extractive_examples,
    load_written_examples,
)
from training.datasets.ratings import load_ratings, rebuild_prompt
from training.lora import DEVICE, LoraModel
from training.trainer import build_batches, pad_sequences, train_model
from tutor_cli.models.config import ATTENTION_MASK_VALUE
from tutor_cli.models.generator import END_TOKEN_ID, Prompt, encode_prompt, get_allowed_token_ids
from tutor_cli.models.prompts import load_task_vocabularies, split_word_pieces
from tutor_cli.paths import get_resource_path
from tutor_cli.text.lexicon import FUNCTION_WORDS

_BATCH_TOKENS = 900
_MIN_FUNCTION_WORD_COUNT = 2
_MIN_CONTENT_WORD_COUNT = 4
_RANKING_LOSS_WEIGHT = 2
_SUPERVISED_EPOCHS = 3
_SUPERVISED_LEARNING_RATE = 1.5e-3
_RANKING_EPOCHS = 2
_RANKING_LEARNING_RATE = 4e-4
_SUPERVISED_EXAMPLES_PER_RANKING_EPOCH = 3000


@dataclass(frozen=True)
class EncodedExample:
    token_ids: list[int]
    target_start: int
    allowed_token_ids: list[int]


type RankingGroup = tuple[EncodedExample, ...]  # a positive example, then zero or more negatives


def _get_min_count(word: str) -> int:
    """Return the number of targets that must use `word` for it to enter a task vocabulary."""
    return _MIN_FUNCTION_WORD_COUNT if word.strip().lower() in FUNCTION_WORDS else _MIN_CONTENT_WORD_COUNT


def write_task_vocabularies(examples: list[GenerationExample]) -> None:
    """Save, for each task, the words that are frequent in the targets of `examples` but absent from the prompts."""
    path = get_resource_path("exported_models/generator-words.json")
    # Prompts read this file, so it must be empty while the counts are taken.
    path.write_text(json.dumps(dict.fromkeys(TASKS, ())))
    word_counts: dict[str, Counter[str]] = {task: Counter() for task in TASKS}
    for example in examples:
        if example.task in word_counts:
            missing_words = set(split_word_pieces(example.target)) - set(example.build_prompt().words)
            word_counts[example.task].update(missing_words)
    vocabularies = {
        task: sorted(word for word, count in counts.items() if count >= _get_min_count(word))
        for task, counts in word_counts.items()
    }
    path.write_text(json.dumps(vocabularies, indent=0) + "\n")
    load_task_vocabularies.cache_clear()


def encode_example(prompt: Prompt, target: str, encode_text: TextEncoder) -> EncodedExample | None:
    """Encode `prompt` and `target`, or return None if constrained decoding cannot produce `target`."""
    target_pieces = split_word_pieces(target)
    if not set(target_pieces) <= set(prompt.words):
        return None
    prompt_ids = encode_prompt(prompt.text, encode_text)
    target_ids = [token_id for piece in target_pieces for token_id in encode_text(piece)]
    allowed_ids = get_allowed_token_ids(prompt.words, encode_text)
    return EncodedExample([*prompt_ids, *target_ids, END_TOKEN_ID], len(prompt_ids), allowed_ids)


def build_ranking_groups(encode_text: TextEncoder) -> Iterator[RankingGroup]:
    """Yield each acceptable text of the first rating round with the unacceptable texts for the same context."""
    for (task, context), ratings in groupby(
        load_ratings("*-01"), lambda rating: (rating.task, rating.context)
    ):
        prompt = rebuild_prompt(task, context)
        positives: list[EncodedExample] = []
        negatives: list[EncodedExample] = []
        for rating in ratings:
            if example := encode_example(prompt, rating.text, encode_text):
                (positives if rating.is_acceptable else negatives).append(example)
        for positive in positives:
            yield (positive, *negatives)


def compute_loss(model: LoraModel, groups: list[RankingGroup]) -> torch.Tensor:
    """Return the likelihood and ranking loss of `groups` per target token, over the allowed tokens only."""
    batch = [example for group in groups for example in group]
    hidden = forward_generator(model, pad_sequences([example.token_ids[:-1] for example in batch]))
    vocabulary = sorted({token_id for example in batch for token_id in example.allowed_token_ids})
    column_by_token = {token_id: column for column, token_id in enumerate(vocabulary)}
    mask = torch.full((len(batch), len(vocabulary)), ATTENTION_MASK_VALUE, device=DEVICE)
    rows = []
    positions = []
    targets = []
    for row, example in enumerate(batch):
        mask[row, [column_by_token[token_id] for token_id in example.allowed_token_ids]] = 0
        for position in range(example.target_start, len(example.token_ids)):
            rows.append(row)
            positions.append(position - 1)
            targets.append(column_by_token[example.token_ids[position]])
    output_embeddings = model["transformer.wte.weight"][vocabulary].float()
    logits = hidden[rows, positions].float() @ output_embeddings.T + mask[rows]
    token_losses = cross_entropy(logits, torch.tensor(targets, device=DEVICE), reduction="none")
    row_indexes = torch.tensor(rows, device=DEVICE)
    sequence_losses = token_losses.new_zeros(len(batch)).index_add(0, row_indexes, token_losses)
    total_loss = token_losses.new_zeros(())
    for losses in torch.split(sequence_losses, [len(group) for group in groups]):
        ranking_loss = (losses[0] - losses).logsumexp(0)  # zero for a group without negatives
        total_loss = total_loss + (losses[0] + _RANKING_LOSS_WEIGHT * ranking_loss)
    return total_loss / sum(len(group[0].token_ids) - group[0].target_start for group in groups)


def _count_group_tokens(group: RankingGroup) -> int:
    """Return the approximate number of tokens in `group`, based on its positive example."""
    return len(group) * len(group[0].token_ids)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", metavar="DATA", type=Path)
    parser.add_argument(
        "--resume", type=Path, help="an adapter from the supervised stage; runs the ranking stage only"
    )
    parser.add_argument(
        "--out",
        dest="output_path",
        type=Path,
        default=get_resource_path("exported_models/generator.safetensors"),
    )
    arguments = parser.parse_args()
    rng = random.Random(0)
    torch.manual_seed(0)

    examples = list(load_written_examples())
    write_task_vocabularies(examples)
    examples += load_extractive_examples(arguments.data_directory)
    encode_text = cache(load_tokenizer("generator"))
    supervised_groups: list[RankingGroup] = [
        (encoded,)
        for example in examples
        if (encoded := encode_example(example.build_prompt(), example.target, encode_text))
    ]
    model = LoraModel("generator", lambda name: ".c_" in name, rank=32)

    def train_epochs(epochs: list[list[RankingGroup]], learning_rate: float) -> None:
        print([len(epoch) for epoch in epochs], "examples", flush=True)
        batches = [
            batch
            for epoch in epochs
            for batch in build_batches(epoch, _count_group_tokens, _BATCH_TOKENS, rng)
        ]
        train_model(model, batches, partial(compute_loss, model), learning_rate, arguments.output_path)

    if arguments.resume:
        model.load_adapter(arguments.resume)
    else:
        train_epochs([supervised_groups] * _SUPERVISED_EPOCHS, _SUPERVISED_LEARNING_RATE)
    ranking_groups = list(build_ranking_groups(encode_text))
    ranking_epochs = [
        ranking_groups + rng.sample(supervised_groups, _SUPERVISED_EXAMPLES_PER_RANKING_EPOCH)
        for _ in range(_RANKING_EPOCHS)
    ]
    train_epochs(ranking_epochs, _RANKING_LEARNING_RATE)


if __name__ == "__main__":
    main()
