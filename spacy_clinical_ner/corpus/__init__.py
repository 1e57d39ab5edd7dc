"""Annotated notes on disk: one module per format, and the checks."""
