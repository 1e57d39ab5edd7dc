import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_clinical_ner.core.records import Entity, Record, Unusable
from spacy_clinical_ner.evaluation.metrics import caveats, summarize
from spacy_clinical_ner.evaluation.outcomes import compare
from spacy_clinical_ner.evaluation.report import confusion, threshold_curve


def note(gold, predicted, exposure="unseen", **fields):
    record = Record("n", "x" * 40, [Entity(*entity) for entity in gold], **fields)
    return compare(record, [Entity(*entity) for entity in predicted], exposure)


def overall(scores):
    return [scores[f"ents_{key}"] for key in "prf"]


EVERY_KIND = note(
    [(0, 2, "A"), (3, 6, "A"), (7, 9, "A"), (10, 12, "B")],
    [(0, 2, "A", 0.9), (3, 5, "A", 0.5), (7, 9, "B", 0.5), (12, 14, "B", 0.2), (20, 21, "B", 0.2)],
)


def test_every_kind_of_error_is_counted():
    summary = summarize([EVERY_KIND], {"A", "B"})
    assert summary["errors"] == {"missed": 1, "spurious": 2, "boundary": 1, "label": 1}
    assert overall(summary) == pytest.approx([1 / 5, 1 / 4, 2 / 9])
    assert overall(summary["overlap"]) == pytest.approx([2 / 5, 2 / 4, 4 / 9])
    assert summary["overlap"]["ents_per_type"]["A"] == pytest.approx({"p": 1, "r": 2 / 3, "f": 0.8})
    assert confusion([EVERY_KIND]) == {("A", "A"): 2, ("A", "B"): 1, ("B", None): 1, (None, "B"): 2}
    assert caveats(summary) == []


def test_a_threshold_drops_the_predictions_below_it():
    curve = {
        point["threshold"]: (point["p"], point["r"]) for point in threshold_curve([EVERY_KIND])
    }
    assert [curve[0], curve[0.5], curve[0.51]] == [(1 / 5, 1 / 4), (1 / 3, 1 / 4), (1, 1 / 4)]
    assert max(curve) == 0.9
    assert threshold_curve([note([], [(0, 1, "A")])]) == []


def test_one_long_prediction_overlaps_only_the_closest_gold():
    outcomes = note([(0, 2, "A"), (3, 9, "A")], [(0, 9, "A")]).outcomes
    assert [(kind, gold.start) for kind, gold, *_ in outcomes] == [("boundary", 3), ("missed", 0)]


def test_unusable_gold_is_missed_and_unjudged_text_is_ignored():
    compared = note([], [(0, 2, "A")], unusable=[Unusable(90, 99, "A", "")], unknown=[(0, 5)])
    summary = summarize([compared], {"A"})
    assert summary["errors"] == {"missed": 1, "spurious": 0, "boundary": 0, "label": 0}
    assert summary["gold"] == 1


def test_nested_recall_counts_inner_entities_only():
    gold = [(0, 5, "A"), (0, 2, "B"), (3, 5, "B"), (6, 8, "B")]
    assert summarize([note(gold, gold[:2])], set())["nested"] == {"gold": 2, "r": 0.5}


def test_seen_notes_stay_in_the_headline_and_are_scored_apart():
    gold = [(0, 2, "A")]
    summary = summarize([note(gold, gold, "training"), note(gold, [])], {"A"})
    assert summary["ents_r"] == 0.5
    parts = {name: part["ents_r"] for name, part in summary["by_exposure"].items()}
    assert parts == {"training": 1, "unseen": 0}


def test_the_interval_resamples_notes_and_not_entities():
    gold = [(start, start + 1, "A") for start in range(10)]
    notes = [note(gold, gold), note(gold, [])] * 50
    # A proportion of 0.5 over 100 notes has a standard error of 0.05.
    expected = pytest.approx([0.402, 0.598], abs=0.015)
    assert summarize(notes, set())["interval"]["ents_r"] == expected
    assert summarize(notes[:1], set())["interval"] is None


spans = st.builds(
    lambda start, length, label: (start, start + length, label),
    st.integers(0, 12),
    st.integers(1, 5),
    st.sampled_from("AB"),
)


@given(st.lists(spans), st.lists(spans, unique=True))
def test_each_entity_has_one_outcome_and_no_overlap_is_left_unpaired(gold, predicted):
    compared = note(gold, predicted)
    outcomes = compared.outcomes
    assert sorted(o.gold.key for o in outcomes if o.gold) == sorted(set(gold))
    assert sorted(o.predicted.key for o in outcomes if o.predicted) == sorted(predicted)
    for missed in (o.gold for o in outcomes if o.kind == "missed"):
        for spurious in (o.predicted for o in outcomes if o.kind == "spurious"):
            assert missed.end <= spurious.start or spurious.end <= missed.start
    summary = summarize([compared], set())
    assert summary["overlap"]["ents_f"] >= summary["ents_f"]


def test_scores_equal_those_of_the_official_cantemist_scorer(shared_data):
    def entities(path):
        lines = path.read_text("utf-8").splitlines()
        rows = [line.split()[1:4] for line in lines if line.startswith("T")]
        return [(int(start), int(end), label) for label, start, end in rows]

    fixtures = shared_data / "cantemist" / "scorer-fixtures"
    notes = [
        note(entities(path), entities(fixtures / "toy-data" / path.name))
        for path in (fixtures / "gs-data").glob("*.ann")
    ]
    assert overall(summarize(notes, set())) == pytest.approx([0.846, 0.917, 0.88], abs=0.0005)
