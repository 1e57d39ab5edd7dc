"""Giving entities their codes, from a term list, from coded annotations, or from both."""
