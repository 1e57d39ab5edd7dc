"""The ``clinical_ner`` component."""
