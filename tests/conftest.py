import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Tests run in several processes, whose threads would only wait for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")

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
    from spacy_clinical_ner.training.configuring import configure
    from spacy_clinical_ner.training.run import run_training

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


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory, sample):
    """The folder of a random, lower-case BERT with 64 positions."""
    transformers = pytest.importorskip("transformers")
    folder = tmp_path_factory.mktemp("bert")
    characters = {*(sample / "train.jsonl").read_text("utf-8").lower()} - {*" \n"}
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(characters)]
    (folder / "vocab.txt").write_text("\n".join(pieces), "utf-8")
    config = transformers.BertConfig(
        vocab_size=len(pieces),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=64,
    )
    transformers.BertModel(config).save_pretrained(folder)
    settings = {"do_lower_case": False, "model_max_length": 64}
    transformers.AutoTokenizer.from_pretrained(folder, **settings).save_pretrained(folder)
    return folder
