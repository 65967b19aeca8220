"""Linear layers with their weights laid out once for oneDNN, which doubles CPU decoding speed.

Every private torch call in Lorelens is in this file, and tests hold each to the plain layer.
"""

from math import gcd
from typing import cast

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

# Its errors go straight into the logits, and it is a small part of the work.
KEPT_EXACT = "lm_head"
ROTATED_AT_ONCE = 128


class PackedLinear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.in_features, self.out_features = linear.in_features, linear.out_features
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), None)
        self.bias = linear.bias

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self.packed, self.bias, "none", [], "")


class Int8Linear(nn.Module):
    """Weights in 8 bits with a scale per output, and inputs in 8 bits with a scale per token.

    A few inputs are far larger than the rest, and would take all of the range. So inputs and
    weights are both rotated, which spreads those over their neighbours and leaves the product.
    """

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.in_features, self.out_features = linear.in_features, linear.out_features
        size = gcd(self.in_features, ROTATED_AT_ONCE)
        self.rotation = torch.tensor(hadamard(size), dtype=linear.weight.dtype)
        weight = _rotated(linear.weight.detach().float(), self.rotation.float() / size)
        self.scales = weight.abs().amax(1).clamp(min=1e-12) / 127
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        levels = weight.div(self.scales[:, None]).round_().to(torch.int8)
        self.packed = torch.ops.onednn.qlinear_prepack(levels, None)
        self.bias = linear.bias

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = _rotated(inputs, self.rotation)
        scale = inputs.abs().amax(-1, keepdim=True).float().clamp_(min=1e-12) / 127
        levels = (inputs / scale).add_(128.5).to(torch.uint8)
        outputs = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 128, self.packed, self.scales, self.zeros, None, 1.0, 0, torch.float32,
            "none", [], "",
        ).mul_(scale)  # fmt: skip
        return (outputs if self.bias is None else outputs.add_(self.bias)).to(inputs.dtype)


def _rotated(rows: Tensor, rotation: Tensor) -> Tensor:
    return (rows.reshape(-1, len(rotation)) @ rotation).view(rows.shape)


def has_int8() -> bool:
    """Without these instructions, oneDNN's 8-bit sums can overflow."""
    return any(torch.cpu.get_capabilities().get(name) for name in ("avx512_vnni", "avx_vnni"))


def prepack(model: nn.Module, int8: bool = False) -> None:
    """Replace a model's linear layers in place, if it is on a CPU that gains by it."""
    weight = next(model.parameters())
    if weight.device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return
    if weight.dtype == torch.bfloat16:
        supported = torch.ops.mkldnn._is_mkldnn_bf16_supported()
    else:
        supported = torch.cpu.get_capabilities()["architecture"] == "x86_64"
    if not supported:
        return
    for name in [name for name, layer in model.named_modules() if type(layer) is nn.Linear]:
        kind = Int8Linear if int8 and not name.endswith(KEPT_EXACT) else PackedLinear
        model.set_submodule(name, kind(cast(nn.Linear, model.get_submodule(name))))
    # A weight that still maps the checkpoint file would keep all of the file in memory.
    for parameter in model.parameters():
        if not parameter.untyped_storage().resizable():
            parameter.data = parameter.data.clone()
