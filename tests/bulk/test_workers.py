import multiprocessing
import os
import runpy
from pathlib import Path

import pytest
import spacy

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


def test_workers_run_the_users_code(annotate, write_notes, read_output, ruler):
    code = 'from spacy import Language\nLanguage.component("mine", func=lambda doc: doc)\n'
    Path("mine.py").write_text(code, encoding="utf-8")
    runpy.run_path("mine.py")
    nlp = spacy.load(ruler)
    nlp.add_pipe("mine")
    nlp.to_disk("model")
    write_notes(2)
    annotate("notes.jsonl -o out.jsonl --workers 2 --code mine.py", model="model")
    assert [len(line["entities"]) for line in read_output()] == [0, 1]


def test_a_model_that_workers_cannot_load(annotate, write_notes):
    write_notes(1)
    with pytest.raises(InputError, match="nowhere is not a trained pipeline"):
        annotate("notes.jsonl -o out.jsonl --workers 2", model="nowhere")
