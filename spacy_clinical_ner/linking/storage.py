"""The saved form of a linker."""

from collections.abc import Sequence
from typing import Any

import safetensors.torch
import torch

from ..formats.term_lists import Term
from ..layers.bag import Bags
from ..recognition.calibration import Calibration
from .catalogue import TermList
from .linker import Linker
from .memory import Memory
from .ranker import Ranker
from .units import Wordings

_MEMORY = ("units", "offsets", "wholes", "notes")


def dump_linker(linker: Linker) -> tuple[dict[str, Any], bytes]:
    """What JSON can hold of it, and the rest as safetensors."""
    memory = linker.memory
    fields = {
        "lang": linker.listed.lang,
        "terms": linker.listed.terms,
        "labels": memory.labels,
        "codes": memory.codes,
        "calibration": linker.calibration._asdict(),
    }
    arrays = *memory.wordings.units, memory.wordings.wholes, memory.notes
    tensors = {name: torch.from_numpy(x) for name, x in zip(_MEMORY, arrays, strict=True)}
    ranker = linker.ranker.state_dict() if linker.ranker else {}
    return fields, safetensors.torch.save(tensors | ranker)


def load_linker(fields: dict[str, Any], weights: bytes, terms: Sequence[Term] | None) -> Linker:
    """The inverse. ``terms`` take the place of the saved ones."""
    tensors = safetensors.torch.load(weights)
    units, offsets, wholes, notes = (tensors.pop(name).numpy() for name in _MEMORY)
    memory = Memory(
        Wordings(Bags(units, offsets), wholes), fields["labels"], fields["codes"], notes
    )
    ranker = Ranker() if tensors else None
    if ranker:
        ranker.load_state_dict(tensors)
    listed = TermList(terms or [Term(*term) for term in fields["terms"]], fields["lang"])
    return Linker(listed, memory, ranker, Calibration(**fields["calibration"]))
