// Reading what report.py packed: notes, their outcomes, and the errors of each outcome.

// Errors rank by the model's confidence. Those without one follow, and then all else.
const NO_CONFIDENCE = -1;
const NO_ERROR = -2;

const data = JSON.parse(byId("data").textContent);
const notesByKey = new Map();
// Errors that read the same form a group. An address names it by its index, and so quotes no note.
const groups = [];
const groupsByWording = new Map();
const notes = data.notes.map(readNote);

function readNote({ id, text, exposure, outcomes }, index) {
  // Ids may repeat, but an address must lead to one note.
  const key = id && !notesByKey.has(id) ? id : `${id}~${index + 1}`;
  const toUnits = unitConverter(text);
  const note = { id, key, index, text, exposure };
  note.outcomes = outcomes.map((outcome) => readOutcome(outcome, text, toUnits));
  notesByKey.set(key, note);
  return note;
}

// Offsets count code points, and JavaScript's strings count UTF-16 units.
function unitConverter(text) {
  if (!/[\ud800-\udbff]/.test(text)) return (offset) => offset;
  const units = [0];
  for (const character of text) units.push(units.at(-1) + character.length);
  return (offset) => units[offset];
}

function readOutcome([kind, gold, predicted, unusable, differences], text, toUnits) {
  const readEntity = ([first, last, label, score, attributes = [], code, term, codeScore]) => {
    const [start, end] = [toUnits(first), toUnits(last)];
    const quote = unusable ? "(unusable gold)" : text.slice(start, end);
    return { first, last, start, end, quote, label, score, attributes, code, term, codeScore };
  };
  const outcome = {
    kind,
    unusable,
    gold: gold && readEntity(gold),
    model: predicted && readEntity(predicted),
  };
  outcome.errors =
    kind === "correct"
      ? differences.map(([attribute]) => detailError(outcome, attribute))
      : [entityError(outcome)];
  return outcome;
}

function entityError({ kind, gold, model }) {
  const sides = [gold, model].map((entity) => entity && [entity.quote, entity.label]);
  return { kind, group: groupOf(kind, sides), confidence: model?.score ?? NO_CONFIDENCE };
}

// An entity that was found, with a wrong attribute or, where `attribute` is null, a wrong code.
function detailError({ gold, model }, attribute) {
  const isCode = attribute === null;
  const kind = isCode ? "code" : "attribute";
  const sides = [gold, model].map((entity) =>
    isCode
      ? [entity.quote, entity.code ?? "no code"]
      : [attribute, attributeOf(entity, attribute) ?? "none"],
  );
  const confidence = (isCode ? model.codeScore : null) ?? NO_CONFIDENCE;
  return { kind, attribute, group: groupOf(kind, sides), confidence };
}

// `sides` are the gold's and the model's: each a subject, and what is said of it.
function groupOf(kind, sides) {
  const wording = kind + JSON.stringify(sides);
  if (!groupsByWording.has(wording)) {
    groups.push({ index: groups.length, kind, sides });
    groupsByWording.set(wording, groups.at(-1));
  }
  return groupsByWording.get(wording);
}

function attributeOf(entity, name) {
  return entity.attributes.find(([own]) => own.toLowerCase() === name.toLowerCase())?.[1];
}
