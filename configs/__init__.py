"""One spaCy training config per preset, installed as ``spacy_clinical_ner.configs``."""
