// The two choices that decide where a set is cut: its level and its method.

import { el } from "./dom.js";
import { percent } from "./wording.js";

export const LEVELS = [0.8, 0.9, 0.95, 0.99];
export const DEFAULT_CUT = { confidence: 0.95, method: "ranked" };

const METHODS = [
  ["ranked", "Most probable"],
  ["tree", "Look-alike group"],
];

/** Calls `onChange` with `{confidence}` or `{method}`. */
export function cutControls({ confidence, method }, onChange) {
  const levels = [...new Set([...LEVELS, confidence])].sort().map((each) => [each, percent(each)]);
  return el(
    "div.cut",
    choices("Level", levels, confidence, (value) => onChange({ confidence: value })),
    choices("Method", METHODS, method, (value) => onChange({ method: value })),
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
