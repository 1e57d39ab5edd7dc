"""The model that a pretraining begins with."""

from thinc.api import Config, fix_random_seed

from ..core.errors import InputError
from ..pipeline.origins import New, Saved
from ..pipeline.starts import begin_from_start
from ..pipeline.trainable import Trainable, build_model


def model_to_pretrain(config: Config) -> Trainable:
    """The one that a training with this config would begin with, without labels."""
    config = config.interpolate()
    fix_random_seed(config["system"]["seed"])
    component = config["components"]["clinical_ner"]
    settings = config["initialize"]["components"].get("clinical_ner", {})
    if component.get("path"):
        model = Saved(component["path"]).open()
    else:
        model = New(config["nlp"]["lang"], build_model(component["model"])).open()
        model.state.architecture = component["model"]
        if settings.get("start", True):
            begin_from_start(model)
    if model.token_vectors:
        raise InputError("pretrain needs one of our embedders. For a tok2vec, use spacy pretrain.")
    model.state.preset = settings.get("preset")
    model.forget_labels()
    return model
