"""A vector times a small square matrix. With many labels, this is most of the CRF's work."""

import numpy as np

from ..core.jit import inlined, kernel

# Whole SIMD registers across and eight rows at a time, in float32, so no loop has a remainder.
_COLUMNS, _ROWS = 32, 8


@kernel
def pad(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The matrix as ``multiply`` takes it, with room for its work."""
    size = len(matrix)
    rows, columns = -(-size // _ROWS) * _ROWS, -(-size // _COLUMNS) * _COLUMNS
    padded = np.zeros((rows, columns), np.float32)
    for row in range(size):
        for column in range(size):
            padded[row, column] = matrix[row, column]
    return padded, np.zeros(rows, np.float32), np.empty(columns, np.float32)


@inlined
def multiply(vector: np.ndarray, matrix: np.ndarray, shares: np.ndarray, sums: np.ndarray) -> None:
    """``vector[:] = vector @ matrix``, for a vector of any scale that has no negative entry."""
    scale = 0.0
    for row in range(len(vector)):
        scale += vector[row]
    inverse = 1.0 / max(scale, 1e-300)
    for row in range(len(vector)):
        # The offset lies far below float32's precision, and keeps slow subnormal numbers out.
        shares[row] = vector[row] * inverse + 1e-25
    for column in range(len(sums)):
        sums[column] = 0.0
    for block in range(len(shares) // _ROWS):
        for column in range(len(sums)):
            total = sums[column]
            for offset in range(_ROWS):
                # Unsigned, or Numba's check for a negative index keeps the loop from vectorising.
                at = np.uint64(block * _ROWS + offset)
                total += shares[at] * matrix[at, column]
            sums[column] = total
    for column in range(len(vector)):
        vector[column] = sums[column] * scale
