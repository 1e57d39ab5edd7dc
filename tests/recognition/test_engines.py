import numpy as np
import onnx
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from spacy_clinical_ner.architectures.presets import load_preset
from spacy_clinical_ner.core.records import Entity, Record
from spacy_clinical_ner.layers.convolution import Conv
from spacy_clinical_ner.layers.encoder import Encoder
from spacy_clinical_ner.pipeline.origins import New
from spacy_clinical_ner.pipeline.trainable import build_model
from spacy_clinical_ner.recognition.engines import Int8Engine, TorchEngine, choose_engine
from spacy_clinical_ner.recognition.int8 import translate
from spacy_clinical_ner.recognition.onnx_graph import Graph
from spacy_clinical_ner.text.tokens import tokenize

TEXTS = [
    "Sin fiebre. Presenta un carcinoma ductal de mama, sin metástasis." * 3,
    "tos",
    "Toma aspirina",
]
ENCODER = "components.clinical_ner.model.encoder"


def network(preset, **overrides):
    """With random weights throughout, so that every gain and bias matters."""
    torch.manual_seed(0)
    config = load_preset(preset, overrides).interpolate()
    model = New("es", build_model(config["components"]["clinical_ner"]["model"])).open()
    notes = [Record("", text, [Entity(0, 3, "X")]) for text in TEXTS * 2]
    model.prepare(notes, [], None)
    for parameter in model.shim.module.parameters():
        if parameter.ndim == 1:
            parameter.data += 0.2 * torch.randn_like(parameter)
    return model.shim.module


@pytest.fixture(scope="module")
def fast():
    return network("fast")


@pytest.mark.parametrize(
    ("preset", "overrides"),
    [
        ("fast", {f"{ENCODER}.norm": "layer"}),
        ("fast", {f"{ENCODER}.norm": "rms"}),
        ("accurate", {"settings.members": 2}),
    ],
)
def test_integers_give_what_torch_gives(preset, overrides):
    module = network(preset, **overrides)
    engine, tokens = choose_engine(module, int8=True), tokenize(TEXTS, module.rules)
    exact = TorchEngine(module)(tokens, None)
    assert isinstance(engine, Int8Engine)
    assert (
        0 < np.abs(engine(tokens, None) - exact).mean() < 0.04 * (exact - exact.mean(axis=0)).std()
    )


@given(
    st.lists(
        st.text("tos de\n1", min_size=1, max_size=60).filter(str.strip), min_size=2, max_size=4
    )
)
def test_a_notes_emissions_are_the_same_to_the_bit_in_any_batch(fast, texts):
    engine = choose_engine(fast, int8=True)
    alone = [engine(tokenize([text], fast.rules), None) for text in texts]
    assert np.array_equal(engine(tokenize(texts, fast.rules), None), np.concatenate(alone))


def test_weights_cannot_overflow_a_processor_without_vnni(fast):
    constants = map(
        onnx.numpy_helper.to_array, onnx.load_from_string(translate(fast)[0]).graph.initializer
    )
    largest = max(np.abs(array).max() for array in constants if array.dtype == np.int8)
    assert 2 * 255 * int(largest) <= np.iinfo(np.int16).max


def test_the_onnx_package_reads_our_graph_as_we_meant_it():
    graph, table = Graph(), np.arange(600, dtype=np.int32).reshape(200, 3)
    output = graph.add(
        "Op", graph.add_input("x", "uint8"), table, axis=300, epsilon=0.5, domain="d"
    )
    model = onnx.load_from_string(graph.to_bytes(output))
    [node], [constant] = model.graph.node, model.graph.initializer
    assert node == onnx.helper.make_node(
        "Op", ["x", constant.name], [output], domain="d", axis=300, epsilon=0.5
    )
    assert np.array_equal(onnx.numpy_helper.to_array(constant), table)
    assert model.graph.input[0].type.tensor_type.elem_type == onnx.TensorProto.UINT8


class Unnormalised(Encoder):
    gap = 1

    def __init__(self, width):
        super().__init__()
        self.conv = Conv(width, width, size=3)

    def forward(self, x, mask):
        return self.conv(x * mask) if x.shape[1] > 1 else x


def test_other_networks_stay_on_torch():
    custom = network("fast")
    custom.encoders[0] = Unnormalised(custom.width)
    plain_cnn = network("idcnn-bilstm-highway", **{"settings.lstm_depth": 0})
    for module in (custom, plain_cnn, network("parallel-attention")):
        assert isinstance(choose_engine(module, int8=True), TorchEngine)


def test_a_network_can_be_exported(fast):
    """Its forward pass is tensors in and tensors out, so the graph is right for other text too."""
    short, long = (fast.featurize(tokenize(texts, fast.rules)) for texts in (TEXTS[1:], TEXTS))
    sizes = torch.utils._pytree.tree_map(
        lambda x: None if x is None else {x.ndim - 1: torch.export.Dim.AUTO}, tuple(short)
    )
    exported = torch.export.export(fast, tuple(short), dynamic_shapes=sizes).module()
    torch.testing.assert_close(exported(*long), fast(*long), atol=1e-4, rtol=1e-4)
