import json

import pytest

from spacy_clinical_ner.corpus.reading import ReadOptions, read_notes


@pytest.fixture
def save(tmp_path):
    """Write bytes, text, or a list of rows as JSONL."""

    def save(content, name="notes.jsonl"):
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(save):
    return lambda content, **options: read_notes(save(content), ReadOptions(**options))


@pytest.fixture
def quotes():
    """Each note's entities as (text, label)."""
    return lambda records: [
        [
            (record.text[start:end], label)
            for start, end, label in (entity.key for entity in record.entities)
        ]
        for record in records
    ]
