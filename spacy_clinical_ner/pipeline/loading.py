"""Loading a pipeline by whatever the user calls it, and running it over plain texts."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language

from ..core.errors import InputError
from ..core.records import MAX_NOTE_LENGTH, Entity
from ..formats.term_lists import Term
from ..recognition.recognizer import BATCH_CHARACTERS
from ..recognition.storage import BUNDLED_LANGUAGES, is_bundled
from ..text.batching import batched
from .annotations import read_entities
from .component import ClinicalNER
from .context import ClinicalContext
from .devices import use_device
from .followers import Follower
from .linker import ClinicalLinker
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


def add_followers(nlp: Language, terms: Path | None = None) -> None:
    """Add ``clinical_context`` if the pipeline has none, and link to ``terms`` if there are any."""
    if not any(isinstance(component, ClinicalContext) for _, component in nlp.components):
        nlp.add_pipe("clinical_context")
    if terms:
        linker: Any = linker_of(nlp) or nlp.add_pipe("clinical_linker")
        linker.use_terms(terms)
        _require_shared_label(linker.worker.listed.terms, known_labels(nlp), terms)


def _require_shared_label(terms: Iterable[Term], labels: set[str], path: Path) -> None:
    """Otherwise no entity could get a code from the list, and nothing would say why."""
    usable = {"", *(label.casefold() for label in labels)}
    if labels and not any((term.label or "").casefold() in usable for term in terms):
        raise InputError(
            f'{path}: the column "label" limits every term to a label that the model lacks. '
            f"Leave it out, or use the model's labels: {', '.join(sorted(labels))}."
        )


def drop_idle_linkers(nlp: Language) -> None:
    """Remove each ``clinical_linker`` that got no codes, so that users can add their own."""
    for name, component in nlp.components:
        if isinstance(component, ClinicalLinker) and not component.has_codes:
            nlp.remove_pipe(name)


def find_entities(nlp: Language, texts: Iterable[str]) -> Iterator[list[Entity]]:
    """Each text's entities: all of ours, nested ones too, and any others in ``doc.ents``.

    Docs take time, so they are made only for components that need them.
    """
    pipeline, followers = list(nlp.pipeline), list[tuple[str, Follower]]()
    while pipeline and isinstance(pipeline[-1][1], Follower):
        followers.insert(0, pipeline.pop())  # type: ignore[arg-type]
    ours = components(nlp)
    alone, keys = len(ours) == len(pipeline), [component.spans_key for component in ours]
    needs_docs = not (alone and len(ours) == 1 and isinstance(nlp.tokenizer, ClinicalTokenizer))
    for batch in batched(texts, size=BATCH_CHARACTERS, most=nlp.batch_size):
        if needs_docs or ours[0].trainable.token_vectors:
            docs = nlp.pipe(batch, disable=[name for name, _ in followers])
            found = [read_entities(doc, keys, with_ents=not alone) for doc in docs]
        else:
            found = ours[0].find(batch)
        for _, follower in followers:
            found = follower.annotate(batch, found)
        yield from found


def linker_of(nlp: Language) -> ClinicalLinker | None:
    """The pipeline's first enabled ``clinical_linker``."""
    return next((own for _, own in nlp.pipeline if isinstance(own, ClinicalLinker)), None)


def attribute_names(nlp: Language) -> list[str]:
    """The attributes that the pipeline's ``clinical_context`` components give."""
    readers = (own.worker for _, own in nlp.pipeline if isinstance(own, ClinicalContext))
    return list(dict.fromkeys(name for reader in readers for name in reader.names))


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
