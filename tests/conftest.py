from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    max_examples=50,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def sample():
    """The folder of the Chinese sample notes."""
    return ROOT / "assets" / "sample"


@pytest.fixture(scope="session")
def shared_data():
    """The public corpora, where someone has put them beside the checkout."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("The public corpora are not there.")
    return folder


@pytest.fixture(scope="session")
def model_path(tmp_path_factory, sample):
    """A small Chinese pipeline, trained on the sample."""
    from spacy_clinical_ner.training.run import configure, run_training

    overrides = {
        "paths.train": str(sample / "train.jsonl"),
        "paths.dev": str(sample / "dev.jsonl"),
        "settings.width": 48,
        "training.max_steps": 200,
        "training.eval_frequency": 100,
    }
    output = tmp_path_factory.mktemp("model")
    run_training(configure("fast", "zh", None, overrides), output, vectors=None, gpu_id=-1)
    return output / "model-best"
