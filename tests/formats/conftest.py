from tests.corpus.conftest import quotes, read, save

__all__ = ["quotes", "read", "save"]
