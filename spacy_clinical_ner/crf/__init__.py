"""The tag scheme and the linear-chain CRF, in Numba. It knows nothing of spaCy."""
