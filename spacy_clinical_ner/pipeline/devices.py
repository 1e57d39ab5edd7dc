"""Choosing the CPU or a GPU for a command."""

from importlib import import_module
from importlib.util import find_spec

import spacy
import torch

from ..core.errors import InputError


def use_device(gpu_id: int) -> None:
    """-1 is the CPU. A GPU that is not there is an error."""
    if gpu_id < 0:
        return
    if gpu_id >= torch.cuda.device_count():
        raise InputError(
            f"GPU {gpu_id} was asked for, but torch {torch.__version__} sees "
            f"{torch.cuda.device_count()} GPUs. Leave out --gpu-id to use the CPU."
        )
    try:
        spacy.require_gpu(gpu_id)
    except ValueError as error:
        raise InputError(f"GPU {gpu_id} cannot be used. {_why_not(error)}") from error


def _why_not(error: ValueError) -> str:
    """Thinc says that CuPy is not installed whenever it fails to import."""
    cuda = (torch.version.cuda or "13").partition(".")[0]
    if not find_spec("cupy"):
        return f"spaCy needs CuPy: install the extra spacy-clinical-ner[cuda{cuda}x]."
    try:
        import_module("cupy.cublas")
    except (ImportError, OSError) as cause:
        return f"CuPy is installed, but cannot load its libraries (torch has CUDA {cuda}): {cause}"
    return str(error)
