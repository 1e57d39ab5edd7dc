"""A term list: a table with the columns ``term`` and ``code``, and perhaps ``label``."""

from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from ..core.errors import InputError
from .notes.columns import Columns
from .notes.header import NoHeaderError
from .notes.source import Source
from .reporting import report
from .rows import BadRow, spelt_alike

MOST_TERMS, LONGEST_TERM = 5_000_000, 2_000
_COLUMNS = Columns("term", "code", ("label",), short_rows=True)


class Term(NamedTuple):
    """With a ``label``, it is only for entities of that label."""

    text: str
    code: str
    label: str | None = None


def read_terms(path: Path, encoding: str = "utf-8") -> list[Term]:
    """The distinct terms, in their order. Rows that cannot be used are counted in a warning."""
    if path.is_dir() or not path.exists():
        raise InputError(f"There is no term list {path}.")
    source = Source(path, _COLUMNS, "tsv" if path.suffix.lower() == ".txt" else None, encoding)
    terms: dict[Term, None] = {}
    left_out, columns = defaultdict(list), set[str]()
    codes: dict[tuple[str, str | None], str] = {}
    try:
        for row in spelt_alike(source.rows(), _COLUMNS.names):
            if isinstance(row, BadRow):
                left_out[f"Rows of the term list left out, as {row.cause}"].append(row.source)
                continue
            columns.update(row.fields)
            text, code, label = (_cell(row.fields.get(name), row.source) for name in _COLUMNS.names)
            if not (text and code):
                left_out["Rows of the term list without a term or a code"].append(row.source)
                continue
            terms[Term(text, code, label or None)] = None
            if codes.setdefault((text.casefold(), label), code) != code:
                left_out["Further codes of one term, whose first code is preferred"].append(
                    row.source
                )
            if len(terms) > MOST_TERMS:
                raise InputError(f"{path} has more than {MOST_TERMS:,} terms.")
    except NoHeaderError:
        columns = {"code"}
    if missing := [name for name in ("term", "code") if columns and name not in columns]:
        raise InputError(
            f'{path}: there is no column "{missing[0]}". A term list needs a header with the '
            'columns "term" and "code", and may have "label".'
        )
    for what, places in left_out.items():
        report(what, places)
    if not terms:
        raise InputError(f"{path} has no row with both a term and a code.")
    return list(terms)


def _cell(value: Any, source: str) -> str:
    if type(value) is float and value == value and not value.is_integer():
        raise InputError(
            f"{source}: a cell is a decimal number, so a code such as 250.00 cannot be told from "
            "250.0. Store the codes as text."
        )
    if isinstance(value, dict | list) or len(str(value)) > LONGEST_TERM:
        raise InputError(f"{source}: a cell is not text of at most {LONGEST_TERM:,} characters.")
    text = (
        ""
        if value is None or value != value
        else str(int(value) if type(value) is float else value)
    )
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(f"{source}: some bytes are not valid text. Save it as UTF-8.") from None
    return text.strip()
