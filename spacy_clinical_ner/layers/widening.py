"""Growing a trained network, so that a larger one begins with what a smaller one has learnt."""

import torch

from .network import Network

# A layer that is added begins this much weaker than usual, so that it disturbs little.
_ADDED_LAYER_SHARE = 0.1


@torch.no_grad()
def widen(narrow: Network, wide: Network) -> None:
    """Make a new network compute the vectors of a trained one, several times side by side.

    Both are a ``HashEmbed`` under one ``ResidualCNN``. The new one has the same short rows, a
    multiple of the width, and perhaps more layers at the end (Net2Net: Chen et al. 2016).
    """
    copies = wide.width // narrow.width
    side_by_side = torch.eye(narrow.width).repeat(copies, 1)
    wide.embedder.load_state_dict(narrow.embedder.state_dict() | {"widen.weight": side_by_side})
    old, new = narrow.encoders[0], wide.encoders[0]
    for old_norm, norm in zip(old.norms, new.norms, strict=False):
        norm.load_state_dict({name: x.repeat(copies) for name, x in old_norm.state_dict().items()})
    for old_conv, conv in zip(old.convs, new.convs, strict=False):
        # The random weights stay, less their mean over the copies. So they cancel out for now,
        # but give each copy a gradient of its own, without which the copies would never part.
        by_copy = conv.weight.unflatten(-1, (copies, narrow.width))
        by_copy -= by_copy.mean(dim=-2, keepdim=True)
        conv.weight += old_conv.weight.repeat(copies, 1, 1, copies) / copies
        conv.bias.copy_(old_conv.bias.repeat(copies))
    for conv in new.convs[len(old.convs) :]:
        conv.weight *= _ADDED_LAYER_SHARE
