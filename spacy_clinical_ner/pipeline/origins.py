"""Where a component's weights come from, for as long as it has none.

The factory cannot tell ``add_pipe`` from loading or training. So a component starts with an
origin, and opens it only if neither ``from_disk`` nor ``initialize`` has brought weights first.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from thinc.api import Model

from ..architectures.bridge import shim_of
from ..architectures.presets import default_architecture
from ..core.errors import InputError
from ..recognition.state import State
from ..recognition.storage import BUNDLED, BUNDLED_LANGUAGES, find_component, peek_state, read_files
from ..text.rules import TextRules
from .trainable import Trainable, build_model


@dataclass(frozen=True)
class Saved:
    """The model at the component's ``path``. Training fine-tunes it."""

    path: str

    @property
    def labels(self) -> tuple[str, ...]:
        # spaCy asks before it loads a saved pipeline's weights, when the path may be long gone.
        with suppress(InputError):
            return tuple(peek_state(find_component(self.path)).labels)
        return ()

    def open(self) -> Trainable:
        folder = find_component(self.path)
        return Trainable.from_files(read_files(folder), str(folder))


@dataclass(frozen=True)
class Bundled:
    """The language's bundled model, for a component with no settings. Training leaves it behind."""

    lang: str

    @property
    def labels(self) -> tuple[str, ...]:
        return (
            tuple(peek_state(BUNDLED / self.lang).labels) if self.lang in BUNDLED_LANGUAGES else ()
        )

    def open(self) -> Trainable:
        if self.lang not in BUNDLED_LANGUAGES:
            raise InputError(
                f"No clinical_ner model is bundled for the language '{self.lang}'. Train one with "
                f"`clinical-ner train NOTES --lang {self.lang} -o DIR`, then add the component "
                'with config={"path": "DIR"}.'
            )
        return Trainable.from_files(read_files(BUNDLED / self.lang), f"the bundled {self.lang}")


@dataclass(frozen=True)
class New:
    """An untrained model: the config's, or else the default preset's."""

    lang: str
    model: Model | None = None
    # Those that ``add_label`` has given so far.
    labels: tuple[str, ...] = ()

    def open(self) -> Trainable:
        architecture: dict[str, Any] = {} if self.model else default_architecture()
        model = self.model or build_model(architecture)
        shim_of(model).module = None
        return Trainable(model, State(TextRules.for_language(self.lang), self.lang, architecture))


@dataclass(frozen=True)
class Failed:
    """A model that could not be loaded. No other may take its place."""

    source: str
    labels: tuple[str, ...] = ()

    def open(self) -> Trainable:
        raise InputError(f"The model in {self.source} failed to load.")


Origin = Saved | Bundled | New | Failed
