"""From the options of ``train`` to a spaCy config."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from confection import ConfigValidationError
from spacy.util import get_lang_class, set_dot_to_object
from thinc.api import Config

from ..architectures.presets import DEFAULT_PRESET, load_preset, preset_for
from ..core.errors import InputError
from ..recognition.storage import find_component, peek_state
from ..text.rules import splits_characters
from .schedule import MIN_STEPS


def configure(
    preset: str | None, lang: str, start_from: str | None, overrides: dict[str, Any]
) -> Config:
    """The preset's config for this language. A fine-tuning takes its model's architecture."""
    require_known_language(lang)
    if start_from:
        state = peek_state(find_component(start_from))
        if state.rules.by_character != splits_characters(lang):
            raise InputError(f"{start_from} was trained on another language than '{lang}'.")
        preset = preset or preset_for(state)
    # A config would read a name such as 2024 as a number, so these are set after parsing.
    texts = {name: value for name, value in overrides.items() if _is_text(name, value)}
    with config_errors():
        settings = {"nlp.lang": lang, **overrides, **dict.fromkeys(texts)}
        config = load_preset(preset or DEFAULT_PRESET, settings)
    for name, value in texts.items():
        set_dot_to_object(config, name, literal(value))
    if start_from:
        config["components"]["clinical_ner"].update(path=literal(start_from), model=None)
        plan = config.get("initialize", {}).get("after_init") or {}
        if not state.labels and plan.get("@callbacks") == "spacy_clinical_ner.Plan.v1":
            # A pretrained network goes on gaining from a few notes where a random one overfits.
            plan.setdefault("min_steps", 2 * MIN_STEPS)
    return config


def _is_text(name: str, value: Any) -> bool:
    if name.startswith("paths."):
        return value is not None
    return name in ("corpora.group_by", "corpora.annotator", "settings.transformer") and bool(value)


def require_known_language(lang: str) -> None:
    """Refuse a code that spaCy does not know."""
    try:
        get_lang_class(lang)
    except ImportError as error:
        raise InputError(f"spaCy has no language '{lang}'. Use a code such as zh or es.") from error


def literal(path: str | Path) -> str:
    """A path as a config's value, where ``${`` would start a variable."""
    # Only a value that has such a start is unescaped again.
    return str(path).replace("$", "$$") if "${" in str(path) else str(path)


@contextmanager
def config_errors() -> Iterator[None]:
    """Show what is wrong with a config as an error for the user."""
    try:
        yield
    except ConfigValidationError as error:
        raise InputError(f"The training's settings are not valid.{error}") from error
