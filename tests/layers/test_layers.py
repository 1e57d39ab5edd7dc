import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from spacy_clinical_ner.layers.char_cnn import CharCNN
from spacy_clinical_ner.layers.convolution import Conv
from spacy_clinical_ner.layers.dropout import Dropout
from spacy_clinical_ner.layers.embedder import as_tensors
from spacy_clinical_ner.layers.encoder import Encoder
from spacy_clinical_ner.layers.gates import GatedMerge
from spacy_clinical_ner.layers.recurrent import Bidirectional
from spacy_clinical_ner.layers.rows import lay_out, over_rows
from spacy_clinical_ner.layers.sru import SRU
from spacy_clinical_ner.layers.vectors import Vectors
from spacy_clinical_ner.text.rules import TextRules
from spacy_clinical_ner.text.tokens import tokenize

CPU = torch.device("cpu")
WORDS, CHARACTERS = TextRules.for_language("es"), TextRules.for_language("zh")


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def linear(conv, x):
    return torch.nn.functional.linear(x, conv.weight.flatten(1), conv.bias)


def test_sru_follows_its_equations():
    sru, x = SRU(6, 3, skip_from=3), torch.randn(2, 5, 6, requires_grad=True)
    c, outputs = torch.zeros(2, 3), []
    for step in x.unbind(1):
        f = torch.sigmoid(linear(sru.forget, step) + sru.forget_peephole * c)
        r = torch.sigmoid(linear(sru.reset, step) + sru.reset_peephole * c)
        c = f * c + (1 - f) * linear(sru.candidate, step)
        outputs.append(r * c + (1 - r) * step[:, 3:])
    expected, (actual, last) = torch.stack(outputs, dim=1), sru(x)

    torch.testing.assert_close((actual, last), (expected, c))
    inputs, upstream = [x, *sru.parameters()], torch.randn_like(expected)
    torch.testing.assert_close(
        torch.autograd.grad(actual, inputs, upstream),
        torch.autograd.grad(expected, inputs, upstream),
    )


@pytest.mark.parametrize("joint", [True, False])
def test_highway_follows_its_equations(joint):
    merge = GatedMerge(lambda: Bidirectional(width=4, cell="lstm"), Encoder, width=4, joint=joint)
    x, mask = torch.randn(2, 5, 4), torch.ones(2, 5, 1)
    h = merge.first(x, mask)
    evidence = linear(merge.hidden, torch.cat([h, x], dim=-1)).tanh() if joint else x
    gate = linear(merge.gate, evidence).sigmoid()
    torch.testing.assert_close(merge(x, mask), h * gate + x * (1 - gate))


def test_bilstm_equals_torchs_on_a_padded_row():
    ours = Bidirectional(width=4, cell="lstm")
    theirs = torch.nn.LSTM(4, 2, batch_first=True, bidirectional=True)
    ahead, behind = (direction.state_dict() for direction in ours.directions)
    theirs.load_state_dict(ahead | {f"{name}_reverse": value for name, value in behind.items()})
    x, mask = torch.randn(2, 7, 4), torch.ones(2, 7, 1)
    mask[1, 4:] = 0
    torch.testing.assert_close(ours(x, mask)[1:, :4], theirs(x[1:, :4])[0])


def test_conv_equals_torchs():
    conv, x = Conv(3, 5, size=3, dilation=2), torch.randn(2, 9, 3)
    weight = conv.weight[:, 0].transpose(1, 2)
    expected = torch.conv1d(x.transpose(1, 2), weight, conv.bias, padding=2, dilation=2)
    torch.testing.assert_close(conv(x), expected.transpose(1, 2))


def test_dropout_drops_its_rate_and_keeps_the_mean():
    dropout = Dropout()
    dropout.rate = 0.25
    y = dropout(torch.ones(100_003))
    assert (y == 0).float().mean().item() == pytest.approx(0.25, abs=0.01)
    assert y.mean().item() == pytest.approx(1.0, abs=0.01)


@given(st.lists(st.integers(0, 90), min_size=1).filter(sum), st.sampled_from([None, 0, 3]))
def test_rows_return_every_token_to_its_place(lengths, gap):
    grid = lay_out(np.cumsum([0, *lengths]), gap=gap, window=16, device=CPU)
    x = torch.arange(sum(lengths)).float().unsqueeze(1)
    assert torch.equal(over_rows(torch.mul, x, *as_tensors(grid, CPU)), x)
    assert gap is not None or all((block >= 0).sum(axis=1).max() <= 16 for block in grid.blocks)


def test_short_rows_are_not_padded_to_the_longest():
    lengths = [120, 110, *[12] * 60]
    grid = lay_out(np.cumsum([0, *lengths]), gap=None, window=160, device=CPU)
    assert [block.shape for block in grid.blocks] == [(2, 120), (60, 16)]


def test_char_cnn_runs_once_per_distinct_word():
    cnn, rows = CharCNN(width=4, members=1, rules=WORDS), []
    cnn.conv.register_forward_hook(lambda _, inputs, __: rows.append(len(inputs[0])))

    def embed(*texts):
        return cnn(*as_tensors(cnn.featurize(tokenize(texts, WORDS)), CPU))

    x = embed("de tumor de", "adenocarcinoma de")
    assert rows == [3]
    torch.testing.assert_close(x[1], embed("tumor")[0])


def test_characters_see_the_words_around_them_but_not_across_notes():
    vectors = Vectors(width=2, rules=CHARACTERS)
    vectors.fill(["胃癌", "头痛", "发热"], np.arange(3), np.eye(3, dtype="f"))
    vectors.projection.data.normal_()
    x = vectors(
        torch.as_tensor(vectors.find_rows(tokenize(["患胃癌头", "痛"], CHARACTERS))), dropout=0
    )
    assert x.any(dim=1).tolist() == [False, True, True, False, False]
