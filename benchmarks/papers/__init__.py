"""The two papers' comparisons, run again on our implementations."""
