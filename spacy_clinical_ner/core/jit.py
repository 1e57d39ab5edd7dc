"""Numba compilation, cached on disk.

A first run compiles some twenty kernels. Each NumPy function that one calls is compiled too, so
they keep to loops and ``np.empty``.
"""

from collections.abc import Callable
from typing import Any, cast

import numba

_OPTIONS: Any = {
    "nogil": True,
    # Reordered sums let loops vectorise. Infinities keep their meaning.
    "fastmath": {"reassoc", "contract"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use. If the package's folder is read-only, Numba caches in the user's."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # No folder is writable, as in a locked-down container.
        return cast(Function, numba.njit(**_OPTIONS)(function))


def subkernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A function that only kernels call. It compiles sooner, as Python needs no way into it."""
    return cast(Function, numba.njit(**_OPTIONS | {"no_cpython_wrapper": True})(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A part of a kernel's inner loop, where a call would cost more than the work."""
    return cast(Function, numba.njit(inline="always")(function))
