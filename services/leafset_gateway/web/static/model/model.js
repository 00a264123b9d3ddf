// The species that a model knows: a search, each one's look-alikes, and the model's particulars.

import { get } from "../shared/api.js";
import { mayAdminister } from "../shared/caller.js";
import { el, factList } from "../shared/dom.js";
import { offerLanguages } from "../shared/language.js";
import { chosenModel, listModels, modelSelect } from "../shared/models.js";
import { address, go } from "../shared/router.js";
import { counted, number } from "../shared/wording.js";
import { dendrogram } from "./dendrogram.js";
import { supportedLevels } from "./levels.js";
import { speciesView } from "./look-alikes.js";
import { sourcesSection } from "./sources.js";
import { speciesSearch } from "./species.js";

const ORGAN_NAMES = { habit: "whole plant", sheet: "herbarium sheet" };

export async function showModel({ id, query, signal }) {
  const models = await listModels(signal);
  const model = await get(`/v1/models/${id ?? chosenModel(models).id}`, {}, signal);
  offerLanguages(model.languages);
  const species = model.species.find(({ name }) => name === query.species);
  if (species) return speciesView(species, model, query.q, signal);
  const fold = (id, title, content) =>
    el("details", { id, open: query.at === id }, el("summary", title), content);
  return el(
    "div.stack",
    el("h1", counted(model.species_count, "species", "species")),
    speciesSearch(
      model,
      query.q,
      modelSelect(models, model, (chosen) => go(address(`/model/${chosen.id}`))),
      signal,
    ),
    fold("about", `About the model ${model.name}`, about(model)),
    fold("tree", "Tree of look-alikes", dendrogram(model)),
    model.credit && el("p.quiet", model.credit),
  );
}

function about(model) {
  const total = (field) => model.species.reduce((sum, species) => sum + species[field], 0);
  const facts = factList({
    "Training plants": number(total("plants")),
    "Training images": number(total("leaves")),
    Organs: organWords(model),
    "Place and date": model.uses_place ? "used" : "not used",
    "Calibrated on": calibratedOn(model.calibration),
    Recipe: model.recipe,
    "Can be extended": model.why_not_extendable ? "no" : "yes",
    "Open to": model.owner ? `${model.owner} only` : "every client",
    Status: model.active ? "active" : "not active",
  });
  const manage = el("a", { href: address(`/manage/${model.id}`) }, "Train or activate it");
  return el(
    "div.stack.roomy.panel",
    el("div.stack", el("p.lead", model.description), facts, mayAdminister() && el("p", manage)),
    [supportedLevels(model), unknownSpecies(model), agreement(model), sourcesSection(model)],
  );
}

function calibratedOn({ checked, plants }) {
  if (checked) return `${counted(checked.plants, "checked plant")} of ${checked.source}`;
  return plants ? "its training plants" : "nothing";
}

function organWords({ organs_seen: seen, untagged_photos: untagged }) {
  const names = seen.map(({ organ }) => ORGAN_NAMES[organ] ?? organ);
  return [...names, ...(untagged ? ["untagged photos"] : [])].join(", ");
}

function unknownSpecies({ tells_unknown_species: tells }) {
  const words = tells
    ? "It can answer “another species”, which it learned by leaving whole species out of training. " +
      "Its levels and its accepted answers allow for the share of such plants among yours."
    : "It cannot tell them from its own, so its levels hold only for its own species, and none " +
      "of its answers is accepted.";
  return el("section.stack", el("h2", "Species that it does not know"), el("p", words));
}

function agreement({ agreement: answers }) {
  if (!answers?.determined) return null;
  return el(
    "section.stack",
    el("h2", "Agreement with your determinations"),
    el(
      "p",
      `The answer was in the set for ${number(answers.in_set)} of `,
      `${counted(answers.determined, "determined plant")}. `,
      "People saw the set before they answered, so this is no test of the level.",
    ),
  );
}
