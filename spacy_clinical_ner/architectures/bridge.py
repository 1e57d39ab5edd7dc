"""The one bridge from Thinc to torch.

Thinc's own shim lets neither dropout nor weight averaging reach torch, steps tensor by tensor,
saves with pickle, and leaves the module in training mode after a prediction.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import thinc.api
import torch
from thinc.api import Model, Shim
from thinc.util import get_torch_default_device

from ..layers.dropout import Dropout
from ..learning.optimizer import Optimizer
from .weights import dump_weights, load_weights, round_table


class TorchShim(Shim):
    """Holds a torch module, built once its sizes are known, and that module's optimizer."""

    def __init__(self, build: Callable[..., Any]) -> None:
        super().__init__(None)
        self.build = build
        self.module: Any = None
        self.optimizer: Optimizer | None = None

    def create(self, **sizes: Any) -> None:
        self.module = self.build(**sizes).to(get_torch_default_device()).eval()
        self.optimizer = None

    @contextmanager
    def training(self, dropout: float) -> Iterator[None]:
        """Outside this block the module is in evaluation mode, so threads may share it."""
        for layer in self.module.modules():
            layer.training = True
            if isinstance(layer, Dropout):
                layer.rate = dropout
        try:
            yield
        finally:
            self.module.eval()

    def finish_update(self, optimizer: thinc.api.Optimizer) -> None:
        """Thinc's optimizer supplies the settings and the schedule, and ours takes the step."""
        if all(parameter.grad is None for parameter in self.module.parameters()):
            return
        self.optimizer = self.optimizer or Optimizer(self.module)
        self.optimizer.step(
            rate=optimizer.learn_rate,
            betas=(optimizer.b1, optimizer.b2),
            decay=optimizer.L2,
            clip=optimizer.grad_clip,
            average=optimizer.averages is not None,
        )
        if optimizer.averages is not None:
            optimizer.averages[self.id, "averages"] = self.optimizer.averages  # type: ignore[assignment]

    @contextmanager
    def use_params(self, params: dict[Any, Any]) -> Iterator[None]:
        if self.optimizer is None or (self.id, "averages") not in params:
            yield
            return
        parameters = self.optimizer.parameters
        current = [parameter.data for parameter in parameters]
        for parameter, average in zip(parameters, params[self.id, "averages"], strict=True):
            # Rounded here, so that the model that is scored is the very one that is saved.
            parameter.data = round_table(average) if parameter in self.optimizer.tables else average
        try:
            yield
        finally:
            for parameter, data in zip(parameters, current, strict=True):
                parameter.data = data

    def to_device(self, device_type: str, device_id: int) -> None:
        if self.module is not None:
            self.module.to("cpu" if device_type == "cpu" else torch.device("cuda", device_id))
            self.optimizer = None

    def to_bytes(self) -> bytes:
        return b"" if self.module is None else dump_weights(self.module)

    def from_bytes(self, data: bytes) -> "TorchShim":
        if data:
            if self.module is None:
                self.create()
            load_weights(self.module, data)
            self.optimizer = None
        return self


def shim_of(model: Model) -> TorchShim:
    shim = model.shims[0] if model.shims else None
    if not isinstance(shim, TorchShim):
        raise TypeError(f"Expected a spacy_clinical_ner architecture, but got '{model.name}'.")
    return shim
