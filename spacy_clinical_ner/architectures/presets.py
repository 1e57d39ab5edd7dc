"""The training configs that come with the package."""

from pathlib import Path
from typing import Any

from spacy.language import DEFAULT_CONFIG
from spacy.util import load_config
from thinc.api import Config

from ..core.errors import InputError
from ..recognition.state import State

DEFAULT_PRESET = "fast"
_TRANSFORMER = "spacy_clinical_ner.Transformer.v1"


def preset_paths() -> dict[str, Path]:
    """Each preset's config file, by its name."""
    package = Path(__file__).parents[1]
    # A wheel has the folder inside the package, and a checkout has it beside the package.
    folder = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.cfg"))}


def preset_for(state: State) -> str:
    """The preset whose schedule suits a fine-tuning of this model."""
    if state.preset in preset_paths():
        return str(state.preset)
    # Its config named none. The default schedule is many times too long for a transformer.
    return "transformer" if _uses(state.architecture, _TRANSFORMER) else DEFAULT_PRESET


def _uses(section: Any, architecture: str) -> bool:
    return isinstance(section, dict) and (
        section.get("@architectures") == architecture
        or any(_uses(part, architecture) for part in section.values())
    )


def default_architecture() -> dict[str, Any]:
    """The ``model`` section of the default preset."""
    return load_preset(DEFAULT_PRESET).interpolate()["components"]["clinical_ner"]["model"]


def load_preset(name: str, overrides: dict[str, Any] | None = None) -> Config:
    """A preset by its name, or a config of the user's by its path."""
    presets = preset_paths()
    path = presets.get(name, Path(name))
    if not path.is_file():
        raise InputError(
            f"There is no preset or config file {name}. Presets: {', '.join(presets)}."
        )
    config = load_config(path)
    for name in overrides or ():
        # spaCy checks the arguments of functions. In these sections a misspelt name does nothing.
        section, _, key = name.rpartition(".")
        known = {**DEFAULT_CONFIG.get(section, {}), **config.get(section, {})}
        if section in ("settings", "paths", "system", "nlp", "training") and key not in known:
            raise InputError(f"There is no setting {name}. [{section}] has: {', '.join(known)}.")
    return load_config(path, overrides=overrides) if overrides else config
