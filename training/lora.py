"""Low-rank adaptation (LoRA) of a dictionary of pretrained weights."""

from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from training.base_models import get_base_file

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# bf16 is several times faster than fp32 with hardware support, and tens of times slower without it.
_SUPPORTS_BF16 = DEVICE == "cuda" or bool(torch.cpu.get_capabilities().get("avx512_bf16"))
DTYPE = torch.bfloat16 if _SUPPORTS_BF16 else torch.float32


class LoraModel:
    """Frozen base weights and trainable parameters, named as `merge_lora_weights` expects."""

    def __init__(self, role: str, should_adapt: Callable[[str], bool], rank: int) -> None:
        """Load the base model for `role` and add factors of `rank` to each matrix that `should_adapt` selects."""
        weights = load_file(get_base_file(role, "model.safetensors"), device=DEVICE)
        self.base_weights = {name: tensor.to(DTYPE) for name, tensor in weights.items()}
        self.parameters: dict[str, Tensor] = {}
        for name, tensor in weights.items():
            if tensor.dim() == 2 and should_adapt(name):
                row_count, column_count = tensor.shape
                self.register_parameter(f"{name}.up", torch.zeros(row_count, rank))
                self.register_parameter(f"{name}.down", torch.randn(rank, column_count) * column_count**-0.5)

    def register_parameter(self, name: str, initial_value: Tensor) -> None:
        """Store a trainable fp32 copy of `initial_value`, which overrides any base weight called `name`."""
        self.parameters[name] = initial_value.to(DEVICE, torch.float32).clone().requires_grad_()

    def __getitem__(self, name: str) -> Tensor:
        return self.parameters[name].to(DTYPE) if name in self.parameters else self.base_weights[name]

    def apply_linear(self, inputs: Tensor, name: str, *, transposed: bool = False) -> Tensor:
        """Apply the linear layer `name` and its LoRA update. A `transposed` weight is stored as (in, out)."""
        flattened = inputs.reshape(-1, inputs.shape[-1])
        weight = self[f"{name}.weight"]
        outputs = torch.addmm(self[f"{name}.bias"], flattened, weight if transposed else weight.T)
        if f"{name}.weight.up" in self.parameters:
            up_factor = self[f"{name}.weight.up"]
            down_factor = self[f"{name}.weight.down"]
            if transposed:
                outputs.addmm_(flattened @ up_factor, down_factor)
            else:
                outputs.addmm_(flattened @ down_factor.T, up_factor.T)
        return outputs.view(*inputs.shape[:-1], -1)

    def apply_layer_norm(self, inputs: Tensor, name: str, epsilon: float) -> Tensor:
        """Apply the layer normalization `name` to the last dimension of `inputs`."""
        return torch.layer_norm(
            inputs, inputs.shape[-1:], self[f"{name}.weight"], self[f"{name}.bias"], epsilon
        )

    def save_adapter(self, path: Path) -> None:
        """Write the trainable parameters to `path` in fp16."""
        save_file({name: tensor.detach().half().cpu() for name, tensor in self.parameters.items()}, path)

    def load_adapter(self, path: Path) -> None:
        """Replace the trainable parameters with those stored at `path`."""
        for name, tensor in load_file(path).items():
            self.register_parameter(name, tensor)
