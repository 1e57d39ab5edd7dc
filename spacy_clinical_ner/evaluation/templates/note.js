// Drawing one note. Notes and labels only ever become text nodes, never markup.

const CONTEXT = 150; // Characters on each side of an error in a long note.
const MOST_EXCERPTS = 40;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function button(className, onclick, ...children) {
  return Object.assign(element("button", className, ...children), { onclick });
}

// Offsets count code points, and JavaScript's strings count UTF-16 units.
function codePoints(text) {
  const points = /[\ud800-\udbff]/.test(text) ? Array.from(text) : null;
  return points
    ? { length: points.length, slice: (start, end) => points.slice(start, end).join("") }
    : text;
}

function barsOf(outcome) {
  const { kind, gold, predicted, unusable } = outcome;
  if (unusable) return [];
  const sides = kind === "correct" ? { correct: predicted } : { gold, model: predicted };
  return Object.entries(sides)
    .filter(([, entity]) => entity)
    .map(([side, entity]) => ({ ...entity, side, outcome }));
}

// Bars that overlap are drawn together, under one stretch of text.
function clustersOf(outcomes) {
  const clusters = [];
  for (const bar of outcomes.flatMap(barsOf).sort((a, b) => a.start - b.start || b.end - a.end)) {
    if (!(bar.start < clusters.at(-1)?.end)) clusters.push({ start: bar.start, end: 0, bars: [] });
    const cluster = clusters.at(-1);
    cluster.end = Math.max(cluster.end, bar.end);
    cluster.bars.push(bar);
  }
  return clusters;
}

// A grid with a column between each two boundaries, so that every bar lies under its own text.
function drawCluster({ bars }, text, matches) {
  const cuts = [...new Set(bars.flatMap((bar) => [bar.start, bar.end]))].sort((a, b) => a - b);
  const grid = element("span", bars.some((bar) => matches(bar.outcome)) ? "cluster match" : "cluster");
  cuts.slice(1).forEach((end, column) => {
    const piece = element("span", "piece", text.slice(cuts[column], end));
    piece.style.gridArea = `1 / ${column + 1}`;
    grid.append(piece);
  });
  const order = ["correct", "gold", "model"];
  for (const bar of bars.toSorted((a, b) => order.indexOf(a.side) - order.indexOf(b.side))) {
    const score = bar.side === "model" && bar.score !== null ? ` ${bar.score.toFixed(2)}` : "";
    const node = element("span", `bar ${bar.side}`, bar.label + score);
    node.title = `${data.errors[bar.outcome.kind] ?? "Correct"}: ${bar.start}–${bar.end}`;
    node.style.gridColumn = `${cuts.indexOf(bar.start) + 1} / ${cuts.indexOf(bar.end) + 1}`;
    grid.append(node);
  }
  return grid;
}

function excerptsOf(clusters, length, matches) {
  const wanted = clusters.filter(({ bars }) => bars.some((bar) => matches(bar.outcome)));
  const excerpts = [{ start: 0, end: wanted.length ? 0 : Math.min(length, 2 * CONTEXT) }];
  for (const cluster of wanted.slice(0, MOST_EXCERPTS)) {
    const start = cluster.start - CONTEXT;
    if (start > excerpts.at(-1).end + CONTEXT) excerpts.push({ start });
    excerpts.at(-1).end = Math.min(length, cluster.end + CONTEXT);
  }
  if (excerpts.at(-1).end + CONTEXT > length) excerpts.at(-1).end = length;
  return excerpts;
}

function drawNote(note, matches, whole = false) {
  const { text } = note;
  const clusters = clustersOf(note.outcomes);
  const body = Object.assign(element("p", "text"), { lang: data.lang });
  let position = 0;
  const foldUpTo = (end) => {
    if (end <= position) return;
    const unfold = () => article.replaceWith(drawNote(note, matches, true));
    body.append(button("fold", unfold, `${(end - position).toLocaleString("en")} more characters`));
    position = end;
  };
  const excerpts = whole ? [{ start: 0, end: text.length }] : excerptsOf(clusters, text.length, matches);
  for (const { start, end } of excerpts) {
    const inside = clusters.filter((cluster) => cluster.end > Math.max(start, position) && cluster.start < end);
    foldUpTo(Math.min(start, inside[0]?.start ?? start));
    for (const cluster of inside) {
      body.append(text.slice(position, cluster.start), drawCluster(cluster, text, matches));
      position = cluster.end;
    }
    body.append(text.slice(position, end));
    position = Math.max(position, end);
  }
  foldUpTo(text.length);
  const article = element("article", "card", drawHeading(note), body);
  return article;
}

function drawHeading({ id, exposure, outcomes }) {
  const heading = element("h3", "", id);
  if (exposure !== "unseen") heading.append(element("span", "tag seen", data.exposures[exposure]));
  const counts = Object.entries(data.errors).map(([kind, name]) => [
    name,
    outcomes.filter((outcome) => outcome.kind === kind && !outcome.unusable).length,
  ]);
  counts.push(["Unusable gold", outcomes.filter((outcome) => outcome.unusable).length]);
  for (const [name, count] of counts) {
    if (count) heading.append(element("span", "tag", `${name}: ${count}`));
  }
  return heading;
}
