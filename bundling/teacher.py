"""A general BERT, taught clinical language by going on with its own pretraining."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch.nn import functional as F
from transformers import AutoModelForMaskedLM, AutoTokenizer

from spacy_clinical_ner.core.files import atomic_output
from spacy_clinical_ner.layers.precision import mixed_precision
from spacy_clinical_ner.learning.schedule import warm_up_and_decay

ROWS, LENGTH = 64, 256
HIDDEN_SHARE = 0.2
PEAK_RATE = 1.5e-4


def adapt(name: str, texts: Sequence[str], steps: int, output: Path, device: torch.device) -> None:
    """Save the model ``name`` in ``output``, after ``steps`` of guessing hidden wordpieces."""
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForMaskedLM.from_pretrained(name, attention_probs_dropout_prob=0.0)
    torch.nn.Module.to(model, device, torch.float32).train()
    # bert-base-chinese has no capitals, and our wordpieces fall back on small letters too.
    if tokenizer.unk_token_id in tokenizer.encode("A"):
        texts = [text.lower() for text in texts]
    notes = tokenizer(list(texts), verbose=False).input_ids
    pieces = torch.tensor([piece for note in notes for piece in note[1:]], device=device)
    optimizer = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.98), fused=True)
    for step in range(1, steps + 1):
        starts = torch.randint(len(pieces) - LENGTH, (ROWS, 1), device=device)
        rows = pieces[starts + torch.arange(LENGTH, device=device)]
        rows[:, 0], rows[:, -1] = tokenizer.cls_token_id, tokenizer.sep_token_id
        shown, hidden = _hide(rows.flatten(), tokenizer.mask_token_id)
        with mixed_precision(device):
            vectors = model.bert(shown.view_as(rows)).last_hidden_state.flatten(0, 1)
            loss = F.cross_entropy(model.cls(vectors[hidden]), rows.flatten()[hidden])
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.param_groups[0]["lr"] = PEAK_RATE * warm_up_and_decay(step / steps, 0.06)
        optimizer.step()
        optimizer.zero_grad()
        if step % 100 == 0:
            print(f"Step {step:,} of {steps:,}: loss {loss.item():.2f}", flush=True)
    with atomic_output(output) as staged:
        model.save_pretrained(staged)
        tokenizer.save_pretrained(staged)


def _hide(pieces: torch.Tensor, mask: int) -> tuple[torch.Tensor, torch.Tensor]:
    """The pieces as BERT is shown them, and the places that it must guess.

    Pieces are hidden in pairs, since half of a word gives the rest away. A fifth of them stay.
    """
    pairs = torch.randperm(len(pieces) // 2, device=pieces.device)
    pairs = pairs[: round(HIDDEN_SHARE * len(pairs)), None]
    hidden = (2 * pairs + torch.arange(2, device=pieces.device)).flatten()
    return pieces.index_fill(0, hidden[len(hidden) // 5 :], mask), hidden
