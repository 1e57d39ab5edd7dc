"""Accuracy, speed and memory, measured beside spaCy's own ``ner``."""
