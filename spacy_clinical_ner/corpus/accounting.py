"""What becomes of each gold entity in training: kept, trimmed or unusable."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ..core.records import MAX_NESTING, Record, Unusable, nesting_layers
from ..text.alignment import align
from ..text.rules import TextRules
from ..text.tokens import Tokens, tokenize

TOO_DEEP = f"nested more than {MAX_NESTING} deep"


@dataclass
class Accounting:
    """Every gold entity is in exactly one of ``kept``, ``trimmed`` and ``unusable``."""

    notes: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    kept: int = 0
    # Learnt without the whitespace at their edges.
    trimmed: int = 0
    # Each with the place of its note.
    unusable: list[tuple[str, Unusable]] = field(default_factory=list)
    # Those that lie inside another entity, or cross an earlier one.
    nested: int = 0
    depth: int = 0

    @property
    def entities(self) -> int:
        """How many there are in all."""
        return self.labels.total()

    @property
    def recall_ceiling(self) -> float:
        """The best strict recall possible. No prediction has whitespace at an edge."""
        return self.kept / self.entities if self.entities else 1.0

    def __str__(self) -> str:
        return (
            f"{self.notes:,} notes, {self.entities:,} entities: {self.kept:,} kept, "
            f"{self.trimmed:,} trimmed, {len(self.unusable):,} unusable"
        )


def account(records: Sequence[Record], lang: str) -> Accounting:
    """Return an ``Accounting`` of the records' gold on the tokens of ``lang``.

    It has counts by label and by fate, the unusable entities with their places and reasons, and
    the recall ceiling. ``str()`` of it is a one-line summary that quotes no note.
    """
    result = Accounting(notes=len(records))
    for record, tokens in with_tokens(records, lang):
        result.labels.update(entity.label for entity in record.entities)
        result.labels.update(entity.label for entity in record.unusable)
        targets, misfits, _ = align([record], tokens)
        lost = [*record.unusable, *(Unusable(*entity.key, reason) for entity, reason in misfits)]
        inner = nesting_layers(targets)[1:]
        result.nested += sum(len(targets[target]) for layer in inner for target in layer)
        for depth, layer in enumerate(nesting_layers(targets, innermost_first=True), 1):
            result.depth = max(result.depth, depth)
            for start, end, label in (entity.key for target in layer for entity in targets[target]):
                if depth > MAX_NESTING:
                    lost.append(Unusable(start, end, label, TOO_DEEP))
                elif record.text[start].isspace() or record.text[end - 1].isspace():
                    result.trimmed += 1
                else:
                    result.kept += 1
        result.unusable += [(record.source, entity) for entity in sorted(lost)]
    return result


def with_tokens(records: Sequence[Record], lang: str) -> Iterator[tuple[Record, Tokens]]:
    """Each note with its tokens, by the rules of a new model."""
    rules = TextRules.for_language(lang)
    return ((record, tokenize([record.text], rules)) for record in records)
