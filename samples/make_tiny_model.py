"""Writes tiny-model.safetensors: seeded random tensors of mixed dtypes, one of them diverged."""

from pathlib import Path

import torch
from safetensors.torch import save_file

torch.manual_seed(0)
gradient = (torch.randn(32, 32) * 2e4).half()  # Its tails overflow.
gradient[3, :2] = torch.nan
tensors = {
    "embed.weight": (torch.randn(100, 32) * 0.02).bfloat16(),
    "attention.weight": torch.randn(32, 32) * 0.1,
    "attention.grad": gradient,
    "attention.mask": torch.ones(16, 16, dtype=torch.bool).tril(),
    "mlp.weight": (torch.randn(64, 32) * 50).to(torch.float8_e4m3fn),
    "mlp.bias": torch.zeros(64),
    "head.weight": torch.randint(-127, 128, (10, 32), dtype=torch.int8),
    "step": torch.tensor(12000),
}
save_file(tensors, Path(__file__).with_name("tiny-model.safetensors"))
