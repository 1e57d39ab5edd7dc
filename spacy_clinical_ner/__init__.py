"""Clinical entity recognition for spaCy. Entry points register everything: no import needed."""
