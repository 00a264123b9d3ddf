// The service's models, and the choice between them.

import { get } from "./api.js";
import { el, redraw } from "./dom.js";
import { offerLanguages } from "./language.js";
import { attempt } from "./notices.js";
import { address } from "./router.js";
import { counted, number } from "./wording.js";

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
  if (!details.has(id)) {
    details.set(id, await get(`/v1/models/${id}`, {}, signal));
    offerLanguages([...details.values()].flatMap((model) => model.languages));
  }
  return details.get(id);
}

/** For when pictures and credits have gone, or common names have changed. */
export function forgetModelDetails() {
  details.clear();
}

export async function findSpecies(model, text, limit, signal) {
  if (!text) return { match: null, items: [] };
  return get(`/v1/models/${model.id}/species`, { q: text, limit }, signal);
}

export function knownSpeciesLink({ id, species_count }) {
  const href = address(`/model/${id}`);
  return el("a", { href }, `the ${number(species_count)} species that the model knows`);
}

/**
 * The model for new uploads. `id` is null unless the person chose one that is not active, so the
 * service picks whichever is active by then. `describe(model)` gives words to go under it, and
 * `onShow(model)` is given the details of each model that is shown, the first too.
 */
export async function modelChoice(models, id, { onChange, onShow, describe }, signal) {
  const choice = { element: el("div.stack.slot"), id: null };
  const trouble = el("div.slot");
  let drawn = null;

  async function draw(wanted) {
    const model = chosenModel(models, wanted);
    choice.id = model.active ? null : model.id;
    // Drawing again would close a list that is open.
    const state = JSON.stringify([model.id, models.map((each) => [each.name, each.active])]);
    if (state === drawn) return;
    drawn = state;
    redraw(choice.element, modelSelect(models, model, choose), describe?.(model), trouble);
    await attempt(trouble, "The model could not be read", async () => {
      const shown = await modelDetails(model.id, signal);
      if (state === drawn) onShow(shown);
    });
  }

  function choose(model) {
    draw(model.id);
    onChange(choice.id);
  }

  async function refresh() {
    models = await listModels(signal).catch(() => models);
    draw(choice.id);
  }

  // A view cannot be worded without these, so it fails if they do not come.
  await modelDetails(chosenModel(models, id).id, signal);
  await draw(id);
  addEventListener("focus", refresh, { signal });
  return choice;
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
  return el("label.field", "Model", el("select", { onchange, "data-key": "model" }, options));
}

export function gbifLink(species) {
  const id = species.gbif_id;
  // A key that is no number is the Catalogue of Life's, and has its page elsewhere.
  const path = id
    ? `${/^\d+$/.test(id) ? "species" : "taxon"}/${encodeURIComponent(id)}`
    : `species/search?${new URLSearchParams({ q: species.name })}`;
  const attributes = {
    href: `https://www.gbif.org/${path}`,
    target: "_blank",
    rel: "noreferrer",
    "aria-label": `${species.name} on GBIF (new tab)`,
  };
  return el("a.external", attributes, "GBIF");
}
