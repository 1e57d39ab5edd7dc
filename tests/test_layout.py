import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "spacy_clinical_ner"
ORDER = [
    "cli",
    "training",
    "bulk",
    "pipeline",
    "architectures",
    "layers",
    "crf",
    "evaluation",
    "corpus",
]


@pytest.mark.parametrize("part", ORDER)
def test_imports_run_one_way(part):
    source = "".join(path.read_text("utf-8") for path in (PACKAGE / part).glob("*.py"))
    imported = set(re.findall(r"from \.\.(\w+)", source))
    assert imported
    assert imported.isdisjoint(ORDER[: ORDER.index(part)])
    if part in ("layers", "crf"):
        assert not re.search(r"(from|import) (spacy|thinc)\b", source)
