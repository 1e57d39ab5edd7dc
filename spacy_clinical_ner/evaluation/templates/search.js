// Finding words in notes, whatever their letter case, accents and line breaks.

const MOST_HITS = 200;

const withoutAccents = (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "");

// For each plain letter, itself and its accented forms in the Latin blocks of Unicode.
const letterForms = new Map();
for (let point = 0xc0; point < 0x250; point++) {
  const form = String.fromCodePoint(point);
  const letter = withoutAccents(form).toLowerCase();
  letterForms.set(letter, (letterForms.get(letter) ?? letter) + form);
}

// A pattern runs on the notes as they are, so no folded copy of them is made or mapped back.
function searchPattern(query) {
  const plain = withoutAccents(query).normalize().trim().replace(/\s+/g, " ");
  const parts = Array.from(plain, (character) => {
    if (character === " ") return "\\s+";
    const forms = letterForms.get(character.toLowerCase());
    const literal = `\\u{${character.codePointAt(0).toString(16)}}`;
    return `[${literal}${forms ?? ""}][\\u0300-\\u036f]*`;
  });
  return plain ? new RegExp(parts.join(""), "giu") : null;
}

function hitsIn(text, pattern) {
  const hits = [];
  for (const hit of pattern ? text.matchAll(pattern) : []) {
    if (hits.push({ start: hit.index, end: hit.index + hit[0].length }) === MOST_HITS) break;
  }
  return hits;
}

// The last answer is kept, since most changes of view leave the search as it is.
let lastSearch = { query: "", pattern: null, found: notes };

function searchNotes(query) {
  if (query !== lastSearch.query) {
    const pattern = searchPattern(query);
    const holdsIt = ({ id, text }) => id.search(pattern) >= 0 || text.search(pattern) >= 0;
    lastSearch = { query, pattern, found: pattern ? notes.filter(holdsIt) : notes };
  }
  return lastSearch;
}
