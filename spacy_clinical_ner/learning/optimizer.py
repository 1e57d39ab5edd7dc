"""The one optimizer for torch weights, with their running average."""

from collections import defaultdict

import torch
from torch import nn

from ..layers.hash_embed import HashEmbed

# Times the learning rate. Adagrad's steps shrink as a row is used, but its first is that long:
# right for a random row, and too long for one that has been learnt.
NEW_ROW_RATE, LEARNT_ROW_RATE = 8.0, 3.0
AVERAGE_EVERY = 8


class Optimizer:
    """Fused AdamW for dense gradients, and Adagrad row by row for embedding tables.

    A batch touches few rows of a table, so a step costs the same however long the table is. A
    layer with a ``rate_share``, such as a pretrained encoder, learns at that share of the rate.
    """

    def __init__(self, module: nn.Module) -> None:
        self.parameters = [p for p in module.parameters() if p.requires_grad and p.numel()]
        embedders = [layer for layer in module.modules() if isinstance(layer, HashEmbed)]
        # For each table: its rows' summed squared gradients, and their rates.
        self.tables = {e.table: (e.table.new_zeros(len(e.table)), _row_rates(e)) for e in embedders}
        self.dense = [p for p in self.parameters if p not in self.tables]
        shares = {
            parameter: layer.rate_share
            for layer in module.modules()
            if hasattr(layer, "rate_share")
            for parameter in layer.parameters()
        }
        # torch needs a group, even for a module that is only a table.
        members: dict[tuple, list[nn.Parameter]] = defaultdict(list, {(1.0, True): []})
        for parameter in self.dense:
            # Biases, norms and transitions do not decay.
            members[shares.get(parameter, 1.0), parameter.ndim in (2, 4)].append(parameter)
        groups = [
            {"params": parameters, "share": share, "decays": decays}
            for (share, decays), parameters in members.items()
        ]
        self.adam = torch.optim.AdamW(groups, fused=True)
        self.averages: list[torch.Tensor] = []
        self.steps = 0

    @torch.no_grad()
    def step(
        self, *, rate: float, betas: tuple[float, float], decay: float, clip: float, average: bool
    ) -> None:
        """Apply the gradients and clear them."""
        if clip:
            nn.utils.clip_grad_norm_(self.dense, clip, foreach=True)
        for group in self.adam.param_groups:
            group.update(
                lr=rate * group["share"], betas=betas, weight_decay=decay * group["decays"]
            )
        self.adam.step()
        self.adam.zero_grad()
        for table, (squares, rates) in self.tables.items():
            if table.grad is not None:
                rows, gradient = table.grad._indices()[0], table.grad._values()
                squares.index_add_(0, rows, gradient.square().mean(dim=1))
                lengths = (squares[rows] + 1e-10).rsqrt_().mul_(rates[rows]).mul_(-rate)
                table.index_add_(0, rows, gradient * lengths.unsqueeze(1))
                table.grad = None
        self.steps += 1
        if average:
            self._average()

    def moments(self) -> dict[str, torch.Tensor]:
        """What ``restore`` needs to go on from here, but for the average."""
        by_number = self.adam.state_dict()["state"]
        moments = {f"{n}.{name}": x for n, state in by_number.items() for name, x in state.items()}
        return moments | {f"{n}.rows": x for n, (x, _) in enumerate(self.tables.values())}

    def restore(self, moments: dict[str, torch.Tensor]) -> None:
        """Take up what ``moments`` gave for the same module."""
        state: dict[int, dict[str, torch.Tensor]] = defaultdict(dict)
        for key, tensor in moments.items():
            number, name = key.split(".")
            if name == "rows":
                list(self.tables.values())[int(number)][0].copy_(tensor)
            else:
                state[int(number)][name] = tensor
        self.adam.load_state_dict(self.adam.state_dict() | {"state": dict(state)})

    def _average(self) -> None:
        """Average over about the last tenth of the run, whatever its length."""
        if not self.averages:
            self.averages = [p.detach().clone() for p in self.parameters]
        elif self.steps < AVERAGE_EVERY or self.steps % AVERAGE_EVERY == 0:
            share = min(1.0, 8 * AVERAGE_EVERY / self.steps)
            for average, parameter in zip(self.averages, self.parameters, strict=True):
                average.lerp_(parameter, share)


def _row_rates(embedder: HashEmbed) -> torch.Tensor:
    rates = embedder.table.new_full((len(embedder.table),), NEW_ROW_RATE)
    rates[: embedder.learnt_rows] = LEARNT_ROW_RATE
    return rates
