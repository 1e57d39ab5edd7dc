"""How long to train and at what rate, from the size of the data."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, cycle, islice

from spacy.language import Language
from spacy.util import registry

from ..learning.schedule import warm_up_and_decay
from ..pipeline.examples import AnyCorpus, raw_texts_of
from ..pipeline.loading import drop_idle_linkers
from .readers import TrainingCorpus, configured_corpus, configured_notes
from .split import too_few_to_choose

# Beyond this many tokens, the number of epochs falls with the square root of the size.
FULL_EPOCHS_UP_TO = 500_000
MIN_STEPS = 400
# Raw notes make a training this many times as long.
LONGER_WITH_RAW_NOTES = 2.5


@registry.schedules("spacy_clinical_ner.WarmupDecay.v1")
def warmup_decay(peak: float, steps: int = 0, warmup: float = 0.03) -> Iterator[float]:
    """Rise to ``peak`` over the share ``warmup`` of the steps, then fall to a hundredth of it.

    ``Plan.v1`` fills in ``steps``. Without them the rate stays at its peak.
    """
    for step in count(1):
        yield peak * (warm_up_and_decay(step / steps, warmup) if steps else 1.0)


@registry.callbacks("spacy_clinical_ner.Plan.v1")
def plan(epochs: float, min_steps: int = MIN_STEPS, evaluations: int = 10) -> Callable:
    """For ``[initialize.after_init]``: set ``max_steps`` and ``eval_frequency``, if 0."""
    return partial(_plan, epochs=epochs, min_steps=min_steps, evaluations=evaluations)


def _plan(nlp: Language, *, epochs: float, min_steps: int, evaluations: int) -> Language:
    drop_idle_linkers(nlp)
    training = nlp.config["training"]
    settings = nlp.config.interpolate()["training"]
    steps = settings["max_steps"]
    corpus = configured_corpus(nlp, "train")
    if isinstance(corpus, TrainingCorpus) and corpus.files.train is None:
        return nlp  # As under ``spacy assemble``, which trains nothing.
    if not steps:
        steps = max(min_steps, _count_steps(nlp, corpus, epochs, settings["batcher"]))
        steps = round(steps * (LONGER_WITH_RAW_NOTES if raw_texts_of(corpus, nlp) else 1))
    if too_few_to_choose(configured_notes(nlp, "dev")):
        # Every checkpoint then scores 0, and of equal ones spaCy keeps the last.
        weights = training["score_weights"]
        weights.update(
            {name: 0.0 for name in weights if name.startswith("ents_") and weights[name]}
        )
    every = min(settings["eval_frequency"] or -(-steps // evaluations), steps)
    # spaCy evaluates only at multiples of the frequency, so the last step must be one.
    training["eval_frequency"], training["max_steps"] = every, -(-steps // every) * every
    schedule = training["optimizer"]["learn_rate"]
    if isinstance(schedule, dict) and "steps" in schedule:
        schedule["steps"] = training["max_steps"]
    return nlp


def _count_steps(nlp: Language, corpus: AnyCorpus, epochs: float, batcher: dict) -> int:
    """Let the config's batcher, whichever it is, batch stand-ins of the examples' lengths."""
    if isinstance(corpus, TrainingCorpus):
        length = corpus.recipe.piece_length
        examples = [range(length)] * -(-corpus.epochs(nlp).tokens // length)
    else:
        examples = [range(len(example)) for example in corpus(nlp)]
    epochs *= min(1.0, FULL_EPOCHS_UP_TO / max(sum(map(len, examples)), 1)) ** 0.5
    shown = islice(cycle(examples), round(max(epochs, 1) * len(examples)))
    return sum(1 for _ in registry.resolve({"batcher": batcher})["batcher"](shown))
