"""Scores on character offsets, and the error report."""
