"""Annotated notes: one module for each format."""
