"""The saved form of a context reader. The language's own cues come from the installed package."""

from typing import Any

from torch import nn

from ..recognition.weights import dump_weights, read_tensors
from .learnt import Attribute, AttributeModel
from .reader import ContextReader, Learnt


def dump_reader(reader: ContextReader) -> tuple[dict[str, Any], bytes]:
    """What JSON can hold of it, and the rest as safetensors."""
    learnt = [
        {"attributes": [own._asdict() for own in model.attributes], "in_use": in_use}
        for model, in_use in reader.learnt
    ]
    fields = {"lang": reader.lang, "cues": reader.more_cues, "learnt": learnt}
    return fields, dump_weights(nn.ModuleList(model for model, _ in reader.learnt), {})


def load_reader(fields: dict[str, Any], weights: bytes, more_cues: str | None) -> ContextReader:
    """The inverse. ``more_cues`` take the place of the saved ones."""
    learnt = [
        Learnt(AttributeModel([Attribute(**own) for own in part["attributes"]]), part["in_use"])
        for part in fields["learnt"]
    ]
    models = nn.ModuleList(model for model, _ in learnt)
    models.load_state_dict(read_tensors(weights, models))
    return ContextReader(fields["lang"], more_cues or fields["cues"], learnt)
