"""Pretrained vectors, in the form that spaCy's ``[initialize]`` loads."""

from pathlib import Path

import spacy
from spacy.training.initialize import convert_vectors, ensure_shape

from ..errors import InputError
from ..layers.vectors import MAX_VECTORS


def vectors_pipeline(source: str, lang: str, scratch: Path) -> str:
    """``source`` if it is a pipeline. A word2vec or fastText text file is converted to one."""
    path = Path(source)
    if not path.is_file():
        if not (path / "meta.json").is_file() and not spacy.util.is_package(source):
            raise InputError(f"{source} is neither a file of vectors nor a spaCy pipeline.")
        root = path if path.is_dir() else spacy.util.get_package_path(source)
        vectors = spacy.util.get_model_meta(root).get("vectors", {})
        if not vectors.get("vectors") or vectors.get("mode", "default") != "default":
            raise InputError(f"The pipeline {source} has no table of word vectors.")
        return source
    nlp = spacy.blank(lang)
    try:
        rows = int(next(ensure_shape(path)).split()[0])
        convert_vectors(nlp, path, truncate=min(rows, MAX_VECTORS), prune=-1)
    except (ValueError, IndexError, AssertionError, RuntimeError, StopIteration) as error:
        raise InputError(
            f"{source} is not a word2vec or fastText text file in UTF-8 without a BOM, with a word "
            f"and equally many numbers on each line ({type(error).__name__})."
        ) from error
    nlp.to_disk(scratch / "vectors")
    return str(scratch / "vectors")
