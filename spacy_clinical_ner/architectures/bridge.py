"""The one bridge from Thinc to torch.

Thinc's own shim lets neither dropout nor weight averaging reach torch, steps tensor by tensor,
saves with pickle, and leaves the module in training mode after a prediction.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import asdict
from typing import Any, NamedTuple

import thinc.api
import torch
from thinc.api import Model, Shim, get_current_ops, use_ops
from thinc.util import get_torch_default_device

from ..core.errors import InputError
from ..layers.dropout import training_mode
from ..learning.optimizer import Optimizer
from ..recognition.weights import dump_weights, read_settings, read_tensors, round_rows
from ..text.rules import TextRules


class Device(NamedTuple):
    """Where Thinc and torch put new weights. Each thread has its own."""

    ops: str
    torch_device: torch.device

    @classmethod
    def current(cls) -> Device:
        """This thread's."""
        return cls(get_current_ops().name, get_torch_default_device())

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Make it this thread's for a while."""
        on_gpu = self.torch_device.type == "cuda"
        with use_ops(self.ops), torch.cuda.device(self.torch_device) if on_gpu else nullcontext():
            yield


class TorchShim(Shim):
    """Holds a torch module, built once its sizes are known, and that module's optimizer.

    ``rules`` are those of an embedder that stands alone, which has nowhere else to save them.
    """

    def __init__(self, build: Callable[..., Any], rules: TextRules | None = None) -> None:
        super().__init__(None)
        self.build, self.rules = build, rules
        self.device = get_torch_default_device()
        self.module: Any = None
        self.optimizer: Optimizer | None = None

    def create(self, **settings: Any) -> None:
        """Build the module with fresh weights."""
        if self.rules:
            settings.update(rules=self.rules, members=1)
        self.module = self.build(**settings).to(self.device).eval()
        self.optimizer = None

    @contextmanager
    def running(self, model: Model, is_train: bool) -> Iterator[None]:
        """The mode for a forward pass of ``model``, with its dropout if it is training."""
        mode = training_mode(self.module, model.attrs["dropout_rate"])
        with mode if is_train else nullcontext(), torch.set_grad_enabled(is_train):
            yield

    def finish_update(self, optimizer: thinc.api.Optimizer) -> None:
        """Thinc's optimizer supplies the settings and the schedule, and ours takes the step."""
        if optimizer.use_radam or not (optimizer.b1 or optimizer.b2):
            name = "RAdam" if optimizer.use_radam else "SGD"
            raise InputError(f"These layers learn by Adam, and not by {name}. Use Adam.v1.")
        if self.module is None or all(p.grad is None for p in self.module.parameters()):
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

    def use_params(self, params: dict[Any, Any]) -> AbstractContextManager[None]:  # type: ignore[override]
        return self.averaged() if (self.id, "averages") in params else nullcontext()

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """The running average in place of the weights, if the optimizer keeps one."""
        if self.optimizer is None or not self.optimizer.averages:
            yield
            return
        parameters = self.optimizer.parameters
        current = [parameter.data for parameter in parameters]
        for parameter, average in zip(parameters, self.optimizer.averages, strict=True):
            # Rounded here, so that the model that is scored is the very one that is saved.
            parameter.data = round_rows(average) if parameter in self.optimizer.tables else average
        try:
            yield
        finally:
            for parameter, data in zip(parameters, current, strict=True):
                parameter.data = data

    def to_device(self, device_type: str, device_id: int) -> None:
        self.device = torch.device("cpu" if device_type == "cpu" else f"cuda:{device_id}")
        if self.module is not None:
            self.module.to(self.device)
            self.optimizer = None

    def to_bytes(self) -> bytes:
        settings = {"rules": asdict(self.rules)} if self.rules else {}
        return b"" if self.module is None else dump_weights(self.module, settings)

    def from_bytes(self, data: bytes) -> TorchShim:
        if not data:
            return self
        if self.rules:
            # Format 1 saved no rules, and read every language by its words.
            settings = read_settings(data) or {"rules": {"by_character": False}}
            self.rules, self.module = TextRules(**settings["rules"]), None
        if self.module is None:
            self.create()
        self.module.load_state_dict(read_tensors(data, self.module))
        self.optimizer = None
        return self


def shim_of(model: Model) -> TorchShim:
    """The shim of one of our architectures."""
    shim = model.shims[0] if model.shims else None
    if not isinstance(shim, TorchShim):
        raise TypeError(f"Expected a spacy_clinical_ner architecture, but got '{model.name}'.")
    return shim
