"""Loading a pipeline by whatever the user calls it, and running it over plain texts."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import spacy
from spacy.language import Language

from ..core.errors import InputError
from ..core.records import MAX_NOTE_LENGTH, Entity
from ..recognition.storage import BUNDLED_LANGUAGES
from ..text.batching import bounded_batches
from .annotations import in_text_order, read_entities
from .component import ClinicalNER
from .tokenizer import ClinicalTokenizer


def use_device(gpu_id: int) -> None:
    """-1 is the CPU. A GPU that is not there is an error."""
    if gpu_id < 0:
        return
    import torch

    if gpu_id >= torch.cuda.device_count():
        raise InputError(
            f"GPU {gpu_id} was asked for, but torch {torch.__version__} sees "
            f"{torch.cuda.device_count()} GPUs. Leave out --gpu-id to use the CPU."
        )
    try:
        spacy.require_gpu(gpu_id)
    except ValueError as error:
        raise InputError(
            f"GPU {gpu_id} cannot be used ({error}). spaCy needs CuPy: install the extra "
            "spacy-clinical-ner[cuda12x] or [cuda13x]."
        ) from error


def load_pipeline(model: str, gpu_id: int = -1) -> Language:
    """A pipeline's folder, a training's output folder, a package, or a bundled language."""
    use_device(gpu_id)
    if model in BUNDLED_LANGUAGES:
        tokenizer = {"@tokenizers": "spacy_clinical_ner.Tokenizer.v1"}
        nlp = spacy.blank(model, config={"nlp": {"tokenizer": tokenizer}})
        nlp.add_pipe("clinical_ner")
    else:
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
            raise InputError(f"Cannot load the pipeline {model}: {error}") from error
    nlp.max_length = MAX_NOTE_LENGTH
    return nlp


def find_entities(nlp: Language, texts: Iterable[str]) -> Iterator[list[Entity]]:
    """Each text's entities: all of ours, nested ones too, and any others in ``doc.ents``."""
    if _needs_no_docs(nlp):
        for batch in bounded_batches(texts, nlp.batch_size):
            yield from map(in_text_order, components(nlp)[0].predict(batch))
        return
    keys = [component.spans_key for component in components(nlp)]
    others = len(keys) < len(nlp.pipeline)
    for doc in nlp.pipe(texts):
        ours = [span for key in keys for span in doc.spans[key]]
        yield read_entities([*ours, *doc.ents] if others else ours)


def _needs_no_docs(nlp: Language) -> bool:
    """Our component alone on our tokens finds the same without Docs, and sooner."""
    ours = components(nlp)
    if len(ours) != 1 or len(nlp.pipeline) != 1 or not isinstance(nlp.tokenizer, ClinicalTokenizer):
        return False
    return not ours[0].recognizer.model.layers


def components(nlp: Language) -> list[ClinicalNER]:
    return [component for _, component in nlp.pipeline if isinstance(component, ClinicalNER)]


def known_labels(nlp: Language) -> set[str]:
    return {
        label
        for name, component in nlp.pipeline
        if "doc.ents" in nlp.get_pipe_meta(name).assigns
        for label in getattr(component, "labels", ())
    }


def training_fingerprints(nlp: Language) -> set[int]:
    return {note for ours in components(nlp) for note in ours.recognizer.state.training_notes}


def dev_fingerprints(nlp: Language) -> set[int]:
    """The notes that chose the model's checkpoint and threshold."""
    return {note for ours in components(nlp) for note in ours.recognizer.state.dev_notes}


def model_digest(nlp: Language) -> str:
    """Changes when the weights or the settings do."""
    digest = hashlib.sha256(nlp.config.to_bytes())
    for _, component in nlp.pipeline:
        if hasattr(component, "to_bytes"):
            digest.update(component.to_bytes(exclude=["vocab"]))
    return digest.hexdigest()
