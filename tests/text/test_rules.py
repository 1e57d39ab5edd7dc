"""What a new model does not see of a text, and what it does."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.core.records import Entity, Record
from spacy_clinical_ner.text.alignment import CROSSES_BLANK_LINE, align
from spacy_clinical_ner.text.features import hash_features, parse_features
from spacy_clinical_ner.text.languages import is_foreign, require_language
from spacy_clinical_ner.text.rules import TextRules
from spacy_clinical_ner.text.tokens import tokenize

FEATURES = parse_features(["token", "tokens[-1,0]", "infixes3", "shape", "brackets", "lines"])
INVISIBLE = "\u00ad\u200b\u200c\u200d\u2060\ufeff\u200e\ufe0f\0"


def features(text, lang="es"):
    buckets, _ = hash_features(tokenize([text], TextRules.for_language(lang)), FEATURES)
    return buckets.tolist()


def words(text, lang="es"):
    tokens = tokenize([text], TextRules.for_language(lang))
    ends = tokens.text_offsets(tokens.ends - 1) + 1
    return [text[a:b] for a, b in zip(tokens.text_offsets(tokens.starts), ends, strict=True)]


@given(st.text("ab Ñ1癌(\t" + INVISIBLE, max_size=30), st.sampled_from(["zh", "es"]))
def test_invisible_characters_change_no_feature_and_no_word(text, lang):
    visible = dict.fromkeys(map(ord, INVISIBLE))
    assert features(text, lang) == features(text.translate(visible), lang)
    found = [word.translate(visible) for word in words(text, lang)]
    assert found == words(text.translate(visible), lang)


@given(
    st.lists(st.text("ab-\u00ad 癌\t\r\n", max_size=12), max_size=4), st.sampled_from(["zh", "es"])
)
def test_a_notes_features_do_not_depend_on_its_neighbours(texts, lang):
    together, _ = hash_features(tokenize(texts, TextRules.for_language(lang)), FEATURES)
    assert together.tolist() == [bucket for text in texts for bucket in features(text, lang)]


@pytest.mark.parametrize(
    ("text", "same", "lang"),
    [
        ("高血壓，反覆頭痛，⾎糖", "高血压，反复头痛，血糖", "zh"),
        ("un carci-\nnoma", "un carcinoma", "es"),
        ("un carci\u00ad\r\nnoma", "un carcinoma", "es"),
        ("Tos  \r\n     Fiebre", "Tos\nFiebre", "es"),
        ("Tos\r\r\nFiebre", "Tos\nFiebre", "es"),
        ("Tos    Fiebre", "Tos\tFiebre", "es"),
        ("  tos  seca ", "tos seca", "es"),
    ],
)
def test_these_read_alike(text, same, lang):
    assert features(text, lang) == features(same, lang)


def test_these_read_differently():
    texts = ["Tos Fiebre", "Tos\nFiebre", "Tos\tFiebre", "Tos-\nFiebre"]
    assert len({tuple(features(text)) for text in texts}) == len(texts)
    assert words("a:\n-tos-\nFiebre") == ["a", ":", "-", "tos", "-", "Fiebre"]


@pytest.mark.parametrize("blank", ["\n\n", "\r\n \r\n", "\r\r", "\n\u200b\n"])
def test_gold_across_a_blank_line_is_set_aside(blank):
    note = Record("", f"胃{blank}癌\n症", [Entity(0, 2 + len(blank), "X")])
    wrapped = Entity(1 + len(blank), len(note.text), "X")
    note.entities.append(wrapped)
    placed, misfits, _ = align([note], tokenize([note.text], TextRules.for_language("zh")))
    assert placed == {Entity(1, 3, "X"): [wrapped]}
    assert misfits == [(note.entities[0], CROSSES_BLANK_LINE)]


@pytest.mark.parametrize(
    ("text", "lang"),
    [
        ("患者右下腹疼痛两天。", "es"),
        ("Varón con tos y dolor de espalda.", "zh"),
        ("The patient was admitted with chest pain.", "es"),
        ("Paciente con dolor en el pecho.", "en"),
    ],
)
def test_another_language_is_refused_by_the_models_name(text, lang):
    with pytest.raises(InputError, match=rf"notes: the model is for \w+ \({lang}\)"):
        require_language([text], lang, "notes")


@pytest.mark.parametrize(
    ("text", "lang"),
    [
        ("WBC 5.2, ALT 30 U/L, CT", "zh"),
        ("予 amoxicillin and clavulanate potassium tablets", "zh"),
        ("Carcinoma in situ. Metformina 850 mg.", "es"),
        ("Patient 张伟 was admitted with a cough.", "en"),
        ("患者右下腹疼痛两天。", "xx"),
        ("", "es"),
    ],
)
def test_a_note_with_foreign_words_is_not_foreign(text, lang):
    assert not is_foreign(text, lang, evidence=3)
