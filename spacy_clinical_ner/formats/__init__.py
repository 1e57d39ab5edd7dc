"""The files that are read and written: annotations, notes and outputs."""
