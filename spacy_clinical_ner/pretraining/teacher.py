"""A transformer's vectors for every token of the notes, computed once and kept in a file."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch.nn import functional as F

from ..architectures.transformer import load_pretrained
from ..core.extras import require_extra
from ..core.files import atomic_output
from ..core.interrupts import stop_if_interrupted
from ..layers.embedder import as_tensors
from ..layers.transformer import describe, token_means, wordpiece_windows
from ..text.tokens import Tokens
from .int8_linear import use_int8
from .passages import Passages

WIDTH = 256
# The layers that are read, as shares of the teacher's depth.
DEPTHS = (1 / 3, 2 / 3)
# A value is stored as one byte, in steps of this fraction of the mean standard deviation.
STEP = 1 / 12
_SAMPLE_TOKENS = 60_000


class Teacher:
    """Gives each token the mean of its wordpieces' vectors in some middle layers."""

    def __init__(self, name: str, passages: Passages, device: torch.device) -> None:
        require_extra("transformers")
        tokenizer, encoder = load_pretrained(name, passages.rules)
        windows = wordpiece_windows(describe(tokenizer, encoder), passages.rules)
        # The student looks no further than a few words, so narrow margins do, and save a fifth.
        self.windows = windows._replace(margin=windows.margin // 5)
        self.layers = [max(1, round(share * encoder.config.num_hidden_layers)) for share in DEPTHS]
        # The layers above need not run. Most encoders keep theirs in this place.
        stack = getattr(getattr(encoder, "encoder", None), "layer", None)
        if isinstance(stack, torch.nn.ModuleList):
            del stack[max(self.layers) :]
        self.encoder, self.device = encoder.float().to(device).eval(), device
        if stack is not None and device.type == "cpu":
            use_int8(stack)

    @torch.inference_mode()
    def __call__(self, tokens: Tokens) -> torch.Tensor:
        features = as_tensors(self.windows(tokens, pad_apart=True), self.device)
        return token_means(self._encode, *features)

    def _encode(self, **inputs: torch.Tensor) -> torch.Tensor:
        states = self.encoder(**inputs, output_hidden_states=True).hidden_states
        return torch.cat([F.layer_norm(states[i], states[i].shape[-1:]) for i in self.layers], -1)


def teacher_vectors(
    name: str,
    passages: Passages,
    folder: Path,
    device: torch.device,
    advance: Callable[[int], None],
) -> np.ndarray:
    """Bytes of ``(tokens, WIDTH)``, on disk in ``folder``. A pass that was stopped goes on."""
    path, saved = folder / "vectors.bytes", folder / "projection.safetensors"
    done = path.stat().st_size // WIDTH if path.exists() else 0
    if done < passages.tokens:
        teacher, size = Teacher(name, passages, device), 2_048 if device.type == "cpu" else 32_768
        if not saved.exists():
            with atomic_output(saved) as staged:
                safetensors.torch.save_file(_fit_projection(teacher, passages), staged)
        projection = safetensors.torch.load_file(saved, str(device))
        with path.open("ab") as file:
            file.truncate(done * WIDTH)
            for tokens in passages.in_order(size):
                if done < len(tokens):
                    stop_if_interrupted()
                    vectors = (teacher(tokens) - projection["mean"]) @ projection["axes"]
                    steps = (vectors / STEP).round().clamp(-127, 127).to(torch.int8)
                    file.write(steps[done:].cpu().numpy().tobytes())
                done = max(done - len(tokens), 0)
                advance(len(tokens))
    return np.memmap(path, np.int8, "r", shape=(passages.tokens, WIDTH))


def _fit_projection(teacher: Teacher, passages: Passages) -> dict[str, torch.Tensor]:
    """Onto the main components, half whitened, so that the strongest few do not drown the rest."""
    share, rng = _SAMPLE_TOKENS / passages.tokens, np.random.default_rng(0)
    sample = torch.cat([teacher(part) for part in passages.in_order(512) if rng.random() < share])
    mean, deviation = sample.mean(dim=0), sample.std(dim=0) + 1e-6
    standard = ((sample - mean) / deviation).double()
    variances, axes = torch.linalg.eigh(standard.T @ standard / len(sample))
    variances = variances[-WIDTH:].clamp(min=1e-9)
    weights = variances**-0.25
    axes = axes[:, -WIDTH:] * weights * (WIDTH / (variances * weights**2).sum()).sqrt()
    axes = F.pad(axes.float() / deviation.unsqueeze(1), (0, WIDTH - len(weights)))
    return {"mean": mean.contiguous(), "axes": axes.contiguous()}
