"""The report as a browser shows it."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from spacy_clinical_ner.core.records import Entity, Record, Unusable
from spacy_clinical_ner.evaluation.metrics import summarize
from spacy_clinical_ner.evaluation.outcomes import compare
from spacy_clinical_ner.evaluation.report import render_report

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed.")

DRIVER = """<script type="module">
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((node) => node.textContent);
const ids = () => all("article h3").map((node) => node.firstChild.textContent);
const noteText = (index) => {
  const copy = all(".text")[index].cloneNode(true);
  copy.querySelectorAll(".bar").forEach((bar) => bar.remove());
  return copy.textContent;
};
const select = (id, value) => Object.assign(document.getElementById(id), { value })
  .dispatchEvent(new Event("change", { bubbles: true }));
const seen = {};
STEPS
document.body.replaceChildren(document.createElement("output"));
document.body.firstChild.textContent = JSON.stringify(seen);
</script>"""


@pytest.fixture
def browse(tmp_path):
    """Open the notes' report, run the steps in it, and return what they put in ``seen``."""

    def run(notes, steps, name="model"):
        page = render_report(notes, summarize(notes, set()), model=name, gold=name, lang="zh")
        path = tmp_path / "report.html"
        path.write_text(page + DRIVER.replace("STEPS", steps), "utf-8")
        flags = ["--headless", "--host-resolver-rules=MAP * ~NOTFOUND"]
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            flags.append("--no-sandbox")  # As root, Chromium does not start otherwise.
        command = [CHROMIUM, *flags, f"--user-data-dir={tmp_path}", "--dump-dom", path.as_uri()]
        dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout
        return json.loads(html.unescape(re.search(r"<output>(.*)</output>", dom.decode())[1]))

    return run


def test_markup_in_notes_labels_and_names_stays_text(browse):
    markup = '"></script><script>window.ran = 1</script><img src=x><!--<script>'
    text = f"𠮷😀\r\n发热 {markup} úlcera"
    record = Record(markup, text, [Entity(4, 6, markup)], [Unusable(900, 901, markup, "")])
    steps = """select("label", all("#label option")[1].value);
    Object.assign(seen, {ran: window.ran ?? 0, images: all("img").length, ids: ids(),
      text: noteText(0), pieces: texts(".piece"), bars: texts(".text .bar")});"""
    assert browse([compare(record, [Entity(4, 5, markup, 0.5)])], steps, markup) == {
        "ran": 0,
        "images": 0,
        "ids": [markup],
        "text": text,
        "pieces": ["发", "热"],
        "bars": [markup, f"{markup} 0.50"],
    }


def test_five_thousand_notes_are_ranked_filtered_and_paged(browse):
    fever = [Entity(0, 2, "SYMPTOM")]
    notes = [
        compare(Record(number, "发热，肺炎"), [Entity(3, 5, "DISEASE", number / 5000)])
        for number in range(4997)
    ]
    notes += [
        compare(Record("rare", "咳嗽"), [Entity(0, 2, "SYMPTOM", 1.0)]),
        compare(Record("missed", "发热", fever), [], "training"),
        compare(Record("right", "发热", fever), fever),
    ]
    steps = """seen.first = ids(); seen.groups = texts(".group");
    all("#next")[0].click(); seen.second = ids()[0];
    all(".group")[2].click(); seen.chosen = ids();
    select("label", "SYMPTOM"); seen.label = ids();
    select("kind", "missed"); seen.kind = ids();
    select("kind", "all"); select("exposure", "unseen"); seen.unseen = ids();
    select("label", ""); seen.position = texts("#position")[0];"""
    assert browse(notes, steps) == {
        "first": ["rare", *map(str, range(4996, 4977, -1))],
        "groups": ["发热 SYMPTOM×1", "肺炎 DISEASE×4997", "咳嗽 SYMPTOM×1"],
        "second": "4977",
        "chosen": ["rare"],
        "label": ["rare", "missed"],
        "kind": ["missed"],
        "unseen": ["rare", "right"],
        "position": "1–20 of 4,999",
    }


def test_a_long_note_is_folded_around_its_errors_and_unfolds_whole(browse):
    text = "Sin cambios. " * 200 + "Metástasis" + " Sin cambios." * 200
    steps = (
        """seen.folded = noteText(0); all(".text .fold")[0].click(); seen.whole = noteText(0);"""
    )
    seen = browse([compare(Record("n", text, [Entity(2600, 2610, "A")]), [])], steps)
    assert seen["folded"] == f"2,450 more characters{text[2450:2760]}2,450 more characters"
    assert seen["whole"] == text
