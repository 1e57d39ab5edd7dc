"""What the cues say, with no training. Entities are in «», with their verdict after a colon."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_clinical_ner.context.lexicon import read_cue_file
from spacy_clinical_ner.context.reader import ContextReader
from spacy_clinical_ner.core.errors import InputError

NOTES = {
    "zh": [
        "否认«高血压:n»，«糖尿病:n»，«冠心病:n»病史。",
        "否认«肝炎:n»病史,有«高血压»病史10年。",
        "«高血压:n»病史：无。",
        "«肺癌:u»不除外。",
        "其母患«乳腺癌:f»。",
        "无«发热:n»、«咳嗽:n»，伴«头痛»。",
        "无明显诱因出现«腹痛»，无«恶心:n»«呕吐:n»，«腹泻»3次。",
        "四肢«无力»，«头晕»。",
        "«无痛性血尿»伴«腰痛»。",
        "右肺«结节»，«转移:u»可能。",
        "«肝囊肿»，«肝转移:u»？",
        "«发热»待查。",
        "未见可疑«转移:n»。",
        "«乙肝:n»(-)，«丙肝»(+)。",
        "家族史：父亲患«糖尿病:f»。\n患者患«胃癌»。",
        "否認«糖尿病:n»。",
        "家属诉患者«头痛»。",
        "无«发热:n»\n«高血压»",
    ],
    "es": [
        "Paciente no fumador, diagnosticado de «adenocarcinoma» de pulmón.",
        "«Linfoma no Hodgkin» con «metástasis».",
        "«Linfoma» no Hodgkin con «metástasis».",
        "Se descarta «metástasis:n».",
        "No se puede descartar «metástasis:u».",
        "ANTECEDENTES FAMILIARES:\n«Cáncer de mama:f»",
        "ANTECEDENTES FAMILIARES:\n- «Diabetes:f»\n- Madre: «asma:f»\nENFERMEDAD ACTUAL:\n«Tos»",
        "Antecedentes familiares: madre con «asma:f». Acude por «tos».",
        "Sin antecedentes familiares de «asma:nf» que acude por «tos».",
        "Sin antecedentes familiares de interés, presenta «tos».",
        "Su madre refiere «fiebre».",
        "«Cáncer:f» en su hermana.",
        "Sin «fiebre:n», «tos:n» ni «disnea:n», pero con «dolor».",
        "No «alergias:n», «HTA», «diabetes».",
        "Niega «fiebre:n», «tos:n», «disnea:n».",
        "No se observan «adenopatías:n» en el «TAC».",
        "Sin lesiones sugestivas de «metástasis:n».",
        "Sin «secuelas:n» en posible contexto de «arritmia:u».",
        "Sin evidencia durante el ingreso de «sangrado:n».",
        "El «linfoma:u» no puede ser descartado.",
        "Presenta «incapacidad para la marcha».",
        "Probable «neumonía:u» sin «derrame:n».",
        "«VIH:n», «VHB:n» y «VHC:n» negativos.",
        "«Carcinoma» triple negativo.",
        "«HTA:n»: no. «Diabetes»: sí.",
        "«Masa» (no «dolorosa:n») y «fiebre».",
        "Sin cambios en la «metástasis».",
        "«Sin fiebre:n» ni «tos:n».",
        "Niega:\n- «Fiebre:n»\n- «Tos:n»\n\n«Dolor»",
        "Sin «fiebre:n»\n«Dolor abdominal»",
        "En la exploración de hoy no se encuentran signos de\n«metástasis:n».",
        "SIN EVI\u00adDENCIA DE «CARCINOMA:n».",
    ],
    "en": [
        "He denies any «fever:n», «chills:n», or «cough:n», but has «nausea».",
        "No evidence of «pneumonia:n» on «CT».",
        "«Pneumonia:u» cannot be excluded.",
        "«Embolism:n» was ruled out.",
        "Rule out «embolism:u».",
        "There is possible «pneumonia:u».",
        "Gram negative «sepsis».",
        "No change in the «effusion».",
        "Family history: mother with «breast cancer:f».\nMedications:\n«aspirin»",
        "His mother reports «fever».",
        "No growth of E. coli or «Klebsiella:n».",
    ],
}
MARKED = re.compile(r"«(.*?)(?::([nuf]+))?»")


def parse(marked):
    text, places, wanted, end = "", [], [], 0
    for match in MARKED.finditer(marked):
        text += marked[end : match.start()]
        places.append((len(text), len(text) + len(match[1]), "X"))
        letters = match[2] or ""
        assertion = "negated" if "n" in letters else "uncertain" if "u" in letters else "present"
        experiencer = "family" if "f" in letters else "patient"
        wanted.append({"assertion": assertion, "experiencer": experiencer})
        text, end = text + match[1], match.end()
    return text + marked[end:], places, wanted


@pytest.mark.parametrize(("lang", "marked"), [(lang, n) for lang in NOTES for n in NOTES[lang]])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_verdicts(lang, marked, line_end):
    text, places, wanted = parse(marked.replace("\n", line_end))
    assert ContextReader(lang).read([text], [places]) == wanted


@pytest.mark.parametrize("lang", NOTES)
def test_no_cue_reaches_into_another_note(lang):
    open_ends = (
        "否认",
        "家族史：",
        "sin",
        "Antecedentes familiares:",
        "denies",
        "Family history:",
        "",
    )
    texts, places, wanted = [], [], []
    for number, (text, own, verdicts) in enumerate(map(parse, NOTES[lang])):
        texts, places = [*texts, open_ends[number % 7], text], [*places, [], own]
        wanted += verdicts
    assert ContextReader(lang).read(texts, places) == wanted


def test_a_cue_inside_an_entity_speaks_only_of_what_is_nested_after_it():
    places = [(0, 19, "A"), (9, 19, "B"), (22, 25, "A")]
    found = ContextReader("es").read(["masa sin metástasis y tos"], [places])
    assert [own["assertion"] for own in found] == ["present", "negated", "present"]


def test_another_language_gets_nothing():
    assert ContextReader("fr").read(["Pas de fièvre."], [[(7, 13, "X")]]) == [{}]


def test_a_users_cues_add_to_ours_and_overrule_them():
    more = '[negated]\nbefore = ["{neg|ngt}"]\n[grammar]\nnot_cues = ["sin"]'
    found = ContextReader("es", more).read(["ngt tos", "sin tos", "ni  tos"], [[(4, 7, "X")]] * 3)
    assert [own["assertion"] for own in found] == ["negated", "present", "negated"]
    french = ContextReader("fr", '[negated]\nbefore = ["pas de"]')
    assert french.read(["Pas de fièvre."], [[(7, 13, "X")]])[0]["assertion"] == "negated"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[negated", "not valid TOML"),
        ('[negated]\nbefor = ["x"]', "cannot use negated.befor"),
        ('[negated]\nbefore = "x"', "cannot use negated.before"),
        ("[limits]\nreach = -1", "cannot use limits.reach"),
        ('[negated]\nbefore = ["' + "{a|b}" * 30 + '"]', "spells over"),
    ],
)
def test_a_bad_cue_file_is_named_with_the_cause(content, cause, tmp_path):
    (tmp_path / "cues.toml").write_text(content, "utf-8")
    with pytest.raises(InputError, match=f"cues.toml.*{cause}"):
        read_cue_file(tmp_path / "cues.toml")


PIECES = [
    "no ",
    "sin",
    "无",
    "、",
    ",",
    ".",
    ":",
    "\n",
    "(",
    ")",
    "?",
    " ",
    "\u200b",
    "madre",
    "tos",
]


@given(st.lists(st.sampled_from(PIECES), min_size=1).map("".join), st.data())
def test_any_span_of_any_text_gets_a_verdict_that_its_batch_does_not_change(text, data):
    start = data.draw(st.integers(0, len(text) - 1))
    places = [(start, data.draw(st.integers(start + 1, len(text))), "X")]
    for lang in ("es", "zh"):
        [alone] = ContextReader(lang).read([text], [places])
        assert ContextReader(lang).read([text] * 3, [places] * 3) == [alone] * 3
