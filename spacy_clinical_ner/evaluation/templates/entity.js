// What is said of an entity: the tag that follows it, and the table that its tag opens.

const LONGEST_QUOTE = 28;
const SIDE_NAMES = { correct: "", gold: "Gold: ", model: "Model: " };
// Most entities have these, so only the table shows them.
const USUAL_ATTRIBUTES = ["assertion: present", "experiencer: patient"];

const decimals = (score) => score?.toFixed(2);
const joined = (parts, separator) => parts.filter(Boolean).join(separator);

function shortened(quote) {
  const characters = Array.from(quote);
  if (characters.length <= LONGEST_QUOTE) return quote;
  const half = LONGEST_QUOTE / 2;
  return [...characters.slice(0, half), "…", ...characters.slice(-half)].join("");
}

// `isPartial` says that the entity is only part of the underlined stretch, so the tag quotes it.
function drawTag({ entity, side, outcome }, isPartial) {
  const wrong = side === "correct" ? outcome.errors : [];
  const attributes = entity.attributes
    .filter(
      ([name]) => !wrong.some((error) => error.attribute?.toLowerCase() === name.toLowerCase()),
    )
    .map(([name, value]) => `${name}: ${value}`)
    .filter((attribute) => !USUAL_ATTRIBUTES.includes(attribute));
  const code = !wrong.some(({ kind }) => kind === "code") && entity.code;
  const name = joined(
    [isPartial && `“${shortened(entity.quote)}”`, entity.label, decimals(entity.score)],
    " ",
  );
  return element(
    "button",
    { className: `tag ${side}` },
    SIDE_NAMES[side] + joined([name, ...attributes, code], " · "),
    ...wrong.flatMap(({ attribute, group: { sides } }) => [
      " ",
      span("wrong", `✕ ${attribute ?? "code"}: ${sides[1][1]}, gold ${sides[0][1]}`),
    ]),
  );
}

function drawDetails({ gold, model, errors }) {
  const entities = [gold, model].filter(Boolean);
  const isWrong = (name) => errors.some(({ attribute }) => attribute?.toLowerCase() === name);
  const names = entities.flatMap(({ attributes }) =>
    attributes.map(([name]) => name.toLowerCase()),
  );
  const isPair = gold && model;
  // Each row has a name, a way to read its value, and whether the model has it wrong.
  const rows = [
    ["Text", (entity) => entity.quote, isPair && gold.quote !== model.quote],
    ["Offsets", (entity) => `${entity.first}–${entity.last}`],
    ["Label", (entity) => entity.label, isPair && gold.label !== model.label],
    ["Confidence", (entity) => decimals(entity.score)],
    ...[...new Set(names)].map((name) => [name, (one) => attributeOf(one, name), isWrong(name)]),
    ["Code", (entity) => entity.code, errors.some(({ kind }) => kind === "code")],
    ["Term", (entity) => entity.term],
    ["Code score", (entity) => decimals(entity.codeScore)],
  ];
  const verdict = [...new Set(errors.map(({ kind }) => data.errors[kind]))].join(", ") || "Correct";
  const headings = [verdict, gold && "Gold", model && "Model"].filter(Boolean);
  return element(
    "table",
    { className: "details" },
    element("tr", {}, ...headings.map((heading) => element("th", { scope: "col" }, heading))),
    ...rows
      .filter(([, read]) => entities.some(read))
      .map(([name, read, differs]) =>
        element(
          "tr",
          { className: differs ? "differs" : "" },
          element("th", { scope: "row" }, differs ? `✕ ${name}` : name),
          ...entities.map((entity) => element("td", {}, read(entity) ?? "–")),
        ),
      ),
  );
}
