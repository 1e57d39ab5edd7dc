// Which stretches of a note are shown, and which are folded away.

const CONTEXT = 150; // Characters on each side of an error.
const SHORTEST_FOLD = 150;
const MOST_EXCERPTS = 40;
const LONGEST_WORD = 60;

// The best places to cut after, then the second best: Chinese may run on without either.
const BREAKS = [/[\s，。；、！？]/, /\p{Script=Han}/u];
const WORD_CHARACTER = /[\p{Lu}\p{Ll}\p{M}\p{N}]/u;

// The nearest place in that direction (1 or -1) where a fold cuts no word and no number.
function breakNear(text, position, direction) {
  for (const pattern of BREAKS) {
    for (let step = 0; step < LONGEST_WORD; step++) {
      const cut = position + direction * step;
      if (cut <= 0) return 0;
      if (cut >= text.length) return text.length;
      if (pattern.test(text[cut - 1])) return cut;
    }
  }
  const splitsPair = text.codePointAt(position - 1) > 0xffff;
  return splitsPair ? position + direction : position;
}

function endOfWord(text, position) {
  const isInWord = (index) => WORD_CHARACTER.test(text[index] ?? "");
  let end = position;
  while (end < position + LONGEST_WORD && isInWord(end - 1) && isInWord(end)) end++;
  return end;
}

// Stretches in order. Each has the `parts` that overlap, or that lie less than `gap` apart.
function merged(parts, gap = 0) {
  const stretches = [];
  for (const part of parts.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    if (!stretches.length || part.start >= stretches.at(-1).end + gap) {
      stretches.push({ start: part.start, end: part.end, parts: [] });
    }
    const stretch = stretches.at(-1);
    stretch.end = Math.max(stretch.end, part.end);
    stretch.parts.push(part);
  }
  return stretches;
}

// As `breakNear`, but never inside a cluster: its error would be neither shown nor counted.
function edgeNear(text, clusters, position, direction) {
  const around = (cut) => clusters.find(({ start, end }) => start < cut && cut < end);
  let cut = breakNear(text, position, direction);
  for (let cluster = around(cut); cluster; cluster = around(cut)) {
    cut = breakNear(text, direction > 0 ? cluster.end : cluster.start, direction);
  }
  return cut;
}

// `wanted` stretches get context around them, and `opened` ones do not.
function excerptsOf(text, clusters, wanted, opened) {
  const widened = ({ start, end }, margin) => ({
    start: edgeNear(text, clusters, start - margin, -1),
    end: edgeNear(text, clusters, end + margin, 1),
  });
  const centres = wanted.length ? wanted : [{ start: 0, end: CONTEXT }];
  const shown = [
    ...centres.map((stretch) => widened(stretch, CONTEXT)),
    ...opened.map((stretch) => widened(stretch, 0)),
  ];
  const excerpts = merged(shown, SHORTEST_FOLD);
  if (excerpts[0].start < SHORTEST_FOLD) excerpts[0].start = 0;
  if (excerpts.at(-1).end > text.length - SHORTEST_FOLD) excerpts.at(-1).end = text.length;
  return excerpts;
}
