"""Text in, arrays out: tokens, features, windows, alignment and batches."""
