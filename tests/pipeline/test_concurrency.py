import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import get_all_start_methods

import pytest
import spacy
from spacy.tokens import DocBin

from spacy_clinical_ner.corpus.reading import read_notes

PROCESSES = """
import multiprocessing, sys
import spacy, torch

def found(doc):
    return [(s.start, s.end, s.label_, round(s._.confidence, 3)) for s in doc.spans["clinical_ner"]]

if __name__ == "__main__":
    multiprocessing.set_start_method(sys.argv[1])
    torch.set_num_threads(2)
    nlp = spacy.load(sys.argv[2])
    texts = [sys.argv[3] * count for count in (1, 20, 2, 30)]
    warm = [found(doc) for doc in nlp.pipe(texts)]
    assert all(warm) and warm == [found(doc) for doc in nlp.pipe(texts, n_process=2, batch_size=1)]
"""


@pytest.fixture(scope="module")
def nlp(model_path):
    return spacy.load(model_path)


@pytest.fixture(scope="module")
def texts(sample):
    return [note.text for note in read_notes(sample / "train.jsonl")][:40]


def found(doc):
    return [(span.text, span.label_, span._.confidence) for span in doc.spans["clinical_ner"]]


@pytest.mark.parametrize("method", get_all_start_methods())
def test_processes_after_the_parent_has_run(method, model_path, texts, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(PROCESSES, encoding="utf-8")
    subprocess.run([sys.executable, script, method, model_path, texts[0]], check=True, timeout=180)


def test_threads_share_a_pipeline(nlp, texts):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda text: found(nlp(text)), texts)) == [
            found(nlp(t)) for t in texts
        ]


def test_pickling_and_docbin_keep_confidences(nlp, texts):
    doc = nlp(texts[0])
    (stored,) = DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(spacy.blank("zh").vocab)
    assert found(doc) == found(stored) == found(pickle.loads(pickle.dumps(nlp))(texts[0])) != []


def test_memory_zones_keep_labels_and_free_words(model_path, texts):
    nlp = spacy.blank("zh")
    nlp.add_pipe("clinical_ner", config={"path": str(model_path)})
    results = []
    for _ in range(2):
        with nlp.memory_zone():
            results.append(found(nlp(texts[0])))
        assert texts[0][0] not in nlp.vocab.strings
    assert results[0] == results[1] != []
