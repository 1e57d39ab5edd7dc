"""The composed hospital notes."""

import random
import re
from itertools import pairwise

import pytest

from bundling.chinese_terms import public_terms, read_lines
from bundling.composing import ASSETS, CHOICE, MARKUP, NUMBER, Writer, write_notes
from bundling.styles import STYLES

ELEVEN = "body crowd department disease drug feature physiology symptom test time treatment"


@pytest.fixture
def data(tmp_path):
    files = {
        "icd-zh/ZD_INFO.dat": "A1 甲乙丙炎\nA2 其他甲乙病\nA3 甲[乙]病\nC1 甲乙癌\nZ1 甲乙咨询\n",
        "icd-zh/SS_INFO.dat": "01 甲乙切除术\n02 甲乙造影\n",
        "thuocl/THUOCL_medical.txt": "甲乙胶囊\t3\n甲乙丙\t2\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8")
    return tmp_path


@pytest.mark.parametrize("lang", STYLES)
def test_every_line_parses_and_every_slot_has_a_list(lang):
    words = Writer(lang, {}, random.Random(0)).words
    for path in (ASSETS / f"{lang}-hospital").rglob("*.txt"):
        for line in read_lines(path):
            assert not re.search(r"[\[\]{}<>|]", MARKUP.sub("", CHOICE.sub("…", line))), line
            for choice in CHOICE.findall(line):
                for option in choice.split("|"):
                    assert not re.search(r"[\[\]{}]", MARKUP.sub("", option)), line
            assert set(re.findall(r"\[(\w):", line)) <= set(STYLES[lang].labels), line
            for slot in re.findall(r"\{(.*?)\*?\}", line):
                assert slot in words or NUMBER.fullmatch(slot), line


def test_labels_are_the_eleven():
    assert sorted(STYLES["zh"].labels.values()) == ELEVEN.split()
    assert {path.name for path in ASSETS.glob("zh-hospital/words/*")} <= {"plain", *ELEVEN.split()}


def test_offsets_cover_the_marked_words(monkeypatch, data):
    monkeypatch.setattr(
        Writer, "sentences", lambda _: ["[b:肝]大{3-3}指，无[d:{1-1}型肝炎]。"] * 10
    )
    for note in write_notes("zh", 10, data):
        found = [(note.text[entity.start : entity.end], entity.label) for entity in note.entities]
        assert found == [("肝", "body"), ("1型肝炎", "disease")] * 10


@pytest.mark.parametrize("lang", STYLES)
def test_notes_are_well_formed_and_repeatable(lang, data):
    notes = write_notes(lang, 200, data)
    assert notes == write_notes(lang, 200, data)
    assert notes[0].text != write_notes(lang, 1, data, seed=1)[0].text
    for note in notes:
        assert STYLES[lang].lengths[0] <= len(note.text) <= STYLES[lang].lengths[1]
        assert not re.search(r"[\[\]{}<>|]", note.text)
        assert all(left.end <= right.start for left, right in pairwise(note.entities))
        assert all(entity.start < entity.end for entity in note.entities)


def test_catalogue_names_and_codes_are_left_out(data):
    assert public_terms(data) == {
        "disease": ["甲乙丙炎", "甲乙癌"],
        "cancer": ["甲乙癌"],
        "operation": ["甲乙切除术"],
        "resection": ["甲乙切除术"],
        "drug": ["甲乙胶囊"],
    }
