// What the reader does: each action changes the view, redraws, and says where the focus goes.

const PAUSE = 200; // Milliseconds without typing or scrolling before the page acts on it.
const LONGEST_UNFOLDING = 20_000; // Characters. A note may have millions.

let view = FIRST_VIEW;
let page = 1;
let lastFocusInNotes = "";

// `keptNote` decides the page, if the view lists it.
function draw(keptNote = notesByKey.get(view.note)) {
  const selection = select(view);
  const { candidates, listed, pattern } = selection;
  page = pageOf(view, listed, keptNote);
  view = { ...view, page: page > 1 && !view.note ? String(page) : "" };
  const first = (page - 1) * NOTES_PER_PAGE;
  const shown = listed.slice(first, first + NOTES_PER_PAGE);
  drawFilters(selection);
  // Whoever searches wants the notes, and not a screen of errors before them.
  byId("commonest").hidden = Boolean(pattern);
  byId("groups").replaceChildren(...drawGroupCards(candidates, view));
  byId("notes").replaceChildren(...shown.map((note) => drawNote(note, view, pattern)));
  byId("position").textContent = listed.length
    ? `${formatted(first + 1)}–${formatted(first + shown.length)} of ${formatted(listed.length)}`
    : "No note matches.";
  byId("previous").disabled = page === 1;
  byId("next").disabled = first + NOTES_PER_PAGE >= listed.length;
  const isAbsent = view.note && !notesByKey.has(view.note);
  byId("notice").hidden = !isAbsent;
  byId("notice").textContent = isAbsent
    ? `This report has no note with the id “${view.note}”.`
    : "";
}

function drawFilters({ listed, errorCount, leftOut, pattern }) {
  for (const key of ["search", "label", "show", "exposure"]) {
    if (byId(key).value !== view[key]) byId(key).value = view[key];
  }
  const sides = groups[view.error]?.sides.filter(Boolean);
  const wording = sides?.map(([subject, said]) => `“${shortened(subject)}” ${said}`).join(" → ");
  const counts = `${counted(errorCount, "error")} in ${counted(listed.length, "note")}`;
  byId("count").textContent = joined([counts, wording], ": ");
  byId("widen").hidden = !pattern || !leftOut;
  byId("widen").textContent = `Show ${formatted(leftOut)} more`;
  byId("widen").title = "The search finds these notes, but the filters leave them out.";
  byId("clear").disabled = Object.keys(NO_FILTERS).every((key) => !view[key]);
}

function savePlace() {
  history.replaceState(currentPlace(), "");
}

// A small step replaces the history's last entry, so that Back does not retrace every one.
function go(changes, { isSmallStep = false, keptNote } = {}) {
  if (!isSmallStep) savePlace();
  view = viewOf(addressOf({ ...view, ...changes }));
  draw(keptNote);
  const isNew = !isSmallStep && addressOf(view) !== (location.hash || "#");
  history[isNew ? "pushState" : "replaceState"](null, "", addressOf(view));
  savePlaceSoon();
}

// On opening, reloading, going back, or following a link.
function followAddress() {
  const place = history.state;
  view = viewOf(location.hash);
  const note = notesByKey.get(view.note);
  if (note && !select(view).listed.includes(note)) {
    view = { ...view, ...NO_FILTERS, show: "all" };
    history.replaceState(place, "", addressOf(view));
  }
  if (place) holdPlace(place);
  draw();
  if (place && returnToPlace(place)) focusInPlace(place.focus && byId(place.focus));
  else if (note) showNote(byId(`note-${note.index}`), ".tag[aria-expanded='true']");
  else if (location.hash) scrollToTop(byId("notes-heading"));
}

// Scrolls to the note with this link, and focuses the tag that `selector` finds, or else the link.
function showNote(link, selector) {
  const article = link.closest("article");
  const target = (selector && article.querySelector(selector)) || link;
  scrollToTop(article);
  reveal(article.querySelector(".details") ?? target);
  reveal(target);
  focusInPlace(target);
}

function showFirstNote(selector) {
  const link = byId("notes").querySelector("h3 a");
  if (link) showNote(link, selector);
  else byId("notes-heading").focus();
}

function changeFilters(changes, isSmallStep = false) {
  const place = currentPlace();
  holdPlace(place);
  go({ ...NO_POSITION, ...changes }, { isSmallStep, keptNote: notesByKey.get(place.note) });
  if (!returnToPlace(place)) scrollToTop(byId("notes-heading"));
}

function applySearch() {
  const search = byId("search").value;
  if (search === view.search) return;
  if (!search) return changeFilters({ search });
  go({ ...NO_POSITION, search }, { isSmallStep: Boolean(view.search) });
  scrollToTop(byId("notes-heading"));
}

