// Drawing one note. Its text stays one run of inline pieces, so it reads in order at any width.
// Entities are underlines, one below another where they overlap, and their tags follow them.

// For each note, the stretches that the reader has unfolded or was reading.
const openedStretches = new Map();

function keepOpen(note, start, end) {
  const opened = openedStretches.get(note) ?? [];
  if (opened.some((stretch) => stretch.start === start && stretch.end >= end)) return;
  openedStretches.set(note, [...opened, { start, end }]);
}

// A mark is an entity as it is drawn: one for a correct pair, and otherwise one for each side.
function marksOf(note, view) {
  const marks = note.outcomes.flatMap((outcome) => {
    const { kind, gold, model, unusable } = outcome;
    const sides = kind === "correct" ? { correct: model } : { gold, model };
    const isMatch = matchingErrors(outcome, view).length > 0;
    return Object.entries(unusable ? {} : sides)
      .filter(([, entity]) => entity)
      .map(([side, entity]) => ({ entity, side, outcome, isMatch }));
  });
  marks.sort((a, b) => a.entity.start - b.entity.start || b.entity.end - a.entity.end);
  return marks.map((mark, index) => ({
    ...mark,
    index,
    start: mark.entity.start,
    // A tag waits for the end of the word, even if its entity stops short of it.
    end: endOfWord(note.text, mark.entity.end),
    isChosen: view.note === note.key && view.entity === String(index),
  }));
}

// A cluster is marks that overlap. Each takes the first lane below the text that is free.
function clustersOf(marks) {
  const clusters = merged(marks);
  for (const { parts } of clusters) {
    const laneEnds = [];
    for (const mark of parts) {
      const free = laneEnds.findIndex((end) => end <= mark.start);
      mark.lane = free < 0 ? laneEnds.length : free;
      laneEnds[mark.lane] = mark.entity.end;
    }
  }
  return clusters;
}

function drawNote(note, view, pattern) {
  const { text } = note;
  const marks = marksOf(note, view);
  const clusters = clustersOf(marks);
  const hits = hitsIn(text, pattern);
  const opened = openedStretches.get(note) ?? [];
  const wanted = [
    ...marks.filter(({ isChosen }) => isChosen),
    ...hits.slice(0, MOST_EXCERPTS),
    ...marks.filter(({ isMatch }) => isMatch).slice(0, MOST_EXCERPTS),
  ];
  const body = element("div", { className: "text", lang: data.lang });
  let position = 0;
  for (const excerpt of excerptsOf(text, clusters, wanted, opened)) {
    if (position < excerpt.start) body.append(drawFold(position, excerpt.start, marks));
    body.append(drawExcerpt(note, excerpt, clusters, hits, opened));
    position = excerpt.end;
  }
  if (position < text.length) body.append(drawFold(position, text.length, marks));
  // Tab stops at matching errors. In a note without any, one tag still lets the arrow keys in.
  if (!body.querySelector(".tag[tabindex='0']")) {
    body.querySelector(".tag")?.setAttribute("tabindex", 0);
  }
  const article = element("article", { className: "card" }, drawHeading(note, view), body);
  article.classList.toggle("current", view.note === note.key);
  return withData(article, { note: note.index });
}

function drawExcerpt(note, { start, end }, clusters, hits, opened) {
  const inside = clusters.filter((cluster) => start <= cluster.start && cluster.end <= end);
  const entities = inside.flatMap(({ parts }) => parts.map(({ entity }) => entity));
  const edges = [...inside, ...entities, ...hits, ...opened].flatMap((one) => [one.start, one.end]);
  const cuts = [...new Set([...edges.filter((edge) => start < edge && edge < end), end])];
  const excerpt = element("div", {});
  let [position, nextCluster] = [start, 0];
  for (const cut of cuts.sort((a, b) => a - b)) {
    const cluster = inside[nextCluster];
    excerpt.append(drawPiece(note, { start: position, end: cut }, cluster?.parts ?? [], hits));
    if (cut === cluster?.end) {
      excerpt.append(...drawTags(note, cluster));
      nextCluster++;
    }
    position = cut;
  }
  return excerpt;
}

// A piece is text that no entity and no search hit starts or ends in.
function drawPiece(note, { start, end }, marks, hits) {
  const covers = (stretch) => stretch.start <= start && end <= stretch.end;
  const covering = marks.filter(({ entity }) => covers(entity));
  const piece = withData(span("piece", note.text.slice(start, end)), { start, end });
  piece.id = `piece-${note.index}-${start}`;
  piece.classList.toggle("hit", hits.some(covers));
  // A chosen entity stands out alone among those that overlap it.
  if (marks.some(({ isChosen }) => isChosen)) {
    piece.classList.toggle(
      "chosen",
      covering.some(({ isChosen }) => isChosen),
    );
  } else {
    piece.classList.toggle(
      "match",
      covering.some(({ isMatch }) => isMatch),
    );
  }
  return covering.reduce((inner, { side, lane }) => {
    const underline = span(`underline ${side}`, inner);
    underline.style.setProperty("--lane", lane);
    return underline;
  }, piece);
}

function drawTags(note, { start, parts }) {
  const end = Math.max(...parts.map(({ entity }) => entity.end));
  const tags = parts.map((mark) => {
    const tag = drawTag(mark, mark.start > start || mark.entity.end < end);
    tag.id = `tag-${note.index}-${mark.index}`;
    tag.tabIndex = mark.isMatch || mark.isChosen ? 0 : -1;
    tag.setAttribute("aria-expanded", mark.isChosen);
    tag.classList.toggle("matching", mark.isMatch);
    return withData(tag, { entity: mark.index });
  });
  const chosen = parts.find(({ isChosen }) => isChosen);
  return chosen ? [...tags, drawDetails(chosen.outcome)] : tags;
}

function drawFold(start, end, marks) {
  const inside = marks.filter((mark) => start <= mark.start && mark.start < end);
  const errors = new Set(inside.flatMap(({ outcome }) => outcome.errors)).size;
  const size = counted(end - start, "more character");
  const label = errors ? `${size}, with ${counted(errors, "error")}` : size;
  return withData(element("button", { className: "fold", lang: "en" }, label), { start, end });
}

function drawHeading(note, view) {
  const { id, key, index, exposure, outcomes } = note;
  const href = addressOf({ ...view, ...NO_POSITION, note: key });
  const heading = element("h3", {}, element("a", { id: `note-${index}`, href }, id || key));
  if (exposure !== "unseen") heading.append(span("badge seen", data.exposures[exposure]));
  const errors = outcomes.flatMap((outcome) => (outcome.unusable ? [] : outcome.errors));
  const counts = Object.entries(data.errors).map(([kind, name]) => [
    name,
    errors.filter((error) => error.kind === kind).length,
  ]);
  counts.push(["Unusable gold", outcomes.filter(({ unusable }) => unusable).length]);
  for (const [name, count] of counts) {
    if (count) heading.append(span("badge", `${name}: ${formatted(count)}`));
  }
  return heading;
}
