// The service's models, and the choice between them.

import { get } from "./api.js";
import { el } from "./dom.js";
import { counted } from "./wording.js";

const details = new Map();

export async function listModels(signal) {
  const models = [];
  let cursor = null;
  do {
    const page = await get("/v1/models", { limit: 200, cursor }, signal);
    models.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor);
  return models;
}

/** The model with this id, or else the active one. */
export function chosenModel(models, id) {
  return models.find((model) => model.id === id) ?? models.find((model) => model.active);
}

/** An id is a hash of the model, so its species are fetched once. */
export async function modelDetails(id, signal) {
  if (!details.has(id)) details.set(id, await get(`/v1/models/${id}`, {}, signal));
  return details.get(id);
}

/** Nothing, if there is no choice. */
export function modelSelect(models, chosen, onChange) {
  if (models.length < 2) return null;
  const options = models.map((model) =>
    el(
      "option",
      { value: model.id, selected: model.id === chosen.id },
      `${model.name} (${counted(model.species_count, "species", "species")}`,
      model.active ? ", active)" : ")",
    ),
  );
  const onchange = (event) => onChange(chosenModel(models, event.target.value));
  return el("label.field", "Model", el("select", { onchange }, options));
}

export function gbifLink(species) {
  const path = species.gbif_id
    ? encodeURIComponent(species.gbif_id)
    : `search?${new URLSearchParams({ q: species.name })}`;
  const attributes = {
    href: `https://www.gbif.org/species/${path}`,
    target: "_blank",
    rel: "noreferrer",
    "aria-label": `${species.name} on GBIF (new tab)`,
  };
  return el("a.external", attributes, "GBIF");
}