function turnPage(step) {
  go({ ...NO_POSITION, page: String(page + step) });
  showFirstNote();
}

function chooseEntity(tag) {
  const [note, top] = [noteAround(tag), topOf(tag)];
  const entity = tag.getAttribute("aria-expanded") === "true" ? "" : tag.dataset.entity;
  // Only being chosen may have kept the entity out of a fold.
  const { start, end } = marksOf(note, view)[tag.dataset.entity];
  keepOpen(note, start, end);
  go({ note: note.key, entity }, { isSmallStep: true });
  scrollToTop(byId(tag.id), top);
  reveal(document.querySelector(".details") ?? byId(tag.id));
  focusInPlace(byId(tag.id));
}

function openFold(fold) {
  const [note, article] = [noteAround(fold), fold.closest("article")];
  const [start, end] = [Number(fold.dataset.start), Number(fold.dataset.end)];
  const top = topOf(article);
  keepOpen(note, start, Math.min(end, breakNear(note.text, start + LONGEST_UNFOLDING, 1)));
  const redrawn = drawNote(note, view, searchNotes(view.search).pattern);
  article.replaceWith(redrawn);
  scrollToTop(redrawn, top);
  focusInPlace(byId(`piece-${note.index}-${start}`));
}

function showMoreGroups(kind) {
  const shown = groupsShown.get(kind);
  groupsShown.set(kind, 4 * shown);
  draw();
  byId(`groups-${kind}`).querySelectorAll(".group")[shown].focus();
}

function focusSearch() {
  focusInPlace(byId("search"));
  byId("search").select();
  if (topOf(byId("filters")) !== 0) scrollToTop(byId("filters"), 0);
}

// To what last had the focus if that is still in view, and otherwise to the text that is.
function leaveFilters() {
  const last = lastFocusInNotes && byId(lastFocusInNotes);
  const { id } = currentPlace();
  // A bar that does not stick has drawn the window away from the note.
  if (last && !barHeight()) reveal(last);
  if (last && topOf(last) >= 0 && topOf(last) < innerHeight) focusInPlace(last);
  else if (id) focusInPlace(byId(id));
  else showFirstNote();
}

function debounced(action) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, PAUSE);
  };
}

const savePlaceSoon = debounced(savePlace);

byId("find").onclick = focusSearch;
byId("search").oninput = debounced(applySearch);
byId("filters").onsubmit = (event) => {
  event.preventDefault();
  applySearch();
  showFirstNote();
};
byId("filters").onchange = ({ target: { name, value } }) => {
  // A chosen group has its own label and kind, which the controls must not contradict.
  if (name !== "search") changeFilters({ [name]: value, error: "", search: byId("search").value });
};
byId("clear").onclick = () => {
  changeFilters(NO_FILTERS);
  // The button is now disabled, and would drop the focus.
  focusInPlace(byId("show"));
};
byId("widen").onclick = () => {
  go({ ...FIRST_VIEW, search: view.search, show: "all" });
  showFirstNote();
};
byId("previous").onclick = () => turnPage(-1);
byId("next").onclick = () => turnPage(1);

byId("groups").onclick = ({ target }) => {
  const { kind, error } = target.closest("button")?.dataset ?? {};
  if (kind) showMoreGroups(kind);
  if (error) {
    go({ ...NO_POSITION, error });
    showFirstNote(".tag.matching");
  }
};

byId("notes").onclick = (event) => {
  const control = event.target.closest(".tag, .fold, a");
  if (control?.matches(".tag")) chooseEntity(control);
  else if (control?.matches(".fold")) openFold(control);
  else if (control && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    go({ ...NO_POSITION, note: noteAround(control).key });
    showNote(byId(control.id));
  }
};

byId("notes").addEventListener("focusin", ({ target }) => (lastFocusInNotes = target.id));

// A browser does not know that the bar hides what Shift+Tab reaches.
document.onkeyup = ({ key, target }) => {
  if (key === "Tab" && target.closest("#commonest, #browser")) reveal(target);
};

document.onkeydown = (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (key === "/" && target !== byId("search")) focusSearch();
  else if (key === "Escape" && target.closest("#filters")) leaveFilters();
  else if (step && target.matches("#notes .tag")) {
    const tags = [...target.closest("article").querySelectorAll(".tag")];
    const neighbour = tags[tags.indexOf(target) + step] ?? target;
    focusInPlace(neighbour);
    reveal(neighbour);
  } else return;
  event.preventDefault();
};

history.scrollRestoration = "manual";
addEventListener("popstate", followAddress);
addEventListener("scroll", savePlaceSoon);
addEventListener("beforeunload", savePlace);
startChart();
followAddress();
