"""How long the error report takes to open. It needs ``chromium`` on the path.

python -m benchmarks.error_report
"""

import random
import shutil
import tempfile
import time
from pathlib import Path

from spacy_clinical_ner.core.records import Entity, Record
from spacy_clinical_ner.evaluation.details import find_scope
from spacy_clinical_ner.evaluation.metrics import summarize
from spacy_clinical_ner.evaluation.outcomes import ComparedNote, compare
from spacy_clinical_ner.evaluation.report import render_report


def made_up_note(number: int) -> ComparedNote:
    """About 5,400 characters with 20 entities, of which one in five has a wrong boundary."""
    draw = random.Random(number)
    text, gold, predicted = "", [], []
    for _ in range(20):
        text += "Exploración física y analítica sin cambios respecto a la previa. " * 4
        start, text = len(text), f"{text}tumor {draw.randrange(1000):03}. "
        gold.append(Entity(start, start + 9, "DISEASE", code="8000/3"))
        end = start + (5 if draw.random() < 0.2 else 9)
        entity = Entity(start, end, "DISEASE", draw.random(), {"assertion": "present"})
        predicted.append(entity.with_code("8000/3", "Neoplasia maligna", draw.random()))
    return compare(Record(number, text, gold), predicted)


def time_report(size: int = 3000, runs: int = 3) -> None:
    """Print the seconds from asking a running browser for the report to its first drawn frame."""
    from playwright.sync_api import sync_playwright

    notes = [made_up_note(number) for number in range(size)]
    summary = summarize(notes, {"DISEASE"})
    summary.update(attributes={}, codes=None)
    scope = find_scope(notes, [], has_codes=True)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder, "report.html")
        html = render_report(notes, summary, scope, model="model", gold="gold", lang="es")
        print(f"{size:,} notes, {path.write_bytes(html.encode()) / 1e6:.0f} MB")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(runs):
            page = browser.new_page()
            time.sleep(2)  # The browser is still starting its own processes.
            started = time.perf_counter()
            page.goto(path.as_uri())
            page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
            print(f"Opened in {time.perf_counter() - started:.2f} s")
            page.close()


if __name__ == "__main__":
    time_report()
