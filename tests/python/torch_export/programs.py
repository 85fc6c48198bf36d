"""Small models for the tests."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn


class Function(nn.Module):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self.function = function

    def forward(self, *args: Any) -> Any:
        return self.function(*args)


def export(function: Callable[..., Any], *args: Any, dynamic: Any = None) -> Any:
    """Exports a function, whose inputs are then called args_0, args_1 and so on."""
    shapes = {"args": dynamic} if dynamic else None
    return torch.export.export(Function(function), args, dynamic_shapes=shapes)


def functional(program: Any) -> Any:
    """The same program in the functional IR, with its operators left whole."""
    return program.run_decompositions({})


class Decoder(nn.Module):
    """Attention with a cache that it updates in place, and an output layer tied to its input."""

    def __init__(self, length: int = 16) -> None:
        super().__init__()
        self.embed = nn.Embedding(20, 16)
        self.norm = nn.LayerNorm(16)
        self.qkv = nn.Linear(16, 48)
        self.head = nn.Linear(16, 20, bias=False)
        self.head.weight = self.embed.weight
        self.register_buffer("keys", torch.randn(1, 2, length, 8))
        self.register_buffer("values", torch.randn(1, 2, length, 8), persistent=False)

    def forward(self, tokens: torch.Tensor, positions: torch.Tensor) -> torch.Tensor:
        x = self.embed(tokens)
        parts = self.qkv(self.norm(x)).chunk(3, dim=-1)
        q, k, v = (part.unflatten(-1, (2, 8)).transpose(1, 2) for part in parts)
        self.keys.index_copy_(2, positions, k)
        self.values[:, :, positions] = v
        mask = torch.arange(self.keys.shape[2]) <= positions[:, None]
        y = nn.functional.scaled_dot_product_attention(q, self.keys, self.values, mask)
        return self.head(x + y.transpose(1, 2).flatten(2))


class Residual(nn.Module):
    """Has batch norm, an in-place operator and dropout."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(inplace=True))
        self.left = nn.Sequential(nn.Conv2d(8, 8, 3, padding=1), nn.Dropout(0.5))
        self.right = nn.Sequential(nn.Conv2d(8, 8, 1), nn.Dropout(0.25))
        self.head = nn.Linear(8, 4)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = self.stem(x)
        x = self.left(x) + self.right(x)
        return self.head(x.mean((2, 3)))


class Recurrent(nn.Module):
    def __init__(self, kind: Any) -> None:
        super().__init__()
        self.rnn = kind(6, 8, num_layers=2, batch_first=True, bidirectional=True)
        self.head = nn.Linear(16, 4)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.head(self.rnn(x)[0][:, -1])


def transformer() -> nn.Module:
    layer = nn.TransformerEncoderLayer(16, 2, 32, batch_first=True)
    return nn.TransformerEncoder(layer, 2, enable_nested_tensor=False)
