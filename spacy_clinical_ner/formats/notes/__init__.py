"""Files of raw notes, read as a stream: one module for each format."""
