"""The shape of the learning rate."""


def warm_up_and_decay(progress: float, warmup: float) -> float:
    """The share of the peak rate at ``progress``, from 0 to 1.

    It rises until ``warmup``, and then falls in a line to a hundredth.
    """
    return max(min(progress / warmup if warmup else 1.0, 1 - progress), 0.01)
