"""The report as a browser shows it, under a real keyboard and pointer.

``REPORT_BROWSER=firefox`` runs these tests in Firefox in place of Chromium.
"""

import os
import re
import shutil

import pytest

from spacy_clinical_ner.core.records import Entity, Record, Unusable
from spacy_clinical_ner.evaluation.details import attribute_scores, code_scores, find_scope
from spacy_clinical_ner.evaluation.metrics import summarize
from spacy_clinical_ner.evaluation.outcomes import compare
from spacy_clinical_ner.evaluation.report import render_report

IS_FIREFOX = os.environ.get("REPORT_BROWSER") == "firefox"
NAMES = ("firefox", "firefox-esr") if IS_FIREFOX else ("chromium", "chromium-browser")
BROWSER = next(filter(None, map(shutil.which, NAMES)), None)
pytestmark = pytest.mark.skipif(not BROWSER, reason=f"{NAMES[0]} is not on the path.")
needs_emulation = pytest.mark.skipif(IS_FIREFOX, reason="Only Chromium can be told to emulate it.")

WIDE, NARROW = {"width": 1100, "height": 800}, {"width": 390, "height": 800}
FILLER = "Hemoglobina 12,5 g/dl el 03/11/2020, sin cambios. "


@pytest.fixture(scope="module")
def tab():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        if IS_FIREFOX:
            browser = playwright.firefox.launch(channel="moz-firefox", executable_path=BROWSER)
        else:
            flags = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND"]
            browser = playwright.chromium.launch(executable_path=BROWSER, args=flags)
        page = browser.new_page()
        page.set_default_timeout(15_000)
        yield page
        browser.close()


@pytest.fixture
def browse(tab, tmp_path):
    """Open the notes' report. An error in its scripts fails the test."""
    errors = []

    def record(error):
        errors.append(error)

    def open_report(notes, address="", *, size=WIDE, name="model"):
        scope = find_scope(notes, ["assertion"], has_codes=True)
        summary = summarize(notes, set()) | {
            "attributes": attribute_scores(notes, scope),
            "codes": code_scores(notes, scope, [True, False]),
        }
        path = tmp_path / "report.html"
        page = render_report(notes, summary, scope, model=name, gold=name, lang="es")
        path.write_bytes(page.encode())
        tab.set_viewport_size(size)
        tab.goto(path.as_uri() + address)
        return tab

    tab.on("pageerror", record)
    yield open_report
    tab.remove_listener("pageerror", record)
    assert errors == []


def at(text, quote, label, score=None, **details):
    return Entity(text.index(quote), text.index(quote) + len(quote), label, score, **details)


def ward():
    """Notes n0 to n44, which rank in that order. Each has a spurious and a missed entity."""
    text = f"Sin fiebre. {FILLER * 12}Metástasis\nhepática. {FILLER * 12}"
    gold = [at(text, "Metástasis", "DISEASE")]
    notes = [
        compare(Record(f"n{rank}", text, gold), [at(text, "fiebre", "SYMPTOM", 0.99 - rank / 100)])
        for rank in range(45)
    ]
    cough = [Entity(0, 3, "SYMPTOM")]
    return [
        *reversed(notes),
        compare(Record("mislabelled", "Tos", cough), [Entity(0, 3, "DISEASE", 0.1)], "training"),
        compare(Record("n", "Tos seca (+)", cough), cough),
    ]


def overlapping():
    text = "La biopsia mostró infiltración por coriocarcinoma gestacional metastásico en el hígado."
    gold = [
        at(text, "infiltración por coriocarcinoma gestacional metastásico", "MORFOLOGIA_NEOPLASIA"),
        at(text, "metastásico en el hígado", "MORFOLOGIA_NEOPLASIA"),
    ]
    predicted = [
        at(text, "infiltra", "MORFOLOGIA_NEOPLASIA", 0.6),
        at(text, "coriocarcinoma", "MORFOLOGIA_NEOPLASIA", 0.9),
    ]
    return compare(Record("overlap", text, gold), predicted)


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def ids(page):
    return texts(page, "article h3 a")


def focused(page):
    """The id of the note that holds the focus, and the focused element's text."""
    return page.evaluate("""() => {
      const node = document.activeElement;
      return [node.closest("article")?.querySelector("a").textContent ?? null, node.textContent];
    }""")


