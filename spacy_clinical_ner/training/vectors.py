"""Pretrained vectors, in the form that spaCy's ``[initialize]`` loads."""

from pathlib import Path

import spacy
from spacy.language import Language
from spacy.training.initialize import convert_vectors, ensure_shape

from ..core.errors import InputError
from ..layers.vectors import MAX_VECTORS


def vectors_pipeline(source: str, lang: str, scratch: Path) -> str:
    """The folder of a blank pipeline with the vectors of a text file or of another pipeline."""
    nlp = spacy.blank(lang)
    if Path(source).is_file():
        _read_text_file(nlp, source)
    else:
        _read_pipeline(nlp, source)
    nlp.to_disk(scratch / "vectors")
    return str(scratch / "vectors")


def _read_pipeline(nlp: Language, source: str) -> None:
    """Only its vocabulary: its tokenizer and components may need packages that are not there."""
    root = Path(source)
    if not root.is_dir() and spacy.util.is_package(source):
        root = spacy.util.get_package_path(source)
    # A package keeps its pipeline in a subfolder.
    folder = next((path for path in (root / "vocab", *root.glob("*/vocab")) if path.is_dir()), None)
    if folder is None:
        raise InputError(f"{source} is neither a file of vectors nor a spaCy pipeline.")
    nlp.vocab.from_disk(folder, exclude=["lookups"])
    if not nlp.vocab.vectors.size or nlp.vocab.vectors.mode != "default":
        raise InputError(f"The pipeline {source} has no table of word vectors.")


def _read_text_file(nlp: Language, source: str) -> None:
    path = Path(source)
    try:
        rows = int(next(ensure_shape(path)).split()[0])
        convert_vectors(nlp, path, truncate=min(rows, MAX_VECTORS), prune=-1)
    except (ValueError, IndexError, AssertionError, RuntimeError, StopIteration) as error:
        raise InputError(
            f"{source} is not a word2vec or fastText text file in UTF-8 without a BOM, with a word "
            f"and equally many numbers on each line ({type(error).__name__})."
        ) from error
