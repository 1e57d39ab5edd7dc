import pytest

from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.core.records import Entity, Record
from spacy_clinical_ner.corpus.reading import read_notes

FILE = (
    "07|t|Aspirin | gout.\n07|a|No cough.\n07\t0\t7\tAspirin\tChemical\tD1\n"
    "07\t10\t14\tgout\tDisease\t-1\n07\t19\t24\tcough\tDisease\tD2|D3\ta|b\n07\tCID\tD1\tD2\n\n"
    "8|t|Asthma\n8|a|\n8\t0\t6\tAsthma\tDisease\n"
)


@pytest.mark.parametrize("content", [FILE, "\ufeff\r\n" + FILE.replace("\n", "\r\n")])
def test_mentions_and_their_concepts(read, content, caplog):
    entities = [
        Entity(0, 7, "Chemical", code="D1"),
        Entity(10, 14, "Disease"),
        Entity(19, 24, "Disease", code="D2|D3"),
    ]
    assert read(content) == [
        Record("07", "Aspirin | gout. No cough.", entities),
        Record("8", "Asthma", [Entity(0, 6, "Disease")]),
    ]
    assert "are not read: 1" in caplog.text


@pytest.mark.parametrize("line", ["secret", "9\t0\t6\tsecret\tDisease", "8\t0\t6\tsecret"])
def test_a_stray_line_is_refused(read, line):
    with pytest.raises(InputError, match="line 11") as error:
        read(FILE + line)
    assert "secret" not in str(error.value)


def test_bc5cdr(shared_data):
    records = read_notes(shared_data / "bc5cdr/CDR_TestSet.PubTator.txt")
    assert (len(records), sum(len(record.entities) for record in records)) == (500, 9809)