def is_in_view(page, selector):
    """Whether its first line is in the window, with nothing drawn over it."""
    return page.locator(selector).first.evaluate("""(node) => {
      const { x, y, width, height } = node.getClientRects()[0];
      return node.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }""")


def top(page, selector):
    return page.locator(selector).first.evaluate("(node) => node.getBoundingClientRect().top")


def search(page, query):
    page.fill("#search", query)
    page.keyboard.press("Enter")
    return ids(page)


def test_markup_in_any_field_stays_text(browse):
    markup = '"></script><script>window.ran = 1</script><img src=x><!--<script>'
    text = f"𠮷😀\r\n发热 {markup} úlcera"
    gold = Entity(4, 6, markup, attributes={"assertion": markup}, code=markup)
    found = Entity(4, 6, markup, 0.5, {markup: markup}, f"{markup}2", markup, 0.5)
    record = Record(markup, text, [gold], [Unusable(900, 901, markup, "")])
    page = browse([compare(record, [found])], name=markup)
    page.select_option("#label", index=1)
    page.click("#notes .tag")
    page.reload()
    assert ids(page) == [markup]
    assert "".join(texts(page, ".piece")) == text
    assert texts(page, ".chosen") == ["发热"]
    assert texts(page, ".details tr:has-text('Term') td") == ["–", markup]
    assert texts(page, ".details tr:has-text('Offsets') td") == ["4–6", "4–6"]
    assert page.evaluate("[window.ran ?? 0, document.images.length]") == [0, 0]


def test_notes_are_ranked_filtered_and_paged(browse):
    page = browse(ward())
    assert ids(page) == [f"n{rank}" for rank in range(20)]
    assert texts(page, "#count") == ["91 errors in 46 notes"]
    assert texts(page, "#groups-missed .group") == ["Metástasis Gold: DISEASE×45"]
    page.press("#next", "Enter")
    assert focused(page) == ["n20", "n20"]
    assert is_in_view(page, ":focus")
    page.reload()
    assert texts(page, "#position") == ["21–40 of 46"]
    page.select_option("#exposure", "training")
    assert ids(page) == ["mislabelled"]


def test_search_finds_ids_and_words_and_says_what_the_filters_leave_out(browse):
    page = browse(ward())
    assert search(page, "N44") == ["n44"]
    assert search(page, "METASTASIS hepatica")[0] == "n0"
    assert "".join(texts(page, "article:first-child .hit")) == "Metástasis\nhepática"
    assert search(page, "(+)") == []
    page.click("#widen")
    assert ids(page) == ["n"]
    assert search(page, "n")[:2] == ["n", "n0"]


def test_the_address_leads_to_an_entity_and_back_returns_to_the_place(browse):
    page = browse(ward(), size=NARROW)
    page.click("#groups-missed .group")
    page.click("#next")
    page.click("article:has(a:text-is('n15')) .tag.gold")
    address, place = page.evaluate("location.hash"), top(page, ".chosen")
    assert "Met" not in address
    page.select_option("#show", "label")
    assert ids(page) == ["mislabelled"]
    page.evaluate("new Promise((done) => { onpopstate = () => done(); history.back(); })")
    assert top(page, ".chosen") == pytest.approx(place, abs=2)

    page.goto("about:blank")
    browse(ward(), address, size=NARROW)
    assert focused(page) == ["n15", "Gold: DISEASE"]
    assert page.input_value("#show") == "missed"
    assert is_in_view(page, ".chosen")
    assert is_in_view(page, ".current h3 a")


@pytest.mark.parametrize(
    ("address", "found", "notice"),
    [
        ("#note=a&show=missed", "first", ""),
        ("#note=a~2", "second", ""),
        ("#note=b&label=X&error=length&page=9", None, "This report has no note with the id “b”."),
    ],
)
def test_an_address_may_name_a_hidden_a_repeated_or_an_absent_note(browse, address, found, notice):
    notes = [compare(Record("a", "first"), []), compare(Record("a", "second"), []), overlapping()]
    page = browse(notes, address)
    assert texts(page, ".current .text") == ([found] if found else [])
    assert page.is_visible("#notice") == bool(notice)
    assert page.text_content("#notice") == notice
    assert "overlap" in ids(page)


