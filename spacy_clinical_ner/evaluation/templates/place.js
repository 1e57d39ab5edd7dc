// Keeping the reader's place, on the screen and for the keyboard, while the notes are redrawn.

const MARGIN = 12; // Pixels between the filter bar and what is scrolled to.

const topOf = (node) => node.getBoundingClientRect().top;
const noteAround = (node) => notes[node?.closest("article")?.dataset.note];

// How much of the window the filter bar covers once it sticks to the top.
function barHeight() {
  const bar = byId("filters");
  return getComputedStyle(bar).position === "sticky" ? bar.offsetHeight : 0;
}

function scrollToTop(node, top = barHeight() + MARGIN) {
  scrollBy(0, topOf(node) - top);
}

// Scrolls no further than it takes to show all of the node, clear of the bar.
function reveal(node) {
  const below = node.getBoundingClientRect().bottom + MARGIN - innerHeight;
  if (below > 0) scrollBy(0, below);
  if (topOf(node) < barHeight()) scrollToTop(node);
}

function focusInPlace(node) {
  if (!node) return;
  if (node.matches(".piece")) node.tabIndex = -1;
  node.focus({ preventScroll: true });
}

// The first text in view, if the reader has scrolled into the list. It is plain data, so the
// browser's history can hold it.
function currentPlace() {
  const place = { scrollY, focus: document.activeElement.id };
  const edge = barHeight();
  if (topOf(byId("notes")) > edge + 2 * MARGIN) return place;
  const landmarks = [...byId("notes").querySelectorAll("h3 a, .piece")];
  const first = landmarks.find((node) => node.getBoundingClientRect().bottom > edge);
  if (!first) return place;
  const { start, end } = first.dataset;
  const stretch = start && [Number(start), Number(end)];
  return { ...place, note: noteAround(first).key, id: first.id, top: topOf(first), stretch };
}

// Before a redraw: other filters might fold away the text that is being read.
function holdPlace({ note, stretch }) {
  if (stretch && notesByKey.has(note)) keepOpen(notesByKey.get(note), ...stretch);
}

// After a redraw. False if the place's note is no longer listed.
function returnToPlace(place) {
  const landmark = place.id && byId(place.id);
  if (landmark) scrollToTop(landmark, place.top);
  else if (!place.id) scrollTo(0, place.scrollY);
  return Boolean(landmark) || !place.id;
}
