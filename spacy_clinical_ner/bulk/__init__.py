"""Streaming annotation of many notes."""
