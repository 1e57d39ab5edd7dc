"""``clinical-ner check``"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import median_low
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.text import Text

from ..core.records import Record
from ..corpus.reading import ReadOptions, read_notes
from ..formats.reporting import name_places
from .options import Annotator, EmptyNotes, Encoding, Format, Lang, OffsetUnit
from .tables import score_table

if TYPE_CHECKING:
    from ..corpus.accounting import Accounting

_SHOWN = 10
_COMMONEST = 5
_LONGEST_MENTION = 40


def check(
    data: Annotated[list[Path], typer.Argument(help="Annotated files or folders, to compare.")],
    lang: Lang,
    show_all: Annotated[
        bool, typer.Option("--all", help=f"List every finding, not {_SHOWN} of each kind.")
    ] = False,
    format: Format = None,
    encoding: Encoding = "utf-8",
    annotator: Annotator = None,
    empty_notes: EmptyNotes = None,
    offset_unit: OffsetUnit = None,
) -> None:
    """Count what annotated notes hold, and list what would mislead training or scoring."""
    options = ReadOptions(format, encoding, annotator, empty_notes, offset_unit)
    files = [read_notes(path, options) for path in data]
    # These load the compiled tokenizer, which --help and a refused file need not wait for.
    from ..corpus.accounting import account

    accounts = [account(records, lang) for records in files]
    console = Console(highlight=False)
    for number, path in enumerate(data, 1):
        console.print(_plain(f"File {number}: {path}"), soft_wrap=True)
    _print_counts(console, files, accounts)
    # Offsets that are all off by one pass every check, but a reader sees the stumps at once.
    console.print("\n[bold]Commonest mentions:[/]")
    for line in _commonest_mentions(files):
        console.print(_plain(f"  {line}"), soft_wrap=True)
    findings = {
        "Unusable entities": _unusable(accounts),
        "Repeated notes": _repeats(files),
        "Repeated ids": _repeated_ids(files),
        "Labels missing from a file": _missing_labels(data, accounts),
        "Strings labelled inconsistently": _inconsistencies(files, lang),
    }
    for title, lines in findings.items():
        console.print(f"\n[bold]{title}:[/] {f'{len(lines):,}' if lines else 'none'}")
        for line in lines if show_all else lines[:_SHOWN]:
            console.print(_plain(f"  {line}"), soft_wrap=True)
        if not show_all and len(lines) > _SHOWN:
            console.print(f"  and {len(lines) - _SHOWN:,} more, which --all lists")


def _plain(string: str) -> Text:
    """Users' strings are neither Rich markup nor terminal codes."""
    return Text("".join(char if char.isprintable() else " " for char in string))


def _print_counts(console: Console, files: list[list[Record]], accounts: list[Accounting]) -> None:
    table = score_table("", *(f"File {number}" for number in range(1, len(files) + 1)))
    columns = [_figures(*file) for file in zip(files, accounts, strict=True)]
    for name in columns[0]:
        table.add_row(name, *(column[name] for column in columns))
    table.add_section()
    for label in _labels(accounts):
        table.add_row(_plain(label), *(f"{found.labels[label]:,}" for found in accounts))
    console.print(table)


def _figures(records: list[Record], found: Accounting) -> dict[str, str]:
    note_lengths = [len(record.text) for record in records]
    lengths = [entity.end - entity.start for record in records for entity in record.entities] or [0]
    counts = {
        "Notes": found.notes,
        "  without entities": sum(not (note.entities or note.unusable) for note in records),
        "  partly annotated": sum(bool(note.unknown) for note in records),
        "  median characters": median_low(note_lengths),
        "  most characters": max(note_lengths),
        "Entities": found.entities,
        "  kept": found.kept,
        "  trimmed of whitespace": found.trimmed,
        "  unusable": len(found.unusable),
        "  median length": median_low(lengths),
        "  greatest length": max(lengths),
        "Nested entities": found.nested,
        "  layers": found.depth,
    }
    figures = {name: f"{count:,}" for name, count in counts.items()}
    return {**figures, "Recall ceiling": f"{found.recall_ceiling:.2%}"}


def _labels(accounts: list[Accounting]) -> list[str]:
    return sorted({label for found in accounts for label in found.labels})


def _unusable(accounts: list[Accounting]) -> list[str]:
    return [
        f"{place}: {label} at {start}-{end}: {reason}"
        for found in accounts
        for place, (start, end, label, reason) in found.unusable
    ]


def _repeats(files: list[list[Record]]) -> list[str]:
    from ..corpus.consistency import repeated_notes

    return [
        f"{len(copies)} copies {'across files' if len(within) > 1 else 'within a file'}: "
        + name_places([copy.source for copy in copies])
        for copies, within in repeated_notes(files)
    ]


def _repeated_ids(files: list[list[Record]]) -> list[str]:
    """Those within one file come first: two files may well both number their notes from 1."""
    holders = defaultdict(list)
    for number, records in enumerate(files):
        for record in records:
            holders[str(record.id).strip()].append((number, record.source))
    within: list[str] = []
    across: list[str] = []
    for note_id, notes in holders.items():
        if len(notes) > 1:
            line = f'"{note_id}" names {len(notes)} notes: {name_places([n[1] for n in notes])}'
            (within if len(dict(notes)) < len(notes) else across).append(line)
    return within + across


def _commonest_mentions(files: list[list[Record]]) -> list[str]:
    lines = []
    for number, records in enumerate(files, 1):
        mentions: dict[str, Counter[str]] = defaultdict(Counter)
        for record in records:
            for entity in record.entities:
                mentions[entity.label][record.text[entity.start : entity.end]] += 1
        for label in sorted(mentions):
            shown = ", ".join(
                f'"{_shortened(mention)}" {count:,}'
                for mention, count in mentions[label].most_common(_COMMONEST)
            )
            lines.append(f"{label}{f' in file {number}' if len(files) > 1 else ''}: {shown}")
    return lines


def _shortened(mention: str) -> str:
    half = _LONGEST_MENTION // 2
    return mention if len(mention) <= _LONGEST_MENTION else f"{mention[:half]}…{mention[-half:]}"


def _missing_labels(data: Sequence[Path], accounts: list[Accounting]) -> list[str]:
    return [
        f"{label} is not in {path}"
        for label in _labels(accounts)
        for path, found in zip(data, accounts, strict=True)
        if not found.labels[label]
    ]


def _inconsistencies(files: list[list[Record]], lang: str) -> list[str]:
    from ..corpus.consistency import inconsistent_strings

    lines = []
    records = [record for records in files for record in records]
    for string, places in inconsistent_strings(records, lang).items():
        labels = sorted(places, key=lambda label: -len(places[label]))
        counts = ", ".join(f"{label or 'no label'} {len(places[label]):,}" for label in labels)
        lines.append(f'"{string}": {counts} (the last in {places[labels[-1]][0]})')
    return lines
