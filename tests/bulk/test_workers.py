import multiprocessing
import os
from pathlib import Path

import pytest

from spacy_clinical_ner.core.errors import InputError

pytestmark = pytest.mark.usefixtures("small_batches")


def loads():
    return Path("loads").read_text(encoding="utf-8").split()


def test_a_pool_outlives_a_worker_and_keeps_the_order(annotate, faulty, write_notes, monkeypatch):
    monkeypatch.setattr("spacy_clinical_ner.bulk.run.usable_cores", lambda: 2)
    write_notes(200, n50="DIE ONCE", n7=None)
    assert annotate("notes.jsonl -o pool.jsonl", model=faulty).exit_code == 3
    assert len(set(loads()) - {str(os.getpid())}) == len(loads()) == 3
    assert not multiprocessing.active_children()
    annotate("notes.jsonl -o plain.jsonl --workers 1")
    assert Path("pool.jsonl").read_bytes() == Path("plain.jsonl").read_bytes()


def test_a_batch_that_always_kills_stops_the_run(annotate, faulty, write_notes, read_output):
    write_notes(40, n9="DIE")
    with pytest.raises(InputError, match="line 9: a worker died twice"):
        annotate("notes.jsonl -o out.jsonl --workers 2", model=faulty)
    assert len(read_output("out.jsonl.partial")) == 8
    assert not multiprocessing.active_children()


def test_a_small_input_starts_no_worker(annotate, faulty, write_notes):
    write_notes(20)
    annotate("notes.jsonl -o out.jsonl", model=faulty)
    assert loads() == [str(os.getpid())]


def test_a_model_that_workers_cannot_load(annotate, write_notes):
    write_notes(1)
    with pytest.raises(InputError, match="nowhere is not a trained pipeline"):
        annotate("notes.jsonl -o out.jsonl --workers 2", model="nowhere")
