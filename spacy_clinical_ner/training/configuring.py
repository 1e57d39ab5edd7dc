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
from ..pipeline.context import ClinicalContext
from ..pipeline.linker import ClinicalLinker
from ..recognition.storage import find_component, peek_state
from ..text.rules import splits_characters

FROM_NOTHING = "none"
TERMS = "components.clinical_linker.terms"
_FOLLOWERS = {
    "clinical_context": ClinicalContext.SETTINGS,
    "clinical_linker": ClinicalLinker.SETTINGS,
}
_PLAN = "spacy_clinical_ner.Plan.v1"
_NAMES = ("corpora.group_by", "corpora.annotator", "corpora.text_column", "settings.transformer")


def configure(
    preset: str | None, lang: str, start_from: str | None, overrides: dict[str, Any]
) -> Config:
    """The preset's config for this language. A fine-tuning takes its model's architecture."""
    require_known_language(lang)
    from_nothing = start_from == FROM_NOTHING
    if start_from := None if from_nothing else start_from:
        state = peek_state(find_component(start_from))
        if state.rules.by_character != splits_characters(lang):
            raise InputError(f"{start_from} was trained on another language than '{lang}'.")
        preset = preset or preset_for(state)
    # A config would read a name such as 2024 as a number, so these are set after parsing.
    texts = {name: value for name, value in overrides.items() if _is_text(name, value)}
    with config_errors():
        settings = {"nlp.lang": lang, **overrides, **dict.fromkeys(texts)}
        settings.pop(TERMS, None)  # A config of the user's may lack its section.
        config = load_preset(preset or DEFAULT_PRESET, settings)
    _add_followers(config, find_component(start_from).parent if start_from else None)
    for name, value in texts.items():
        if name == TERMS and "clinical_linker" not in config["components"]:
            raise InputError("--terms needs a config whose pipeline has clinical_linker.")
        set_dot_to_object(config, name, literal(value))
    if start_from:
        config["components"]["clinical_ner"].update(path=literal(start_from), model=None)
    if from_nothing:
        components = config.setdefault("initialize", {}).setdefault("components", {})
        components.setdefault("clinical_ner", {})["start"] = False
    return config


def _add_followers(config: Config, earlier: Path | None) -> None:
    """A config of the user's gets the components that the presets have, and a fine-tuning goes on
    from what those of the ``earlier`` pipeline have learnt.
    """
    components, pipeline = config.get("components", {}), config["nlp"].get("pipeline", [])
    initialize = config.setdefault("initialize", {})
    for name, saved in _FOLLOWERS.items():
        is_there = any(own.get("factory") == name for own in components.values())
        # Without this callback, nothing would remove a linker that got no codes.
        plans = (initialize.get("after_init") or {}).get("@callbacks") == _PLAN
        if not is_there and plans and "clinical_ner" in pipeline:
            components[name] = {"factory": name}
            pipeline.append(name)
            initialize.setdefault("components", {})[name] = {"corpora": "${corpora}"}
        if earlier and name in pipeline and (earlier / name / saved).is_file():
            own = initialize.setdefault("components", {}).setdefault(name, {})
            own["start_from"] = literal(earlier / name)


def _is_text(name: str, value: Any) -> bool:
    if name.startswith("paths.") or name in ("corpora.unlabelled", TERMS):
        return value is not None
    return name in _NAMES and bool(value)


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
