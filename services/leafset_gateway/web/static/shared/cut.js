// The four options that decide where a set is cut, and whether its first species is accepted.

import { el } from "./dom.js";
import { percent } from "./wording.js";

export const LEVELS = [0.8, 0.9, 0.95, 0.99];
export const DEFAULT_CUT = {
  confidence: 0.95,
  method: "ranked",
  unknown_share: null,
  max_error: 0.05,
};

const HIGHEST_UNKNOWN_SHARE = 0.9;
const HIGHEST_ERROR = 0.5;
const METHODS = [
  ["ranked", "Most probable"],
  ["tree", "Look-alike group"],
];
const HINTS = {
  confidence: "How often the set should hold the right answer. Higher makes it longer.",
  method: "The shortest set, or one whole group of species whose leaves look alike.",
  unknown_share: "The plants of species that the model lacks. Leave it empty unless you know it.",
  max_error: "How often an accepted answer may be wrong. Lower leaves more to review.",
};

const BASES = {
  given: "That number was given.",
  recent_plants: "That was worked out from your recent plants, and errs on the safe side.",
  batch: "That was worked out from the whole collection’s images, and errs on the safe side.",
  too_few_plants: "With too few plants to go on, a third is the least that is assumed.",
  provisional: "That is provisional, and nothing is accepted until the collection has finished.",
};

/** The options in a result or an address. */
export function cutOf({ confidence, method, unknown_share, max_error, review_reasons }) {
  // Given back as a number, a provisional share would accept answers that were held back.
  const isProvisional = review_reasons?.some?.(({ code }) => code === "provisional");
  return { confidence, method, unknown_share: isProvisional ? null : unknown_share, max_error };
}

/** What was assumed, and why. */
export function assumption(share, basis) {
  const assumed = `${percent(share)} of plants are assumed to be species that the model lacks.`;
  return `${assumed} ${BASES[basis]}`;
}

/** The two by which a whole collection can be cut again. */
export function riskOf({ unknown_share, max_error }) {
  return { unknown_share, max_error };
}

/** Calls `onChange` with `{confidence}` or `{method}`. */
export function levelControls({ confidence, method }, onChange) {
  const levels = [...new Set([...LEVELS, confidence])].sort().map((each) => [each, percent(each)]);
  const control = (name, legend, options, chosen) => {
    const group = choices(legend, options, chosen, (value) => onChange({ [name]: value }));
    return explained(name, group, group);
  };
  return el(
    "div.cut",
    control("confidence", "Level", levels, confidence),
    control("method", "Method", METHODS, method),
  );
}

/** Calls `onChange` with `{max_error}` or `{unknown_share}`, which is null once it is emptied. */
export function riskControls(options, basis, onChange) {
  const control = (name, label, highest, value, attributes) => {
    const input = el("input", {
      type: "number",
      min: 0,
      max: 100 * highest,
      step: "any",
      value: value === null ? "" : parseFloat(percent(value)),
      ...attributes,
      onchange: () => input.reportValidity() && onChange({ [name]: fraction(input.value) }),
    });
    return explained(name, el("label.field", `${label} (%)`, input), input);
  };
  const share = basis === "given" ? options.unknown_share : null;
  return el(
    "div.cut",
    control("max_error", "Error rate", HIGHEST_ERROR, options.max_error, { required: true }),
    control("unknown_share", "Unknown share", HIGHEST_UNKNOWN_SHARE, share, { placeholder: "auto" }),
  );
}

/** Radio buttons in a row, from `[value, label]` pairs. */
export function choices(legend, options, chosen, onChange) {
  const radios = options.map(([value, label]) => {
    const attributes = { type: "radio", name: legend, value, checked: value === chosen };
    return el("label", el("input", { ...attributes, onchange: () => onChange(value) }), label);
  });
  return el("fieldset", el("legend", legend), el("div.choices", radios));
}

function explained(name, content, control) {
  const id = `about-${name}`;
  control.setAttribute("aria-describedby", id);
  return el("div", content, el("p.hint", { id }, HINTS[name]));
}

function fraction(percentage) {
  return percentage === "" ? null : Number((percentage / 100).toFixed(6));
}
