"""What each paper compared, what it found, and what it claims."""

from typing import Any, Literal, NamedTuple


class Claim(NamedTuple):
    """The first of each pair beats the second, on average over the pairs."""

    text: str
    pairs: list[tuple[str, str]]
    measure: Literal["f1", "early_f1", "seconds"] = "f1"


class Study(NamedTuple):
    preset: str
    # Config overrides: each corpus's budget, and each variant's own.
    budgets: dict[str, dict[str, Any]]
    variants: dict[str, dict[str, Any]]
    published: dict[str, dict[str, float]]
    claims: list[Claim]


_BELOW = {
    "BiLSTM": {"settings.idcnn_repeats": 0},
    "IDCNN": {"settings.lstm_depth": 0},
    "IDCNN-BiLSTM": {},
}
PLAIN, ATTENTION, HIGHWAY, OLD_GATE = "", "-Attention", "-Highway", "-Highway, conventional gate"
_ABOVE = {
    PLAIN: {"settings.gate": None},
    ATTENTION: {"settings.gate": None, "settings.attention_heads": 4},
    HIGHWAY: {},
    OLD_GATE: {"settings.gate": "conventional"},
}
# The paper has no adversarial training, and it would halve the epochs that the budget buys.
_ONE_PASS = {"components.clinical_ner.model.adversarial": 0.0}


def _on_each(better: str, worse: str) -> list[tuple[str, str]]:
    return [(below + better, below + worse) for below in _BELOW]


HIGHWAY_STUDY = Study(
    preset="idcnn-bilstm-highway",
    budgets={
        "resume": {"settings.epochs": 20, **_ONE_PASS},
        "yidu": {"settings.epochs": 12, **_ONE_PASS},
    },
    variants={below + above: _BELOW[below] | _ABOVE[above] for below in _BELOW for above in _ABOVE},
    published={
        "resume": {
            "BiLSTM": 93.45,
            "BiLSTM" + HIGHWAY: 94.11,
            "IDCNN-BiLSTM": 94.51,
            "IDCNN-BiLSTM" + HIGHWAY: 94.98,
            "IDCNN-BiLSTM" + OLD_GATE: 94.07,
        },
        "yidu": {
            "BiLSTM": 76.19,
            "IDCNN-BiLSTM" + HIGHWAY: 77.59,
            "IDCNN-BiLSTM" + OLD_GATE: 76.52,
        },
    },
    claims=[
        Claim("The highway beats the plain model", _on_each(HIGHWAY, PLAIN)),
        Claim("The highway beats self-attention", _on_each(HIGHWAY, ATTENTION)),
        Claim("The highway is faster than self-attention", _on_each(HIGHWAY, ATTENTION), "seconds"),
        *(
            Claim(f"The new gate beats the conventional one on {below}", [pair])
            for below, pair in zip(_BELOW, _on_each(HIGHWAY, OLD_GATE), strict=True)
        ),
        Claim(
            "An IDCNN under the BiLSTM helps",
            [("IDCNN-BiLSTM" + above, "BiLSTM" + above) for above in _ABOVE],
        ),
        Claim(
            "With the IDCNN, the BiLSTM converges sooner",
            [("IDCNN-BiLSTM" + above, "BiLSTM" + above) for above in _ABOVE],
            "early_f1",
        ),
        Claim("The IDCNN alone is faster than the BiLSTM alone", [("IDCNN", "BiLSTM")], "seconds"),
    ],
)

_FULL, _NO_CNN, _WITH_CRF = "GRU + SRU", "GRU + SRU, embedding for CNN", "GRU + SRU + CRF (ours)"

ATTENTION_STUDY = Study(
    preset="parallel-attention",
    budgets={"cantemist": {"settings.epochs": 4, "initialize.after_init.evaluations": 2}},
    variants={
        **{
            cell.upper(): {"settings.first_cell": cell, "settings.second_cell": None}
            for cell in ("gru", "lstm", "sru")
        },
        "GRU + LSTM": {"settings.second_cell": "lstm"},
        _FULL: {},
        _NO_CNN: {"settings.cnn_sizes": []},
        _WITH_CRF: {"settings.head": "crf"},
    },
    published={
        "cantemist": {"GRU": 73.6, "LSTM": 73.6, "GRU + LSTM": 74.5, _FULL: 74.6, _NO_CNN: 72.7}
    },
    claims=[
        Claim("GRU + SRU beats one GRU or one LSTM", [(_FULL, "GRU"), (_FULL, "LSTM")]),
        Claim("GRU + SRU beats GRU + LSTM", [(_FULL, "GRU + LSTM")]),
        Claim("The CNN branch beats the embedding", [(_FULL, _NO_CNN)]),
        Claim("Ours: a CRF beats the softmax", [(_WITH_CRF, _FULL)]),
        Claim("Ours: an SRU trains faster than a GRU", [("SRU", "GRU")], "seconds"),
    ],
)

STUDIES = {study.preset: study for study in (HIGHWAY_STUDY, ATTENTION_STUDY)}