def test_overlapping_entities_read_in_order_in_a_narrow_window(browse):
    note = overlapping()
    page = browse([note], size=NARROW)
    letters = page.evaluate("""() => [...document.querySelectorAll(".piece")].flatMap((piece) =>
      [...piece.textContent].map((letter, index) => {
        const range = new Range();
        range.setStart(piece.firstChild, index);
        range.setEnd(piece.firstChild, index + 1);
        const { x, y } = range.getBoundingClientRect();
        return [Math.round(y), x, letter];
      }))""")
    lines = {}
    for y, _, letter in sorted(letters):
        lines[y] = lines.get(y, "") + letter
    assert len(lines) > 1
    assert " ".join(lines.values()).replace(" .", ".").split() == note.record.text.split()
    assert page.evaluate("document.documentElement.scrollWidth") <= NARROW["width"]

    page.locator("#by-label tbody th").first.scroll_into_view_if_needed()
    assert is_in_view(page, "#by-label tbody .f b")
    page.locator("#by-label tbody td").last.scroll_into_view_if_needed()
    assert is_in_view(page, "#by-label tbody th")


def test_only_the_chosen_entity_of_an_overlap_is_highlighted(browse):
    page = browse([overlapping()])
    page.click("#groups-missed .group")
    assert "".join(texts(page, "#notes .match")) == "metastásico en el hígado"
    page.click("#notes .tag:has-text('“coriocarcinoma”')")
    assert texts(page, "#notes :is(.chosen, .match)") == ["coriocarcinoma"]


def test_the_chart_is_read_by_keyboard_and_by_pointer(browse):
    predicted = [Entity(0, 1, "A", 0.9), Entity(2, 3, "A", 0.3)]
    page = browse([compare(Record("n", "a b", [Entity(0, 1, "A")]), predicted)])
    assert texts(page, "#at, #readout b") == ["0.00", "50.0", "100.0", "66.7"]
    page.press("#threshold", "End")
    assert texts(page, "#at, #readout b") == ["0.90", "100.0", "100.0", "100.0"]
    page.click("#chart text:text-is('0.2')")
    assert texts(page, "#at, #readout b") == ["0.20", "50.0", "100.0", "66.7"]
    dashes = "(lines) => lines.map((line) => getComputedStyle(line).strokeDasharray)"
    assert len(set(page.locator("polyline").evaluate_all(dashes))) == 3


def test_the_focus_follows_the_keyboard(browse):
    page = browse(ward(), size=NARROW)
    page.press("#groups-spurious .group", "Enter")
    assert focused(page) == ["n0", "Model: SYMPTOM 0.99"]
    page.keyboard.press("Enter")
    assert texts(page, ".chosen") == ["fiebre"]
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert focused(page)[0] == "n0"
    assert page.locator(".piece:focus").count() == 1
    page.keyboard.press("Shift+Tab")
    assert is_in_view(page, ":focus")
    page.keyboard.press("ArrowRight")
    assert focused(page) == ["n0", "Gold: DISEASE"]
    place = top(page, ":focus")
    page.keyboard.press("/")
    assert page.evaluate("document.activeElement.id") == "search"
    page.keyboard.press("Escape")
    assert (focused(page), top(page, ":focus")) == (["n0", "Gold: DISEASE"], place)


def test_the_controls_agree_with_a_chosen_error_and_clear_it(browse):
    page = browse(ward(), "#show=missed")
    page.click("#groups-label .group")
    assert (page.input_value("#show"), ids(page)) == ("label", ["mislabelled"])
    assert texts(page, "#count") == ["1 error in 1 note: “Tos” SYMPTOM → “Tos” DISEASE"]
    page.click("#clear")
    assert (page.input_value("#show"), texts(page, "#count")) == ("", ["91 errors in 46 notes"])


def test_a_change_of_filter_keeps_the_text_that_is_being_read(browse):
    page = browse(ward(), "#page=2", size=NARROW)
    entity = "article:has(a:text-is('n30')) .piece:text-is('Metástasis')"
    page.evaluate("(distance) => scrollBy(0, distance)", top(page, entity) - 150)
    page.select_option("#show", "missed")
    assert texts(page, "#position") == ["1–20 of 45"]
    assert top(page, entity) == pytest.approx(150, abs=2)


