import pytest
import spacy
from spacy import displacy
from spacy.training import Example

from spacy_clinical_ner.core.errors import InputError
from spacy_clinical_ner.corpus.public import load_public
from spacy_clinical_ner.evaluation.strict import strict_scores
from spacy_clinical_ner.pipeline.colors import LABEL_COLORS
from spacy_clinical_ner.pipeline.loading import find_entities

CASES = [
    ("es", "La biopsia confirma un carcinoma ductal infiltrante.", "carcinoma ductal infiltrante"),
    ("en", "She takes metformin.", "metformin"),
    ("zh", "他去年被诊断为糖尿病。", "糖尿病"),
]


def bundled(lang):
    nlp = spacy.blank(lang)
    nlp.add_pipe("clinical_ner")
    return nlp


@pytest.mark.parametrize(("lang", "text", "mention"), CASES)
def test_it_finds_entities_at_once_and_after_saving(lang, text, mention, tmp_path):
    bundled(lang).to_disk(tmp_path)
    for nlp in (bundled(lang), spacy.load(tmp_path)):
        (span,) = [span for span in nlp(text).ents if span.text == mention]
        assert LABEL_COLORS[span.label_.upper()] in displacy.render(span.doc, style="ent")


TUMOURS, DISEASES = (
    ["Melanoma", "Sarcoma", "Carcinoma basocelular", "Linfoma"],
    ["高血压", "糖尿病", "冠心病"],
)
WRAPPED_LINE = "La biopsia de la lesión de la mama izquierda confirma un "


@pytest.mark.parametrize(
    ("lang", "heading", "items"), [("es", "Diagnósticos:", TUMOURS), ("zh", "诊断：", DISEASES)]
)
@pytest.mark.parametrize(
    "item", ["{}\n", "    {} \r\n", "{}\t", "- {}\n", "1. {}\n", "| {} | 2021 |\n"]
)
def test_lists_keep_their_entities(lang, heading, items, item):
    text = heading + "\n" + "".join(map(item.format, items))
    assert [span.text for span in bundled(lang)(text).ents] == items


@pytest.mark.parametrize(
    ("lang", "before", "mentions"),
    [
        ("es", "Presenta un ", ["carci\u00adnoma ductal"]),
        ("es", "Presenta un ", ["carci-\nnoma ductal"]),
        ("es", WRAPPED_LINE, ["biopsia de la lesión de la mama izquierda", "carcinoma\nductal"]),
        ("zh", "患有", ["高\u200b血压"]),
        ("zh", "患有", ["高血壓"]),
    ],
)
def test_what_breaks_or_respells_a_mention_does_not_hide_it(lang, before, mentions):
    assert [span.text for span in bundled(lang)(before + mentions[-1] + ".").ents] == mentions


def test_no_entity_crosses_a_blank_line():
    for lang, text in (("zh", "患有高血\n\n压和胃\n\n癌"), ("es", "un carcinoma\n \nductal")):
        nlp = bundled(lang)
        nlp.get_pipe("clinical_ner").threshold = 0.0
        doc = nlp(text)
        assert not any("\n" in span.text for span in doc.spans["clinical_ner"])


def test_a_stretch_may_have_two_labels_of_which_ents_has_the_surer():
    doc = bundled("es")("Fue diagnosticada de melanoma.")
    spans = doc.spans["clinical_ner"]
    assert {span.label_ for span in spans} == {"ENFERMEDAD", "MORFOLOGIA_NEOPLASIA"}
    assert [span.label_ for span in doc.ents] == [max(spans, key=lambda s: s._.confidence).label_]


def test_the_spanish_model_keeps_its_score(shared_data):
    notes = load_public("cantemist", shared_data / "cantemist")["test"]
    found = find_entities(bundled("es"), [note.text for note in notes])
    scores = strict_scores(zip(notes, found, strict=True))
    assert scores["ents_per_type"]["MORFOLOGIA_NEOPLASIA"]["f"] >= 0.825


def test_it_does_not_leak_into_a_new_training():
    nlp = bundled("es")
    nlp("carcinoma")
    example = Example.from_dict(nlp.make_doc("Toma aspirina"), {"entities": [(5, 13, "DRUG")]})
    with pytest.raises(InputError, match=r"nlp\.initialize"):
        nlp.update([example])
    nlp.initialize(lambda: [example])
    assert nlp.get_pipe("clinical_ner").labels == ("DRUG",)
    assert not nlp(CASES[0][1]).ents


def test_it_does_not_stand_in_for_a_missing_model(tmp_path):
    nlp = spacy.blank("es")
    nlp.add_pipe("clinical_ner", config={"path": str(tmp_path / "gone")})
    with pytest.raises(InputError, match="gone is not a folder"):
        nlp("carcinoma")


def test_another_language_is_told_how_to_train():
    with pytest.raises(InputError, match="clinical-ner train NOTES --lang de"):
        bundled("de")("Karzinom")
