// What a model knows, and how far its levels can be trusted.

import { get } from "../shared/api.js";
import { el } from "../shared/dom.js";
import { chosenModel, listModels, modelSelect } from "../shared/models.js";
import { address, go } from "../shared/router.js";
import { counted, number } from "../shared/wording.js";
import { dendrogram } from "./dendrogram.js";
import { supportedLevels } from "./levels.js";
import { speciesTable } from "./species.js";

export async function showModel({ id, query, signal }) {
  const models = await listModels(signal);
  const model = await get(`/v1/models/${id ?? chosenModel(models).id}`, {}, signal);
  const total = (field) => model.species.reduce((sum, species) => sum + species[field], 0);
  const facts = {
    Species: number(model.species_count),
    "Training plants": number(total("plants")),
    "Training leaves": number(total("leaves")),
    Recipe: model.recipe,
    Status: model.active ? "active" : "not active",
  };
  const tree = dendrogram(model);
  return el(
    "div.stack.roomy",
    el(
      "div.stack",
      el(
        "div.titlebar",
        el("h1", `Model: ${model.name}`),
        modelSelect(models, model, (chosen) => go(address(`/model/${chosen.id}`))),
      ),
      model.description && el("p.lead", model.description),
      el(
        "dl.facts",
        Object.entries(facts).map(([name, value]) => el("div", el("dt", name), el("dd", value))),
      ),
      model.credit && el("p.quiet", model.credit),
    ),
    supportedLevels(model),
    unknownSpecies(model),
    agreement(model),
    el("div.model-columns", speciesTable(model, query.q, tree.mark, signal), tree.element),
  );
}

function unknownSpecies({ tells_unknown_species: tells }) {
  const words = tells
    ? "It can answer “another species”, which it learned by leaving whole species out of training. " +
      "Its levels and its accepted answers allow for the unknown share that you give."
    : "It cannot tell them from its own, so its levels hold only for the species below, and none " +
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
