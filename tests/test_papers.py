import pytest

from benchmarks.papers.claims import verdict
from benchmarks.papers.studies import STUDIES, Claim
from spacy_clinical_ner.architectures.presets import load_preset


def runs(*scores):
    return [{"ents_f": score / 100, "seconds": score} for score in scores]


VARIANTS = {"low": runs(69, 70, 71), "near": runs(70, 71, 72), "high": runs(79, 80, 81)}


@pytest.mark.parametrize(
    ("pairs", "measure", "expected"),
    [
        ([("high", "low")], "f1", "**holds** (+10.00 ± 1.63)"),
        ([("low", "high")], "f1", "**fails** (-10.00 ± 1.63)"),
        ([("near", "low")], "f1", "within noise (+1.00 ± 1.63)"),
        ([("high", "low"), ("high", "near")], "f1", "**holds** (+9.50 ± 1.41)"),
        ([("low", "high")], "seconds", "**holds** (-10 ± 2 s)"),
    ],
)
def test_verdicts(pairs, measure, expected):
    assert verdict(Claim("", pairs, measure), VARIANTS) == expected


@pytest.mark.parametrize("study", STUDIES.values(), ids=STUDIES)
def test_each_variant_is_another_model(study):
    configs = [load_preset(study.preset, variant) for variant in study.variants.values()]
    models = {str(config.interpolate()["components"]) for config in configs}
    assert len(models) == len(study.variants)
