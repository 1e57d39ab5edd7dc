"""Loading a pipeline by whatever the user calls it, and running it over plain texts."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import spacy
from spacy.language import Language

from ..core.errors import InputError
from ..core.records import MAX_NOTE_LENGTH, Entity
from ..recognition.recognizer import BATCH_CHARACTERS
from ..recognition.storage import BUNDLED_LANGUAGES, is_bundled
from ..text.batching import batched
from .annotations import read_entities
from .component import ClinicalNER
from .devices import use_device
from .tokenizer import ClinicalTokenizer


def import_code(path: Path | None) -> None:
    """Run the user's Python file, which registers their own functions and components."""
    if path is None:
        return
    if not path.is_file():
        raise InputError(f"--code {path}: there is no such file.")
    try:
        spacy.util.import_file("python_code", path)
    except Exception as error:
        raise InputError(f"--code {path}: {type(error).__name__}: {error}") from error


def load_pipeline(model: str, gpu_id: int = -1, code: Path | None = None) -> Language:
    """A pipeline's folder, a training's output folder, a package, or a bundled language."""
    use_device(gpu_id)
    import_code(code)
    if is_bundled(model):
        tokenizer = {"@tokenizers": "spacy_clinical_ner.Tokenizer.v1"}
        nlp = spacy.blank(model, config={"nlp": {"tokenizer": tokenizer}})
        nlp.add_pipe("clinical_ner")
        return nlp
    folders = (Path(model), Path(model, "model-best"))
    folder = next((path for path in folders if (path / "config.cfg").is_file()), None)
    if folder is None and not (model.isidentifier() and spacy.util.is_package(model)):
        raise InputError(
            f"{model} is not a trained pipeline's folder, an installed pipeline, or one of the "
            f"bundled models ({', '.join(BUNDLED_LANGUAGES)})."
        )
    try:
        nlp = spacy.load(folder or model)
    except InputError:
        raise
    except (ValueError, KeyError, ImportError) as error:
        unregistered = "[E002]" in str(error) or "[E893]" in str(error)
        advice = "\nGive the Python file that registers it with --code." if unregistered else ""
        raise InputError(f"Cannot load the pipeline {model}: {error}{advice}") from error
    nlp.max_length = MAX_NOTE_LENGTH
    return nlp


def find_entities(nlp: Language, texts: Iterable[str]) -> Iterator[list[Entity]]:
    """Each text's entities: all of ours, nested ones too, and any others in ``doc.ents``."""
    ours = components(nlp)
    alone = len(ours) == len(nlp.pipeline)
    on_our_tokens = isinstance(nlp.tokenizer, ClinicalTokenizer)
    if alone and len(ours) == 1 and on_our_tokens and not ours[0].trainable.token_vectors:
        # Docs would change nothing here, and take time.
        for batch in batched(texts, size=BATCH_CHARACTERS, most=nlp.batch_size):
            yield from ours[0].find(batch)
        return
    keys = [component.spans_key for component in ours]
    for doc in nlp.pipe(texts):
        yield read_entities(doc, keys, with_ents=not alone)


def components(nlp: Language) -> list[ClinicalNER]:
    """The pipeline's enabled ``clinical_ner`` components."""
    return [component for _, component in nlp.pipeline if isinstance(component, ClinicalNER)]


def model_language(nlp: Language) -> str | None:
    """The language that our components need. None for a pipeline without one, such as rules."""
    return nlp.lang if components(nlp) else None


def known_labels(nlp: Language) -> set[str]:
    """The labels of every component that sets entities."""
    return {
        label
        for name, component in nlp.pipeline
        if "doc.ents" in nlp.get_pipe_meta(name).assigns
        for label in getattr(component, "labels", ())
    }


def kept_labels(nlp: Language) -> set[str]:
    """The labels that the model has from before its last fine-tuning, whose notes lacked them."""
    return {label for ours in components(nlp) for label in ours.trainable.state.kept_labels}


def training_fingerprints(nlp: Language) -> set[int]:
    """The notes that the model learnt from."""
    return {note for ours in components(nlp) for note in ours.trainable.state.training_notes}


def dev_fingerprints(nlp: Language) -> set[int]:
    """The notes that chose the model's checkpoint and threshold."""
    return {note for ours in components(nlp) for note in ours.trainable.state.dev_notes}


def model_digest(nlp: Language) -> str:
    """Changes when the weights or the settings do."""
    digest = hashlib.sha256(nlp.config.to_bytes())
    for _, component in nlp.pipeline:
        if hasattr(component, "to_bytes"):
            digest.update(component.to_bytes(exclude=["vocab"]))
    return digest.hexdigest()
