"""The dev split, the pieces and the augmenter."""

import random
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.core.records import Entity, Record
from spacy_clinical_ner.text.rules import TextRules
from spacy_clinical_ner.training.layouts import Layouts
from spacy_clinical_ner.training.mentions import MentionReplacer
from spacy_clinical_ner.training.pieces import Cutter
from spacy_clinical_ner.training.split import hold_out


@st.composite
def notes(draw):
    text = draw(st.text("胃癌痛。 \n", min_size=1, max_size=80))
    spans = draw(st.lists(st.tuples(st.integers(0, len(text) - 1), st.integers(1, 12)), max_size=6))
    entities = {Entity(start, min(start + size, len(text)), "X") for start, size in spans}
    return Record("n", text, sorted(e for e in entities if text[e.start : e.end].strip()))


def quotes(*records):
    return sorted(r.text[e.start : e.end].strip() for r in records for e in r.entities)


@given(notes().filter(lambda note: note.text.strip()), st.randoms())
def test_pieces_hold_all_the_text_and_every_entity_whole(note, rng):
    cutter = Cutter(note, TextRules(by_character=True))
    pieces = [cutter.piece(*tokens) for tokens in cutter.ranges(8, rng)]
    assert "".join(piece.text for piece in pieces) == note.text
    assert quotes(*pieces) == quotes(note)


@given(notes(), notes(), st.randoms())
def test_replaced_mentions_are_real_mentions(note, other, rng):
    changed = MentionReplacer([note, other], 0.7)(note, rng)
    assert set(quotes(changed)) <= set(quotes(note, other))
    assert bool(changed.entities) == bool(note.entities)


def test_a_mention_is_replaced_with_its_inner_entities():
    donor = Record(1, "腹部疼痛", [Entity(0, 4, "SYMPTOM"), Entity(0, 2, "BODY")])
    note = Record(2, "有发热。", [Entity(1, 3, "SYMPTOM")])
    changed = MentionReplacer([donor], 1.0)(note, random.Random(0))
    assert changed == Record(2, "有腹部疼痛。", [Entity(1, 5, "SYMPTOM"), Entity(1, 3, "BODY")])


def test_copies_and_patients_stay_on_one_side():
    records = [
        Record(i, f"nota {i % 70}" + " " * i, [Entity(0, 4, "X")], meta={"patient": i // 2})
        for i in range(100)
    ]
    train, dev = hold_out(records, "patient")
    assert len(train) + len(dev) == 100 and 10 <= len(dev) <= 14
    for key in (lambda note: note.text.strip(), lambda note: note.meta["patient"]):
        assert not {*map(key, train)} & {*map(key, dev)}
    assert {note.id for note in hold_out(records[::-1], "patient")[1]} == {note.id for note in dev}


def test_an_impossible_split_says_why():
    records = [Record(i, f"nota {i}", [Entity(0, 4, "X")], meta={"patient": 1}) for i in range(9)]
    with pytest.raises(InputError, match="Too few values of 'patient'"):
        hold_out(records, "patient")
    with pytest.raises(InputError, match=r"no value for 'ward'.*patient"):
        hold_out(records, "ward")


def patients(count, **fields):
    return [Record(i, f"nota {i}", [Entity(0, 4, "X", **fields)]) for i in range(count)]


@pytest.mark.parametrize("field", ["patient", "Patient ID", "id_paciente", "患者编号"])
def test_a_patient_field_groups_the_notes_unasked(field):
    records = [replace(note, meta={field: note.id % 20}) for note in patients(100)]
    train, dev = hold_out(records, None)
    assert dev and not {note.meta[field] for note in train} & {note.meta[field] for note in dev}


def test_predictions_never_land_in_dev_or_give_its_notes_away():
    gold, predicted = patients(50), patients(400, score=0.9)
    train, dev = hold_out([*predicted, Record("empty", "nada"), *gold], None)
    assert len(dev) == 5 and all(note in gold for note in dev)
    assert not {note.text for note in train} & {note.text for note in dev}
    assert len(hold_out(predicted, None).dev) == 40


@given(notes(), notes(), st.randoms(use_true_random=False), st.sampled_from(["zh", "es"]))
def test_every_entity_of_a_varied_layout_is_a_real_mention(note, other, rng, lang):
    def squeezed(*records):
        return {"".join(quote.split()) for quote in quotes(*records)}

    note, other = note.trimmed(), other.trimmed()
    varied = list(
        Layouts([note, other], TextRules.for_language(lang), rate=1, list_rate=1)(note, rng)
    )
    assert squeezed(varied[0]) == squeezed(note) and squeezed(*varied) <= squeezed(note, other)
