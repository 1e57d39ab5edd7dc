"""Reading what the first release saved. Only values are filled in: no old code path remains."""

import re
from collections.abc import Iterable
from typing import Any

import torch

from .calibration import Calibration

# Format 1 put some recurrent layers into a chain of one, and others not.
_CHAINS_OF_ONE = re.compile(r"(parts\.0\.)+(?=directions\.)")


def upgrade_fields(old: dict[str, Any]) -> dict[str, Any]:
    """The fields of ``component.json``, from format 1 to today's."""
    return {
        # Every rule that has come since is off by default.
        "rules": {"by_character": old["by_character"]},
        "architecture": old["architecture"],
        "groups": [{"labels": old["labels"], "layers": old["layers"]}] if old["labels"] else [],
        # Its confidences were calibrated in floating point.
        "int8": False,
        "calibration": Calibration(*old["calibration"])._asdict(),
        "training_notes": old["training_notes"],
        "dev_notes": old["dev_notes"],
    }


def upgrade_weights(old: dict[str, torch.Tensor], names: Iterable[str]) -> dict[str, torch.Tensor]:
    """Format 1's weights, under the ``names`` that they have today."""
    for name, tensor in old.items():
        # Format 1 has no checksum. But a table's rows are scaled to fill their bytes.
        if f"{name}.scales" in old and not tensor.any(dim=1).all():
            raise ValueError("its weights are damaged")
    today = {_CHAINS_OF_ONE.sub("", name): name for name in names}
    renamed = {today.get(_CHAINS_OF_ONE.sub("", name), name): old[name] for name in old}
    # It had one group of labels.
    return {re.sub(r"\.transitions$", ".transitions.0", name): renamed[name] for name in renamed}
