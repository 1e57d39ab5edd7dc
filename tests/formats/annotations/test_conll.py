import pytest

from spacy_clinical_ner.core.errors import InputError


def columns(tokens, tags, separator=" "):
    return "".join(f"{a}{separator}{b}\n" for a, b in zip(tokens, tags.split(), strict=True))


@pytest.mark.parametrize("separator", [" ", "\t", " NN ", "\t_\t"])
@pytest.mark.parametrize(
    "tags",
    [
        "O B-D I-D I-D B-D",
        "O I-D I-D I-D B-D",
        "O B-D I-D E-D S-D",
        "O B-D M-D E-D S-D",
        "O B-D I-D L-D U-D",
        "o b_D i_D i_D b_D",
    ],
)
def test_schemes_agree_and_touching_entities_stay_apart(read, quotes, tags, separator):
    records = read(columns("[胃腺癌疝", tags, separator))
    assert records[0].text == "[胃腺癌疝"
    assert quotes(records) == [[("胃腺癌", "D"), ("疝", "D")]]


def test_whitespace_can_be_a_token(read, quotes):
    content = columns("C T\u3000\u2028#", "B-T I-T I-T O O O").replace("\n", "\r\n")
    records = read("\ufeff" + content)
    assert records[0].text == "C T\u3000\u2028#"
    assert quotes(records) == [[("C T", "T")]]


def test_words_get_spaces_only_where_the_script_has_them(read, quotes):
    content = columns(["con", "tos", "seca"], "O B-S I-S") + "\n\n"
    records = read(content + columns(["腹部", "CT", "正常"], "B-T I-T O"))
    assert [record.text for record in records] == ["con tos seca", "腹部CT正常"]
    assert quotes(records) == [[("tos seca", "S")], [("腹部CT", "T")]]


def test_comments_numbers_and_document_marks_are_not_text(read):
    content = "-DOCSTART- -X- O\n\n# text = vitamina B\n1\tvitamina\tB-D\n2\tB\tI-D\n"
    [record] = read(content)
    assert (record.text, record.meta) == ("vitamina B", {"document": "notes-1"})


def test_an_entity_cut_by_a_blank_line_is_counted_once_and_not_learnt(read):
    first, second = read(columns("见胃腺", "O B-D M-D") + "\n" + columns("癌及疝", "E-D - S-D"))
    assert (first.entities, [entity[:2] for entity in first.unusable]) == ([], [(1, 3)])
    assert (len(second.entities), second.unusable, second.unknown) == (1, [], [(0, 1), (1, 2)])


@pytest.mark.parametrize("line", ["secret", "secret NOUN", "secret,O"])
def test_a_line_without_a_tag_is_refused(read, line):
    with pytest.raises(InputError, match=r"line 2: expected") as error:
        read(f"tos B-S\n{line}\n")
    assert "secret" not in str(error.value)


@pytest.mark.parametrize("separator", [" ", "\t", " -X- _ "])
def test_tokens_and_labels_may_hold_spaces(read, quotes, separator):
    lines = ["Toma|O", "ácido fólico|B-Drug Name", "por|O", "la vía|O", "asma|B-Grupo B"]
    records = read("\n".join([*lines, "grave|I-Grupo B"]).replace("|", separator))
    assert records[0].text == "Toma ácido fólico por la vía asma grave"
    assert quotes(records) == [[("ácido fólico", "Drug Name"), ("asma grave", "Grupo B")]]


def test_a_column_of_chunk_tags_is_not_part_of_the_label(read, quotes):
    assert quotes(read("con IN B-PP O\nasma NN B-NP B-DIS\n")) == [[("asma", "DIS")]]


@pytest.mark.parametrize(
    "content",
    [
        "Toma VERB O\nácido fólico NOUN B-MED\n",
        "Toma O\nsangre B-Grupo O\ny O\n",
        "con O\nasma J45 B-DIS\ntos R05 B-DIS\ngota M10 B-DIS\n",
    ],
)
def test_a_line_that_could_be_read_in_two_ways_is_refused(read, content):
    with pytest.raises(InputError, match=r"line 2: .*columns.*tabs"):
        read(content)


@pytest.mark.parametrize(
    "line",
    [
        "患者因腹痛入院，确诊胃癌。 -X- _ B-疾病",
        "患者因腹痛入院，确诊胃癌。 -X- _ O",
        "患者因腹痛入院确诊胃癌\tB-疾病",
    ],
)
def test_whole_sentences_as_tokens_are_refused(read, line):
    with pytest.raises(InputError, match=r"line 2: .*export JSON") as error:
        read(f"-DOCSTART- -X- O\n{line}\n\n")
    assert "胃癌" not in str(error.value)


def test_long_tokens_between_the_entities_are_fine(read, quotes):
    records = read(columns(["患者因腹痛入院，确诊", "慢性阻塞性肺疾病", "。"], "O B-D O"))
    assert quotes(records) == [[("慢性阻塞性肺疾病", "D")]]
