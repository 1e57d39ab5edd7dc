"""Learning from raw notes, by masked tokens and from a teacher, before any annotation."""
