"""How a network learns: targets, objectives and the optimizer. No spaCy here either."""