@pytest.mark.parametrize("filler", [FILLER, "血压120/80mmHg及白细胞12.5"])
def test_folds_keep_words_whole_count_their_errors_and_open_in_place(browse, filler):
    text = f"{filler * 31}Tos {filler * 31}Asma {filler * 31}"
    note = compare(Record("n", text, [at(text, "Asma", "A")]), [at(text, "Tos", "A", 0.5)])
    page = browse([note], "#show=spurious")
    before, after = texts(page, ".fold")
    assert before.endswith("more characters")
    assert after.endswith("more characters, with 1 error")
    shown = "".join(texts(page, ".piece"))
    start = int(before.split()[0].replace(",", ""))
    assert shown == text[start : start + len(shown)]
    for cut in (start, start + len(shown)):
        assert not re.fullmatch(r"[!-~]{2}", text[cut - 1 : cut + 1])

    place = top(page, "#notes .tag")
    page.press(".fold:last-child", "Enter")
    assert top(page, "#notes .tag") == pytest.approx(place, abs=2)
    assert "".join(texts(page, ".piece")) == text[start:]
    page.press(".fold", "Enter")
    assert "".join(texts(page, ".piece")) == text


def test_no_fold_cuts_an_entity(browse):
    # The only spaces lie inside entities, so the nearest break to one is within the next.
    text = f"Tos. {'dolor lumbar/' * 20} {FILLER * 9}"
    gold = [Entity(start, start + 12, "A") for start in range(5, 265, 13)]
    page = browse([compare(Record("n", text, gold), [Entity(0, 3, "A", 0.5)])], "#show=spurious")
    assert len(texts(page, ".fold")) == 1
    assert "".join(texts(page, ".piece")).count("dolor") == len(texts(page, "#notes .tag.gold"))


def test_attributes_and_codes_have_scores_and_errors(browse):
    text, negated = "Sin melanoma ni sarcoma.", {"assertion": "negated"}
    gold = [
        at(text, "melanoma", "A", attributes={"Assertion": "Negated"}, code="8720/3"),
        at(text, "sarcoma", "A", attributes=negated, code="8800/3"),
    ]
    predicted = [
        at(text, "melanoma", "A", 0.9, attributes=negated).with_code("8720/2", "in situ", 0.7),
        at(text, "sarcoma", "A", 0.8, attributes={"assertion": "present"}, code="8800/3"),
    ]
    page = browse([compare(Record("n", text, gold), predicted)])
    assert texts(page, "#attributes tbody th") == ["Assertion: Negated"]
    assert texts(page, "#attributes tbody td") == ["2", "66.7", "100.0", "50.0"]
    assert texts(page, "#codes tbody td, #code-accuracy b") == ["2", *["50.0"] * 4]
    assert texts(page, "#notes .tag") == [
        "A 0.90 · assertion: negated ✕ code: 8720/2, gold 8720/3",
        "A 0.80 · 8800/3 ✕ Assertion: present, gold negated",
    ]
    page.select_option("#show", "attribute")
    assert texts(page, "#notes .match") == ["sarcoma"]
    page.click("#groups-code .group")
    page.keyboard.press("Enter")
    assert texts(page, ".differs > *") == ["✕ Code", "8720/3", "8720/2"]
    assert texts(page, ".details td")[-4:] == ["–", "in situ", "–", "0.70"]


@needs_emulation
@pytest.mark.parametrize("forced_colors", ["none", "active"])
def test_dark_and_high_contrast_pages_are_dark_and_keep_the_highlight(browse, forced_colors):
    page = browse([overlapping()])
    page.emulate_media(color_scheme="dark", forced_colors=forced_colors)
    paint = "(node) => getComputedStyle(node).backgroundColor"
    card, match = (page.locator(one).first.evaluate(paint) for one in ("article", "#notes .match"))
    page.emulate_media(color_scheme="light", forced_colors="none")
    card, match = (re.findall(r"\d+", colour)[:3] for colour in (card, match))
    assert max(map(int, card)) < 64
    assert max(map(int, match)) > 64
