"""Saying what to install when an optional dependency is missing."""

from importlib.util import find_spec

from .errors import InputError

_MODULES = {
    "parquet": ("pyarrow",),
    "ray": ("ray", "pyarrow", "pandas", "psutil"),
    "transformers": ("spacy_transformers",),
}


def require_extra(extra: str) -> None:
    """Refuse to go on without the packages of this extra."""
    if not all(map(find_spec, _MODULES[extra])):
        raise InputError(f'This needs an extra: pip install "spacy-clinical-ner[{extra}]"')
