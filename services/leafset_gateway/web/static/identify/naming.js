// "Name it yourself": any name is kept as typed, and those of the client's taxonomy and of the model
// are suggested on the way.

import { get } from "../shared/api.js";
import { button, el, redraw } from "../shared/dom.js";
import { findSpecies } from "../shared/models.js";
import { attempt } from "../shared/notices.js";
import { asOneTypes } from "../shared/search.js";
import { taxon } from "../shared/wording.js";

const SUGGESTED = 6;
const LABEL = "Scientific name of a species, genus or family";
let formsMade = 0;

/**
 * `record(name, confirmed)`. With `confirmNew`, every new name is asked about, like a slip.
 * `value` is filled in, and is not asked about. `label` and `verb` word the field and the button.
 */
export function namingForm(model, record, signal, options = {}) {
  const { confirmNew = false, value, label = LABEL, verb = "Record" } = options;
  const findingId = `name-finding-${(formsMade += 1)}`;
  const input = el("input", {
    value,
    required: true,
    maxlength: 255,
    autocomplete: "off",
    autocorrect: "off",
    spellcheck: "false",
    "aria-describedby": findingId,
  });
  const submit = el("button", verb);
  const finding = el("p.quiet.slot", { id: findingId, role: "status" });
  const suggestions = el("ul.row.suggestions.slot", { "aria-label": "Known names" });
  const trouble = el("div.slot");
  // A name that may be a slip of the finger is recorded only at the second asking.
  let queried = value;

  async function lookUp(text, stop) {
    const found = await findName(model, text, stop);
    redraw(finding, text && findingWords(found));
    redraw(suggestions, !found.accepted && !found.match && found.items.map(suggestion));
    return found;
  }

  function suggestion({ name, common_name }) {
    const take = () => {
      input.value = name;
      input.dispatchEvent(new Event("input"));
      submit.focus();
    };
    const names = [taxon(name), common_name && el("small.quiet", common_name)];
    return el("li", button(names, take));
  }

  function onsubmit(event) {
    event.preventDefault();
    const text = input.value.trim();
    if (text === queried) return record(text, true);
    attempt(trouble, "The name could not be checked", async () => {
      const found = await lookUp(text, signal);
      if (found.accepted?.taxon_id === text) return record(found.accepted.name);
      const isNew = !found.accepted && !found.match && found.rank !== null && !found.higher_taxon;
      if (!isNew || !(confirmNew || mayBeMeant(found))) return record(text);
      if (input.value.trim() !== text) return;
      queried = text;
      submit.textContent = "Record it as typed";
    });
  }

  input.addEventListener("input", () => {
    queried = null;
    submit.textContent = verb;
  });
  const suggest = (text, stop) => attempt(trouble, "No suggestions", () => lookUp(text, stop));
  asOneTypes(input, suggest, signal);
  const field = el("label.field", label, input);
  return el(
    "form.stack.close",
    { onsubmit },
    el("div.row.other-name", field, submit),
    finding,
    suggestions,
    trouble,
  );
}

/** `accepted` is the taxonomy's match, and `match` the model's. The taxonomy's items lead. */
async function findName(model, text, signal) {
  if (!text) return { items: [] };
  const [own, known] = await Promise.all([
    get("/v1/taxonomy/names", { q: text, limit: SUGGESTED }, signal),
    findSpecies(model, text, SUGGESTED, signal),
  ]);
  const others = known.items.filter(({ name }) => !own.items.some((each) => each.name === name));
  const items = [...own.items, ...others].slice(0, SUGGESTED);
  return { ...known, accepted: own.match, items, fromTaxonomy: own.items.length > 0 };
}

function mayBeMeant({ items }) {
  return items.some(({ kind }) => kind !== "relative");
}

function findingWords(found) {
  if (found.accepted) {
    const { name, taxon_id } = found.accepted;
    return ["Your taxonomy has this as ", taxon(name), taxon_id && ` (${taxon_id})`, "."];
  }
  if (found.match) return ["The model knows this as ", taxon(found.match), "."];
  if (found.higher_taxon) return `This will be recorded as a ${found.rank}, with no species.`;
  if (found.rank === null) return "That is no name, so it only skips this plant.";
  if (found.fromTaxonomy) return "Do you mean one of these?";
  if (mayBeMeant(found)) return "Do you mean one of these, which the model knows?";
  const relatives = found.items.length ? " It knows these relatives:" : "";
  return `The model does not know this name, so it will be recorded as typed.${relatives}`;
}
