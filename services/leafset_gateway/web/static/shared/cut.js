// The four options that decide where a set is cut, and whether its first species is accepted.

import { el } from "./dom.js";
import { percent } from "./wording.js";

export const LEVELS = [0.8, 0.9, 0.95, 0.99];
export const DEFAULT_CUT = {
  confidence: 0.95,
  method: "ranked",
  unknown_share: 0.1,
  max_error: 0.05,
};
export const HIGHEST_UNKNOWN_SHARE = 0.9;

const HIGHEST_ERROR = 0.5;
const METHODS = [
  ["ranked", "Most probable"],
  ["tree", "Look-alike group"],
];
const HINTS = {
  confidence: "How often the set should hold the right answer. Higher makes it longer.",
  method: "The shortest set, or one whole group of species whose leaves look alike.",
  unknown_share: "How many of your plants you expect to be species that the model lacks.",
  max_error: "How often an accepted answer may be wrong. Lower leaves more to review.",
};

/** The options in a result, a collection or an address. */
export function cutOf({ confidence, method, unknown_share, max_error }) {
  return { confidence, method, unknown_share, max_error };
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

/** Calls `onChange` with `{unknown_share}` or `{max_error}`. */
export function riskControls(given, onChange) {
  const control = (name, label, highest) => {
    const input = el("input", {
      type: "number",
      required: true,
      min: 0,
      max: 100 * highest,
      step: "any",
      value: parseFloat(percent(given[name])),
      onchange: () => input.reportValidity() && onChange({ [name]: fraction(input.value) }),
    });
    return explained(name, el("label.field", `${label} (%)`, input), input);
  };
  return el(
    "div.cut",
    control("unknown_share", "Unknown share", HIGHEST_UNKNOWN_SHARE),
    control("max_error", "Error rate", HIGHEST_ERROR),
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
  return Number((percentage / 100).toFixed(6));
}
