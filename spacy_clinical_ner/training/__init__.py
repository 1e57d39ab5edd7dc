"""What the configs name to train a model: readers, augmenter, schedule and callbacks."""
