// What a photo shows, and how the page speaks of photos to suit what a model has learned.

import { el } from "./dom.js";
import { counted } from "./wording.js";

export const ORGANS = {
  leaf: "Leaf",
  flower: "Flower",
  fruit: "Fruit",
  bark: "Bark",
  habit: "Whole plant",
  sheet: "Herbarium sheet",
  other: "Something else",
};

export function knowsOtherOrgans({ organs }) {
  return organs.some((organ) => organ !== "leaf");
}

/** "leaf" and "leaves", or "photo" and "photos" for a model that knows other organs. */
export function nouns(model) {
  const [one, many] = knowsOtherOrgans(model) ? ["photo", "photos"] : ["leaf", "leaves"];
  return { one, many, count: (count) => counted(count, one, many) };
}

/** Its value is "" for no tag. */
export function organSelect(model, chosen, attributes) {
  const option = (value) => el("option", { value, selected: value === chosen }, ORGANS[value]);
  const isKnown = (organ) => model.organs.includes(organ);
  const unknown = Object.keys(ORGANS).filter((organ) => !isKnown(organ));
  return el(
    "select",
    attributes,
    el("option", { value: "" }, "Not tagged"),
    Object.keys(ORGANS).filter(isKnown).map(option),
    unknown.length > 0 && el("optgroup", { label: "Left out by this model" }, unknown.map(option)),
  );
}

/** Puts the model's word for its images in place of {Leaves} and {leaves}. */
export function withNouns(text, model) {
  const { many } = nouns(model);
  return text.replace("{leaves}", many).replace("{Leaves}", many[0].toUpperCase() + many.slice(1));
}
