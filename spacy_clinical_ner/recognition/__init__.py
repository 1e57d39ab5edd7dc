"""Texts to entities, with no spaCy: engines, decoding, calibration and the saved form."""
