import json
import shutil

import pytest
import spacy
from spacy.tokens import Span
from spacy.training import Example
from thinc.api import Adam, fix_random_seed

from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.core.records import Entity, Record
from spacy_clinical_ner.corpus.reading import read_notes
from spacy_clinical_ner.formats.docs import add_gold
from spacy_clinical_ner.pipeline.loading import find_entities
from spacy_clinical_ner.recognition import recognizer


@pytest.fixture(scope="module")
def nlp(model_path):
    return spacy.load(model_path)


@pytest.fixture(scope="module")
def texts(sample):
    return [note.text for note in read_notes(sample / "train.jsonl")][:30]


def spans_of(nlp, texts):
    return [[entity.key for entity in found] for found in find_entities(nlp, texts)]


def trained_on(record, steps=60):
    fix_random_seed(0)
    nlp = spacy.blank("es")
    nlp.add_pipe("clinical_ner")
    example = Example(nlp.make_doc(record.text), add_gold(nlp.make_doc(record.text), record))
    nlp.initialize(lambda: [example] * 2)
    optimizer = Adam(0.005)
    for _ in range(steps):
        nlp.update([example], sgd=optimizer)
    return nlp


def test_a_note_gets_the_same_entities_alone_as_in_a_batch(nlp, texts):
    mixed = ["", *texts, " \n\u3000", "".join(texts)]
    together = spans_of(nlp, mixed)
    assert together == [spans_of(nlp, [text])[0] for text in mixed]
    assert together[0] == together[-2] == [] and all(together[1:-2])


def test_entities_across_a_cut_are_found(nlp, texts, monkeypatch):
    note = "".join(texts)
    whole = spans_of(nlp, [note])
    monkeypatch.setattr(recognizer, "SEGMENT_TOKENS", 101)
    monkeypatch.setattr(recognizer, "SEGMENT_MARGIN", 48)  # A cut every five characters.
    assert spans_of(nlp, [note]) == whole


def test_nested_entities_need_no_option_and_flat_data_no_extra_layer():
    text = "Tiene carcinoma ductal infiltrante de mama"
    nested = [
        Entity(6, 34, "TUMOUR"),
        Entity(6, 15, "TUMOUR"),
        Entity(38, 42, "A"),
        Entity(38, 42, "B"),
    ]
    doc = trained_on(Record("", text, nested))(text)
    assert {(s.start_char, s.end_char, s.label_) for s in doc.spans["clinical_ner"]} == {
        entity.key for entity in nested
    }
    assert [span.text for span in doc.ents] == ["carcinoma ductal infiltrante", "mama"]
    scores = [span._.confidence for span in doc.spans["clinical_ner"]]
    assert scores == doc.spans["clinical_ner"].attrs["scores"] and len(set(scores)) == 4
    flat = trained_on(Record("", text, nested[:1]), steps=0)
    assert flat.get_pipe("clinical_ner").trainable.state.groups == [(("TUMOUR",), 1)]


def test_the_scorer_counts_gold_that_misses_the_tokens():
    text = "carcinoma y adenocarcinoma"
    record = Record("", text, [Entity(0, 9, "X"), Entity(17, 26, "X")])
    nlp = trained_on(Record("", text, record.entities[:1]))
    scores = nlp.evaluate([Example(nlp.make_doc(text), add_gold(nlp.make_doc(text), record))])
    assert (scores["ents_p"], scores["ents_r"]) == (1.0, 0.5)


def test_a_threshold_given_at_load_time_takes_effect(model_path, sample):
    texts = [note.text for note in read_notes(sample / "test.jsonl")]

    def scores(threshold):
        nlp = spacy.load(model_path, config={"components.clinical_ner.threshold": threshold})
        return [entity.score for found in find_entities(nlp, texts) for entity in found]

    assert scores(0.7) == [score for score in scores(0.0) if score >= 0.7] != scores(0.0)


