// The view is the page's one state. It lives in the address, and decides which notes are listed.

const NOTES_PER_PAGE = 20;
// Every value is a string, and empty by default.
const NO_FILTERS = { search: "", label: "", show: "", exposure: "", error: "" };
const NO_POSITION = { page: "", note: "", entity: "" };
const FIRST_VIEW = { ...NO_FILTERS, ...NO_POSITION };

function addressOf(view) {
  return `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`;
}

function viewOf(address) {
  const given = new URLSearchParams(address.slice(1));
  const view = Object.fromEntries(
    Object.keys(FIRST_VIEW).map((key) => [key, given.get(key) ?? ""]),
  );
  // An address may have been edited, or made for another report.
  for (const key of ["label", "show", "exposure"]) {
    if (![...byId(key).options].some(({ value }) => value === view[key])) view[key] = "";
  }
  const group = /^\d+$/.test(view.error) && groups[view.error];
  return group ? { ...view, show: group.kind } : { ...view, error: "" };
}

function hasLabel({ gold, model }, label) {
  return !label || gold?.label === label || model?.label === label;
}

function matchingErrors(outcome, { label, show, error }) {
  if (!hasLabel(outcome, label)) return [];
  if (error) return outcome.errors.filter(({ group }) => group === groups[error]);
  return outcome.errors.filter(({ kind }) => !show || show === "all" || kind === show);
}

// What a view lists: `candidates` pass the search and the exposure, and `listed` every filter.
function select(view) {
  const { pattern, found } = searchNotes(view.search);
  const candidates = found.filter(({ exposure }) => !view.exposure || exposure === view.exposure);
  const ranks = new Map();
  let errorCount = 0;
  for (const note of candidates) {
    const errors = note.outcomes.flatMap((outcome) => matchingErrors(outcome, view));
    const needsNoError =
      view.show === "all" &&
      (!view.label || note.outcomes.some((outcome) => hasLabel(outcome, view.label)));
    if (!errors.length && !needsNoError) continue;
    errorCount += errors.length;
    const confidence = errors.reduce((top, error) => Math.max(top, error.confidence), NO_ERROR);
    // Whoever types a whole id wants that note first.
    ranks.set(note, note.id === view.search.trim() ? Number.MAX_VALUE : confidence);
  }
  const listed = [...ranks.keys()].sort((a, b) => ranks.get(b) - ranks.get(a));
  return { pattern, candidates, listed, errorCount, leftOut: found.length - listed.length };
}

// The page, counted from 1, that holds the note. Failing that, the nearest to the view's own.
function pageOf(view, listed, note) {
  const position = listed.indexOf(note);
  if (position >= 0) return Math.floor(position / NOTES_PER_PAGE) + 1;
  const last = Math.ceil(listed.length / NOTES_PER_PAGE);
  return Math.max(1, Math.min(last, Number.parseInt(view.page) || 1));
}
