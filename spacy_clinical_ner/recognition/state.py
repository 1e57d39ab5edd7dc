"""All that a trained model knows besides its weights."""

from dataclasses import asdict, dataclass, field
from typing import Any

from ..crf.scheme import LabelGroup
from ..text.rules import TextRules
from .calibration import Calibration


@dataclass
class State:
    """What ``component.json`` holds. None of it is text from a note."""

    rules: TextRules
    # The language's code. The first release did not save it.
    lang: str | None = None
    # The config that builds the network, and the preset whose schedule suits a fine-tuning of it.
    architecture: dict[str, Any] = field(default_factory=dict)
    preset: str | None = None
    groups: list[LabelGroup] = field(default_factory=list)
    # Labels that the last training's notes did not look for. The model before it finds those.
    kept_labels: list[str] = field(default_factory=list)
    # Whether a CPU runs the network in 8-bit integers, where its layers allow that.
    int8: bool = True
    calibration: Calibration = field(default_factory=Calibration)
    # Fingerprints, so that an evaluation can tell the notes that the model has seen.
    training_notes: list[int] = field(default_factory=list)
    dev_notes: list[int] = field(default_factory=list)

    @property
    def own_labels(self) -> list[str]:
        """The labels of this model's network."""
        return [label for group in self.groups for label in group.labels]

    @property
    def labels(self) -> list[str]:
        """All the labels that the model finds."""
        return [*self.kept_labels, *self.own_labels]

    def to_fields(self) -> dict[str, Any]:
        """The state as JSON can hold it."""
        named = {
            "rules": asdict(self.rules),
            "groups": [group._asdict() for group in self.groups],
            "calibration": self.calibration._asdict(),
        }
        return vars(self) | named

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> State:
        """The inverse of ``to_fields``."""
        named: dict[str, Any] = {
            "rules": TextRules(**fields["rules"]),
            "groups": [LabelGroup(tuple(g["labels"]), g["layers"]) for g in fields["groups"]],
            "calibration": Calibration(**fields["calibration"]),
        }
        return cls(**fields | named)