def test_path_and_source_put_a_model_into_any_pipeline(nlp, model_path, texts, tmp_path):
    copy = shutil.copytree(model_path, tmp_path / "copy")
    by_path, by_source = spacy.blank("zh"), spacy.blank("zh")
    by_path.add_pipe("clinical_ner", config={"path": str(copy)})
    by_source.add_pipe("clinical_ner", source=nlp)
    by_path.to_disk(tmp_path / "saved")
    shutil.rmtree(copy)
    for other in (by_path, by_source, spacy.load(tmp_path / "saved")):
        assert spans_of(other, texts) == spans_of(nlp, texts)


@pytest.mark.parametrize("damage", ["missing", "truncated", "zeroed", "newer"])
def test_a_damaged_model_is_refused_and_not_replaced(model_path, tmp_path, damage):
    folder = shutil.copytree(model_path, tmp_path / "copy") / "clinical_ner"
    weights, state = folder / "weights.safetensors", folder / "component.json"
    if damage == "missing":
        weights.unlink()
    elif damage == "truncated":
        weights.write_bytes(weights.read_bytes()[:1000])
    elif damage == "zeroed":
        data = weights.read_bytes()
        weights.write_bytes(data[: len(data) // 2].ljust(len(data), b"\0"))
    else:
        state.write_text(
            json.dumps(json.loads(state.read_bytes()) | {"format_version": 99}), "utf-8"
        )
    nlp = spacy.blank("zh")
    component = nlp.add_pipe("clinical_ner")
    with pytest.raises(InputError, match=r"Cannot load the model in .*copy"):
        component.from_disk(folder)
    with pytest.raises(InputError, match="failed to load"):
        nlp("头痛")


@pytest.mark.parametrize("overwrite", [False, True])
def test_earlier_entities_keep_their_place_unless_overwritten(model_path, nlp, texts, overwrite):
    host = spacy.blank("zh")
    host.add_pipe("clinical_ner", config={"path": str(model_path), "overwrite_ents": overwrite})
    ours = nlp(texts[0]).ents
    doc = host.make_doc(texts[0])
    free = next(i for i in range(len(doc)) if not any(s.start <= i < s.end for s in ours))
    clash = Span(doc, ours[0].start, ours[0].start + 1, "RULE", span_id="clash")
    doc.ents = [clash, Span(doc, free, free + 1, "RULE", span_id="apart")]
    doc = host(doc)
    assert {s.id_ for s in doc.ents if s.label_ == "RULE"} == {
        "apart",
        *["clash"] * (not overwrite),
    }
    assert {s.text for s in ours[0 if overwrite else 1 :]} <= {s.text for s in doc.ents}
    assert ours[0].text in [span.text for span in doc.spans["clinical_ner"]]


def test_two_instances_share_a_pipeline(model_path, texts):
    host = spacy.blank("zh")
    for name, threshold in (("all", 0.0), ("none", 1.0)):
        settings = {"path": str(model_path), "spans_key": name, "threshold": threshold}
        host.add_pipe("clinical_ner", name=name, config=settings)
    doc = host(texts[0])
    assert len(doc.spans["all"]) >= len(doc.ents) > len(doc.spans["none"]) == 0


def test_coarser_host_tokens_only_widen_entities(nlp, texts):
    alone, doc = nlp(texts[0]), nlp.make_doc(texts[0])
    target = next(span for span in alone.ents if span.start and not doc[span.start - 1].ent_type)
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[target.start - 1 : target.start + 1])
    widened = {(s.start_char, s.end_char): s._.confidence for s in nlp(doc).spans["clinical_ner"]}
    assert widened[alone[target.start - 1].idx, target.end_char] == target._.confidence
    assert len(widened) == len(alone.spans["clinical_ner"])


def test_a_label_that_the_model_lacks_is_refused_until_added(model_path):
    nlp = spacy.load(model_path)
    example = Example.from_dict(nlp.make_doc("对青霉素过敏"), {"entities": [(1, 6, "ALLERGY")]})
    with pytest.raises(InputError, match="ALLERGY"):
        nlp.update([example])
    assert nlp.get_pipe("clinical_ner").add_label("ALLERGY") == 1
    optimizer = Adam(0.01)
    for _ in range(30):
        nlp.update([example], sgd=optimizer)
    assert [span.label_ for span in nlp("对青霉素过敏").ents] == ["ALLERGY"]
