from pathlib import Path

import pytest

from spacy_clinical_ner.formats.notes.source import Source
from spacy_clinical_ner.formats.rows import BadRow


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name, content=None, **options):
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return [row for batch in Source(Path(name), **options).batches() for row in batch]


def outline(rows):
    return [row.source if isinstance(row, BadRow) else row.id for row in rows]
