"""Plain torch modules. They know nothing of spaCy."""
