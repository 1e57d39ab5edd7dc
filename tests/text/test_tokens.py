import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from spacy_clinical_ner.corpus.reading import read_notes
from spacy_clinical_ner.text.alignment import align
from spacy_clinical_ner.text.features import hash_features, hash_tokens, parse_features
from spacy_clinical_ner.text.rules import TextRules
from spacy_clinical_ner.text.tokens import tokenize

CONFIG = {"nlp": {"tokenizer": {"@tokenizers": "spacy_clinical_ner.Tokenizer.v1"}}}
PIPELINES = {lang: spacy.blank(lang, config=CONFIG) for lang in ("zh", "es")}


@given(st.text() | st.text(" \r\n\t\u3000\ufeff\0aÑ1癌\u0301-😀"), st.sampled_from(["zh", "es"]))
def test_the_text_is_never_altered(text, lang):
    doc = PIPELINES[lang](text)
    assert doc.text == text
    assert all(token.text.isspace() or token.text.split() == [token.text] for token in doc)


@pytest.mark.parametrize(
    ("lang", "text", "words"),
    [
        ("zh", "胃癌 CT12", ["胃", "癌", "C", "T", "1", "2"]),
        ("es", "pT3N0 (CDI)G2", ["pT", "3", "N", "0", "(", "CDI", ")", "G", "2"]),
        (
            "es",
            "meta\u0301stasis--12  sí\r\n",
            ["meta\u0301stasis", "-", "-", "12", " ", "sí", "\r\n"],
        ),
    ],
)
def test_tokens(lang, text, words):
    assert [token.text for token in PIPELINES[lang](text)] == words


def features_of(text):
    names = parse_features(["token", "tokens[-1,0]", "prefix2", "suffix2", "infixes3", "shape"])
    return hash_features(tokenize([text], TextRules(by_character=False)), names)[0].tolist()


def test_features_ignore_digits_accents_and_line_endings():
    assert features_of("metástasis 1984\nya") == features_of("metastasis 2023\r\nya")
    assert features_of("meta\u0301stasis") == features_of("metástasis")
    assert features_of("carcinoma") != features_of("sarcoma")


def test_few_cantemist_entities_miss_the_tokens(shared_data):
    folders = ("train-set", "dev-set1", "dev-set2", "test-set")
    notes = [note for name in folders for note in read_notes(shared_data / "cantemist" / name)]
    placed, _, _ = align(
        notes, tokenize([note.text for note in notes], TextRules(by_character=False))
    )
    assert sum(len(note.entities) + len(note.unusable) for note in notes) == 16_030
    assert len(placed) >= 16_020


@given(st.text("abcñ", min_size=1))
def test_the_compiled_hash_is_the_one_in_whole_numbers(word):
    expected = 0
    for char in word.replace("ñ", "n"):
        mixed = ((expected ^ ord(char)) * 0x2545F4914F6CDD1D + 1 + 2**63) % 2**64 - 2**63
        expected = mixed ^ (mixed >> 29)
    assert hash_tokens(tokenize([word], TextRules(by_character=False))).tolist() == [expected]


def test_hashes_never_change():
    """Saved models depend on them."""
    assert features_of("胃癌 Tumor")[::2] == [249917, 923875, 709809, 72141, 118909, 984911, 412234]
