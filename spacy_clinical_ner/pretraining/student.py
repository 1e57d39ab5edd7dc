"""A network with the objectives of pretraining on top, and its steps."""

import numpy as np
import safetensors.torch
import torch
from torch import nn

from ..layers.dropout import training_mode
from ..layers.embedder import as_tensors
from ..layers.network import Network
from ..layers.precision import mixed_precision
from ..layers.rows import over_rows
from ..learning.optimizer import Optimizer
from ..learning.self_supervised import Distillation, MaskedTokens
from . import teacher
from .passages import Batch


class Student(nn.Module):
    """``targets`` are the teacher's vectors, if there is one."""

    def __init__(self, network: Network, vocabulary: int, targets: np.ndarray | None) -> None:
        super().__init__()
        self.network, self.targets = network, targets
        width, members = network.width, range(len(network.encoders))
        self.masked_tokens = nn.ModuleList(
            MaskedTokens(width=width, vocabulary=vocabulary) for _ in members
        )
        self.distillation = nn.ModuleList(
            Distillation(width=width, teacher_width=teacher.WIDTH) for _ in members
        )
        self.to(network.device)
        self.optimizer = Optimizer(self)

    def learn(self, batch: Batch, rate: float) -> torch.Tensor:
        """Take one step, and return the loss before it."""
        with training_mode(self, dropout=0.0):
            loss = self._loss(batch)
        loss.backward()
        self.optimizer.step(rate=rate, betas=(0.9, 0.99), decay=0.01, clip=1.0, average=False)
        return loss.detach()

    def to_bytes(self, tokens_seen: int) -> bytes:
        """A checkpoint."""
        moments = {f"moments/{name}": x for name, x in self.optimizer.moments().items()}
        progress = {"tokens_seen": torch.tensor(tokens_seen)}
        return safetensors.torch.save(dict(self.named_parameters()) | moments | progress)

    @torch.no_grad()
    def restore(self, checkpoint: bytes) -> int:
        """Go back to a checkpoint, and return how many tokens it had seen."""
        tensors = safetensors.torch.load(checkpoint)
        for name, parameter in self.named_parameters():
            parameter.copy_(tensors.pop(name))
        tokens_seen = int(tensors.pop("tokens_seen"))
        self.optimizer.restore({name.removeprefix("moments/"): x for name, x in tensors.items()})
        return tokens_seen

    def _loss(self, batch: Batch) -> torch.Tensor:
        network, device = self.network, self.network.device
        features, blocks, places = network.featurize(batch.tokens)
        hidden, answers = as_tensors((batch.hidden, batch.answers), device)
        if self.targets is not None:
            steps = np.asarray(self.targets).take(batch.numbers, axis=0)
            targets = as_tensors(steps, device).float() * teacher.STEP

        def encode(rows: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
            return torch.stack(network.encode(rows, mask), dim=2)

        embedded, losses = network.embedder(*features), []
        with mixed_precision(device):
            for member, vectors in enumerate(over_rows(encode, embedded, blocks, places).unbind(1)):
                losses.append(self.masked_tokens[member](vectors, hidden, answers))
                if self.targets is not None:
                    losses.append(self.distillation[member](vectors, targets))
        return torch.stack(losses).sum() / len(network.encoders)
