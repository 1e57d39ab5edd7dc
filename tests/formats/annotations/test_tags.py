"""The formats besides CoNLL that tag tokens."""

import pytest

from spacy_clinical_ner.core.errors import InputError


@pytest.mark.parametrize(
    "content",
    [
        "con|t|O tos|N|B-S seca|A|I-S ||P|O\nasma|N|B-D\n",
        "\ufeffcon|O tos|I-S seca|I-S ||O\r\n\r\nasma|B-D",
        "con|O\ntos|B-S\nseca|I-S\n||O\n\nasma|B-D\n",
        [
            {"tokens": ["con", "tos", "seca", "|"], "ner_tags": ["O", "B-S", "I-S", "O"]},
            {"tokens": ["asma"], "ner_tags": ["B-D"]},
        ],
        [
            {"words": ["con", "tos", "seca", "|"], "labels": ["O", "B-S", "L-S", "O"]},
            {"words": ["asma"], "labels": ["U-D"]},
        ],
    ],
)
def test_each_spelling_gives_the_same_notes(read, quotes, content):
    records = read(content)
    assert [record.text for record in records] == ["con tos seca |", "asma"]
    assert quotes(records) == [[("tos seca", "S")], [("asma", "D")]]


def test_a_text_beside_the_tokens_is_kept_as_it_is(read, quotes):
    row = {"id": 4, "text": " no,\ntos", "tokens": ["no", ",", "tos"], "tags": ["O", "O", "B-S"]}
    records = read([row])
    assert (records[0].id, records[0].text, quotes(records)) == (4, " no,\ntos", [[("tos", "S")]])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("tos|B-S\nsecret y|O\n", r"line 2: expected word\|tag"),
        ([{"tokens": ["secret"], "ner_tags": [0]}], "line 1: the tags are numbers"),
        ([{"tokens": ["secret"], "ner_tags": ["O", "O"]}], "1 tokens and 2 tags"),
        ([{"tokens": ["secret"], "ner_tags": ["NOUN"]}], "a tag such as"),
        ([{"text": "otra", "tokens": ["secret"], "ner_tags": ["O"]}], "token 1 is not"),
    ],
)
def test_refusals(read, content, cause):
    with pytest.raises(InputError, match=cause) as error:
        read(content)
    assert "secret" not in str(error.value).partition("notes.jsonl")[2]
