// What a model knows, how far its levels can be trusted, and what an admin can do with it.

import { call, get } from "../shared/api.js";
import { mayAdminister, mayCurate } from "../shared/caller.js";
import { button, el } from "../shared/dom.js";
import { saveFile } from "../shared/files.js";
import { chosenModel, listModels, modelSelect } from "../shared/models.js";
import { attempt } from "../shared/notices.js";
import { address, go } from "../shared/router.js";
import { counted, number } from "../shared/wording.js";
import { activateButton, rollbackButton } from "./activation.js";
import { dendrogram } from "./dendrogram.js";
import { supportedLevels } from "./levels.js";
import { sourcesSection } from "./sources.js";
import { speciesTable } from "./species.js";
import { originSection, trainingSections } from "./training.js";

const ORGAN_NAMES = { habit: "whole plant", sheet: "herbarium sheet" };

export async function showModel({ id, query, signal }) {
  const models = await listModels(signal);
  const model = await get(`/v1/models/${id ?? chosenModel(models).id}`, {}, signal);
  const total = (field) => model.species.reduce((sum, species) => sum + species[field], 0);
  const facts = {
    Species: number(model.species_count),
    "Training plants": number(total("plants")),
    "Training images": number(total("leaves")),
    Organs: organWords(model),
    "Place and date": model.uses_place ? "used" : "not used",
    "Calibrated on": calibratedOn(model.calibration),
    Recipe: model.recipe,
    "Can be extended": model.why_not_extendable ? "no" : "yes",
    "Open to": model.owner ? `${model.owner} only` : "every client",
    Status: model.active ? "active" : "not active",
  };
  const learning = mayCurate()
    ? await Promise.all([originSection(model, signal), trainingSections(model, models, signal)])
    : [];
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
      mayAdminister() && actions(model, models, signal),
    ),
    learning,
    supportedLevels(model),
    unknownSpecies(model),
    agreement(model),
    el("div.model-columns", speciesTable(model, query.q, tree.mark, signal), tree.element),
    sourcesSection(model),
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

function actions(model, models, signal) {
  const trouble = el("div.slot");
  const save = () =>
    attempt(trouble, "There is no file to save", async () => {
      const file = await call("GET", `/v1/models/${model.id}/file`, { asBlob: true, signal });
      saveFile(file, `${model.name}.leafset`, signal);
    });
  const buttons = [
    !model.active && activateButton(model.id, "Activate", trouble),
    model.active && models.length > 1 && rollbackButton(trouble),
    model.owner && button("Download", save),
  ];
  return [el("div.row.slot", buttons), trouble];
}

function unknownSpecies({ tells_unknown_species: tells }) {
  const words = tells
    ? "It can answer “another species”, which it learned by leaving whole species out of training. " +
      "Its levels and its accepted answers allow for the share of such plants among yours."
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
