// Filtering, grouping and paging. Only one page of notes is ever in the document.

const NOTES_PER_PAGE = 20;
const GROUPS_AT_FIRST = 5;

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const notes = data.notes.map(readNote);
let chosenGroup = null;

function readNote(note) {
  const text = codePoints(note.text);
  const outcomes = note.outcomes.map(([kind, gold, predicted, unusable]) => {
    const read = ([start, end, label, score]) => {
      const quote = unusable ? "(unusable gold)" : text.slice(start, end);
      return { start, end, label, score, quote };
    };
    const sides = [gold && read(gold), predicted && read(predicted)];
    const group = kind !== "correct" && JSON.stringify(sides.map((side) => [side?.quote, side?.label]));
    // Below every prediction come the missed entities, which have no confidence.
    const confidence = kind === "correct" ? -2 : (sides[1]?.score ?? -1);
    return { kind, gold: sides[0], predicted: sides[1], unusable, group, confidence };
  });
  return { ...note, text, outcomes };
}

function hasLabel({ gold, predicted }, label) {
  return !label || gold?.label === label || predicted?.label === label;
}

function exposedNotes() {
  const exposure = byId("exposure").value;
  return notes.filter((note) => !exposure || note.exposure === exposure);
}

function showGroups() {
  const label = byId("label").value;
  const groups = new Map();
  for (const outcome of exposedNotes().flatMap((note) => note.outcomes)) {
    if (!outcome.group || !hasLabel(outcome, label)) continue;
    if (!groups.has(outcome.group)) groups.set(outcome.group, { ...outcome, count: 0 });
    const group = groups.get(outcome.group);
    group.count += 1;
    group.confidence = Math.max(group.confidence, outcome.confidence);
  }
  const ranked = [...groups.values()].sort((a, b) => b.count - a.count || b.confidence - a.confidence);
  const cards = Object.entries(data.errors).map(([kind, name]) =>
    drawGroups(name, ranked.filter((group) => group.kind === kind), GROUPS_AT_FIRST),
  );
  byId("groups").replaceChildren(...cards);
}

function drawGroups(name, groups, shown) {
  const total = groups.reduce((sum, group) => sum + group.count, 0);
  const card = element("div", "card", element("h3", "", name, element("span", "tag", total.toLocaleString("en"))));
  for (const group of groups.slice(0, shown)) {
    const sides = Object.entries({ gold: group.gold, model: group.predicted })
      .filter(([, entity]) => entity)
      .map(([side, { quote, label }]) => element("span", "", quote, " ", element("span", `bar ${side}`, label)));
    const quotes = Object.assign(element("span", "quotes", ...sides), { lang: data.lang });
    card.append(button("group", () => choose(group), quotes, element("span", "muted", `×${group.count}`)));
  }
  if (groups.length > shown) {
    const showMore = () => card.replaceWith(drawGroups(name, groups, shown * 4));
    card.append(button("fold", showMore, `${(groups.length - shown).toLocaleString("en")} more`));
  }
  return card;
}

function choose(group) {
  chosenGroup = group;
  if (group) byId("chosen").textContent = `${data.errors[group.kind]}: ${(group.gold ?? group.predicted).quote} ✕`;
  byId("chosen").hidden = !group;
  showNotes(0);
  if (group) byId("browser").scrollIntoView();
}

function showNotes(first) {
  const [label, kind] = [byId("label").value, byId("kind").value];
  const matches = (outcome) => {
    if (chosenGroup) return outcome.group === chosenGroup.group;
    if (!hasLabel(outcome, label)) return false;
    if (kind === "all" && label) return true;
    return kind in data.errors ? outcome.kind === kind : outcome.kind !== "correct";
  };
  const everyNote = kind === "all" && !label && !chosenGroup;
  const found = exposedNotes()
    .map((note) => ({ note, top: note.outcomes.filter(matches).reduce((top, o) => Math.max(top, o.confidence), -3) }))
    .filter(({ top }) => everyNote || top > -3)
    .sort((a, b) => b.top - a.top);
  const page = found.slice(first, first + NOTES_PER_PAGE);
  byId("notes").replaceChildren(...page.map(({ note }) => drawNote(note, matches)));
  byId("position").textContent = found.length
    ? `${first + 1}–${first + page.length} of ${found.length.toLocaleString("en")}`
    : "No note matches.";
  for (const [id, start] of [["previous", first - NOTES_PER_PAGE], ["next", first + NOTES_PER_PAGE]]) {
    byId(id).disabled = start < 0 || start >= found.length;
    byId(id).onclick = () => {
      showNotes(start);
      byId("browser").scrollIntoView();
    };
  }
}

function applyFilters() {
  showGroups();
  choose(null);
}

byId("filters").onchange = applyFilters;
byId("chosen").onclick = () => choose(null);
applyFilters();
