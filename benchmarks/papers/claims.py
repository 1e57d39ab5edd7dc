"""Whether a paper's claim holds in our runs, fails, or is within noise."""

from collections import Counter
from statistics import mean, variance
from typing import Any

from .studies import Claim

# Each variant's runs on one corpus, one for each seed.
Variants = dict[str, list[dict[str, Any]]]

_MEASURES = {
    "f1": lambda run: 100 * run["ents_f"],
    "early_f1": lambda run: 100 * run["dev_curve"][1],
    "seconds": lambda run: run["seconds"],
}


def values(runs: list[dict[str, Any]], measure: str) -> list[float]:
    return [_MEASURES[measure](run) for run in runs]


def verdict(claim: Claim, variants: Variants) -> str:
    """Noise is twice the difference's standard error.

    Three seeds say little of one variant's spread, so it is pooled over all the variants.
    """
    measured = {name: values(runs, claim.measure) for name, runs in variants.items()}
    signs = Counter(better for better, _ in claim.pairs)
    signs.subtract(worse for _, worse in claim.pairs)
    weights = {name: sign / len(claim.pairs) for name, sign in signs.items()}
    difference = sum(weight * mean(measured[name]) for name, weight in weights.items())
    spread = mean(map(variance, measured.values()))
    noise = 2 * sum(spread * w**2 / len(measured[name]) for name, w in weights.items()) ** 0.5
    timed = claim.measure == "seconds"
    gain = -difference if timed else difference
    word = "within noise" if abs(gain) <= noise else "**holds**" if gain > 0 else "**fails**"
    if timed:
        return f"{word} ({difference:+.0f} ± {noise:.0f} s)"
    return f"{word} ({difference:+.2f} ± {noise:.2f})"
