"""Settings of a config, given on the command line."""

import json
from typing import Any

from ..core.errors import InputError


def parse_overrides(arguments: list[str], command: str) -> dict[str, Any]:
    """``--section.key VALUE`` or ``--section.key=VALUE``, with JSON values as in spaCy."""
    overrides, words = {}, iter(arguments)
    for word in words:
        key, has_value, value = word.removeprefix("--").partition("=")
        if not word.startswith("--") or "." not in key:
            raise InputError(
                f"Unknown option or argument {word}. See clinical-ner {command} --help."
            )
        value = value if has_value else next(words, "")
        if not value:
            raise InputError(f"{word} needs a value.")
        try:
            overrides[key] = json.loads(value)
        except ValueError:
            overrides[key] = value
    return overrides
