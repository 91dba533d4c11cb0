"""Batching and the training loop for LoRA adapters."""

import random
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import Tensor

from training.lora import DEVICE, LoraModel

_LENGTH_JITTER_TOKENS = 3  # varies the composition of batches between epochs
_WARMUP_STEPS = 40
_CHECKPOINT_INTERVAL_STEPS = 100
_MAX_GRADIENT_NORM = 1.0


def pad_sequences(sequences: Sequence[Sequence[int]]) -> Tensor:
    """Return `sequences` as one tensor, right-padded with zeros."""
    max_length = max(map(len, sequences))
    padded = [list(sequence) + [0] * (max_length - len(sequence)) for sequence in sequences]
    return torch.tensor(padded, device=DEVICE)


def build_batches[T](
    examples: Sequence[T], get_length: Callable[[T], int], batch_tokens: int, rng: random.Random
) -> list[list[T]]:
    """Group `examples` of similar length into shuffled batches of about `batch_tokens` tokens."""
    ordered = sorted(examples, key=lambda example: get_length(example) + rng.random() * _LENGTH_JITTER_TOKENS)
    batches: list[list[T]] = [[]]
    for example in ordered:
        if batches[-1] and (len(batches[-1]) + 1) * get_length(example) > batch_tokens:
            batches.append([])
        batches[-1].append(example)
    rng.shuffle(batches)
    return batches


def train_model[T](
    model: LoraModel,
    batches: Sequence[T],
    compute_loss: Callable[[T], Tensor],
    learning_rate: float,
    output_path: Path,
) -> None:
    """Train `model` with AdamW, warm-up and linear decay, and save its adapter to `output_path`.

    A checkpoint is written next to `output_path` during training and deleted at the end.
    """
    parameters = list(model.parameters.values())
    optimizer = torch.optim.AdamW(parameters, lr=learning_rate, weight_decay=0.01, fused=True)
    scheduler = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / _WARMUP_STEPS, 1 - step / len(batches))
    )
    checkpoint_path = output_path.with_suffix(".checkpoint")
    start_time = time.monotonic()
    losses = []
    for step, batch in enumerate(batches, 1):
        loss = compute_loss(batch)
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(parameters, _MAX_GRADIENT_NORM)
        optimizer.step()
        scheduler.step()
        optimizer.zero_grad()
        losses.append(loss.item())
        if step % _CHECKPOINT_INTERVAL_STEPS == 0:
            mean_loss = sum(losses[-_CHECKPOINT_INTERVAL_STEPS:]) / _CHECKPOINT_INTERVAL_STEPS
            elapsed_seconds = time.monotonic() - start_time
            print(f"step {step} of {len(batches)}, loss {mean_loss:.3f}, {elapsed_seconds:.0f} s", flush=True)
            model.save_adapter(checkpoint_path)
    model.save_adapter(output_path)
    checkpoint_path.unlink(missing_ok=True)
