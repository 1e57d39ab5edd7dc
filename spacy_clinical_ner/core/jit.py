"""Numba compilation, cached on disk."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use. If the package's folder is read-only, Numba caches in the user's."""
    # Reordered sums let loops vectorise. Infinities keep their meaning.
    options: Any = {"nogil": True, "fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No folder is writable, as in a locked-down container.
        return cast(Function, numba.njit(**options)(function))


def inlined(function: Function) -> Function:
    """A part of a kernel's inner loop, where a call would cost more than the work."""
    return cast(Function, numba.njit(inline="always")(function))
