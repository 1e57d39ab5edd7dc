"""The saved form of a context reader. The language's own cues come from the installed package."""

from typing import Any

import safetensors.torch
from torch import nn

from .learnt import Attribute, AttributeModel
from .reader import ContextReader, Learnt


def dump_reader(reader: ContextReader) -> tuple[dict[str, Any], bytes]:
    """What JSON can hold of it, and the rest as safetensors."""
    learnt = [
        {"attributes": [own._asdict() for own in model.attributes], "in_use": in_use}
        for model, in_use in reader.learnt
    ]
    weights = nn.ModuleList(model for model, _ in reader.learnt).state_dict()
    fields = {"lang": reader.lang, "cues": reader.more_cues, "learnt": learnt}
    return fields, safetensors.torch.save(weights)


def load_reader(fields: dict[str, Any], weights: bytes, more_cues: str | None) -> ContextReader:
    """The inverse. ``more_cues`` take the place of the saved ones."""
    learnt = [
        Learnt(AttributeModel([Attribute(**own) for own in part["attributes"]]), part["in_use"])
        for part in fields["learnt"]
    ]
    nn.ModuleList(model for model, _ in learnt).load_state_dict(safetensors.torch.load(weights))
    return ContextReader(fields["lang"], more_cues or fields["cues"], learnt)
