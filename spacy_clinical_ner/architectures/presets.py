"""The training configs that come with the package."""

from pathlib import Path
from typing import Any

from spacy.language import DEFAULT_CONFIG
from spacy.util import load_config
from thinc.api import Config

from ..core.errors import InputError

DEFAULT_PRESET = "fast"


def preset_paths() -> dict[str, Path]:
    """Each preset's config file, by its name."""
    package = Path(__file__).parents[1]
    # A wheel has the folder inside the package, and a checkout has it beside the package.
    folder = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.cfg"))}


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
