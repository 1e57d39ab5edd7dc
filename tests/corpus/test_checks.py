from spacy_clinical_ner.core.records import Entity, Record, Unusable
from spacy_clinical_ner.corpus.accounting import TOO_DEEP, account
from spacy_clinical_ner.corpus.consistency import inconsistent_strings, repeated_notes
from spacy_clinical_ner.corpus.reading import read_notes
from spacy_clinical_ner.text.alignment import OFF_TOKENS


def test_every_entity_has_one_fate():
    nested = [Entity(0, end, "A") for end in (1, 3, 5, 7)]
    others = [Entity(7, 11, "B"), Entity(12, 15, "B")]
    record = Record(1, "a b c d tos fiebre", nested + others, [Unusable(9, 99, "C", "why")])
    found = account([record, Record(2, "")], "es")
    assert str(found) == "2 notes, 7 entities: 3 kept, 1 trimmed, 3 unusable"
    assert [entity.reason for _, entity in found.unusable] == [TOO_DEEP, "why", OFF_TOKENS]
    assert (found.labels, found.nested, found.depth) == ({"A": 4, "B": 2, "C": 1}, 3, 4)
    assert found.recall_ceiling == 3 / 7
    assert account([record], "zh").kept == 4


def test_few_of_cantemists_entities_miss_our_tokens(shared_data):
    folders = (shared_data / "cantemist").glob("*-set*")
    found = account([record for folder in folders for record in read_notes(folder)], "es")
    assert found.entities == 16030
    assert len(found.unusable) <= 10


def test_repeats_ignore_whitespace_and_put_leaks_first():
    first = [Record(1, "a"), Record(2, "a"), Record(3, "b c"), Record(4, "d")]
    repeats = repeated_notes([first, [Record(5, "b\nc ")]])
    assert [([c.id for c in copies], files) for copies, files in repeats] == [
        ([3, 5], {0, 1}),
        ([1, 2], {0}),
    ]


def test_inconsistent_strings():
    records = [
        Record(1, "Tos y asma", [Entity(0, 3, "SYM"), Entity(6, 10, "DIS")], source="1"),
        Record(2, "tos y asma", [Entity(0, 3, "DIS"), Entity(6, 10, "DIS")], source="2"),
        Record(3, "tos, tostada", source="3"),
        Record(4, "asma grave, asma", [Entity(0, 10, "DIS")], unknown=[(12, 16)], source="4"),
    ]
    assert inconsistent_strings(records, "es") == {"tos": {"SYM": ["1"], "DIS": ["2"], None: ["3"]}}
