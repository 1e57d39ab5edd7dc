"""The rules by which a model reads text. They are saved with it, as it knows no others."""

from dataclasses import dataclass


def splits_characters(lang: str) -> bool:
    """Whether the language is read character by character."""
    return lang == "zh"


@dataclass(frozen=True)
class TextRules:
    """None of these alters a note: they decide the tokens, and what a model sees of them."""

    # A token is a character, as in Chinese. Otherwise a run of letters, a run of digits or a mark.
    by_character: bool
    # Soft hyphens, zero-width characters and a hyphen that breaks a word over two lines are unseen.
    skip_invisible: bool = False
    # A traditional Chinese character is read as its simplified form.
    simplify: bool = False
    # A run of whitespace is read as a whole, and no entity crosses a blank line.
    read_layout: bool = False
    # A transformer's wordpieces are cut from the text between spaces, and not from single tokens.
    whole_words: bool = False

    @classmethod
    def for_language(cls, lang: str) -> TextRules:
        """The rules of a new model."""
        chinese = splits_characters(lang)
        return cls(
            by_character=chinese,
            skip_invisible=True,
            simplify=chinese,
            read_layout=True,
            whole_words=True,
        )
