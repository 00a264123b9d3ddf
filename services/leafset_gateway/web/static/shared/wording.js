// Numbers, dates and names as the page words them.

import { el } from "./dom.js";

const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function number(count) {
  return count.toLocaleString("en");
}

export function counted(count, singular, plural = `${singular}s`) {
  return `${number(count)} ${count === 1 ? singular : plural}`;
}

/** A level, with no more digits than it has: 95%, 99.9%. */
export function percent(level) {
  return `${Number((100 * level).toPrecision(4))}%`;
}

/** A level as a frequency: "95 in 100", "999 in 1,000". */
export function frequency(level) {
  const scale = [100, 1000].find((each) => Number.isInteger(+(level * each).toFixed(6))) ?? 10000;
  return `${number(Math.round(level * scale))} in ${number(scale)}`;
}

/** A probability, never rounded to certainty. */
export function chance(probability) {
  if (probability < 0.01) return "<1%";
  return probability > 0.99 ? ">99%" : `${Math.round(100 * probability)}%`;
}

/** A message of the service's as a sentence. A file's name at its start keeps its case. */
export function sentence(message) {
  return message
    .replace(/^\p{Ll}(?=\p{L}*\s)/u, (first) => first.toUpperCase())
    .replace(/(?<![.?!])$/, ".");
}

export function when(timestamp) {
  return el("time", { datetime: timestamp }, DATE.format(new Date(timestamp)));
}

export function taxon(name) {
  return el("i.taxon", { translate: "no" }, name);
}

/** The common name, where there is one, above the scientific one. */
export function speciesNames({ name, common_name: common, common_name_language: lang }) {
  const isOwn = Boolean(common) && common.toLowerCase() !== name.toLowerCase();
  return [isOwn && [el("span.common", { lang }, common), " "], taxon(name)];
}

/** "Sorbus aria", "the genus Sorbus" or "the family Rosaceae". Families are not in italics. */
export function rankedTaxon({ rank, name }) {
  return [rank !== "species" && `the ${rank} `, rank === "family" ? name : taxon(name)];
}

export function plantName(plant) {
  // A list gives neither for a plant in the blind audit, as they often name its species.
  return plant.external_id || plant.leaves[0].filename || "A plant to name";
}
