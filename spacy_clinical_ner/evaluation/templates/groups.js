// The commonest errors: a card for each kind, and a button for each group of like errors.

const GROUPS_AT_FIRST = 5;
const groupsShown = new Map(Object.keys(data.errors).map((kind) => [kind, GROUPS_AT_FIRST]));

function rankedGroups(candidates, label) {
  const tallies = new Map();
  for (const outcome of candidates.flatMap((note) => note.outcomes)) {
    for (const { group, confidence } of hasLabel(outcome, label) ? outcome.errors : []) {
      if (!tallies.has(group)) tallies.set(group, { group, count: 0, confidence });
      const tally = tallies.get(group);
      tally.count++;
      tally.confidence = Math.max(tally.confidence, confidence);
    }
  }
  return [...tallies.values()].sort((a, b) => b.count - a.count || b.confidence - a.confidence);
}

function drawGroupCards(candidates, view) {
  const ranked = rankedGroups(candidates, view.label);
  return Object.entries(data.errors).map(([kind, name]) => {
    const tallies = ranked.filter(({ group }) => group.kind === kind);
    const total = tallies.reduce((sum, { count }) => sum + count, 0);
    const heading = element("h3", {}, name, span("badge", formatted(total)));
    const card = element("div", { id: `groups-${kind}`, className: "card" }, heading);
    const shown = groupsShown.get(kind);
    for (const tally of tallies.slice(0, shown)) card.append(drawGroup(tally, view));
    if (tallies.length > shown) {
      const label = `${formatted(tallies.length - shown)} more`;
      card.append(withData(element("button", { className: "more" }, label), { kind }));
    }
    return card;
  });
}

function drawGroup({ group, count }, view) {
  const lines = ["gold", "model"].flatMap((side, index) => {
    if (!group.sides[index]) return [];
    const [subject, said] = group.sides[index];
    return span("", subject, " ", span(`tag ${side}`, SIDE_NAMES[side] + said));
  });
  const button = element(
    "button",
    { id: `group-${group.index}`, className: "group" },
    element("span", { className: "quotes", lang: data.lang }, ...lines),
    span("muted", `×${formatted(count)}`),
  );
  button.setAttribute("aria-current", group === groups[view.error]);
  return withData(button, { error: group.index });
}
