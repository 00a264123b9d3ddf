// The client's models: which is active and was before, and how to teach, change or remove one.

import { call, get } from "../shared/api.js";
import { mayAdminister } from "../shared/caller.js";
import { button, el } from "../shared/dom.js";
import { saveFile } from "../shared/files.js";
import { chosenModel, listModels } from "../shared/models.js";
import { attempt } from "../shared/notices.js";
import { address, reopen } from "../shared/router.js";
import { counted, when } from "../shared/wording.js";
import { activateButton, rollbackButton } from "./activation.js";
import { originSection, trainingSections } from "./training.js";

export async function showManage({ id, signal }) {
  const [models, { items: history }] = await Promise.all([
    listModels(signal),
    get("/v1/activations", {}, signal),
  ]);
  const model = await get(`/v1/models/${id ?? chosenModel(models).id}`, {}, signal);
  const others = models.filter((each) => each.id !== model.id);
  const learning = await Promise.all([
    originSection(model, signal),
    trainingSections(model, models, signal),
  ]);
  return el(
    "div.manage",
    el(
      "div.stack.roomy",
      el("div.stack.close", el("h1", `Model: ${model.name}`), summary(model, signal)),
      learning,
    ),
    el(
      "div.stack.roomy",
      historySection(history),
      others.length > 0 &&
        el(
          "section.stack.close",
          el("h2", "Other models"),
          el(
            "ul.stack.close.other-models",
            others.map((other) => el("li.stack.close.panel", link(other), summary(other, signal))),
          ),
        ),
    ),
  );
}

function link({ id, name }) {
  return el("a", { href: address(`/manage/${id}`) }, name);
}

function summary(model, signal) {
  const species = counted(model.species_count, "species", "species");
  return [
    el(
      "p.row.standing",
      model.active && el("span.tag.good", "Active"),
      el("a", { href: address(`/model/${model.id}`) }, species),
      el("span.quiet", model.owner ? `for ${model.owner} only` : "for every client"),
    ),
    el("p.quiet.slot", model.description || null),
    mayAdminister() && actions(model, signal),
  ];
}

function actions({ id, name, active, owner }, signal) {
  const trouble = el("div.slot");
  const save = () =>
    attempt(trouble, "There is no file to save", async () => {
      const file = await call("GET", `/v1/models/${id}/file`, { asBlob: true, signal });
      saveFile(file, `${name}.leafset`, signal);
    });
  const remove = () =>
    confirm(`Remove the model ${name}? This cannot be undone.`) &&
    attempt(trouble, "The model was not removed", async () => {
      await call("DELETE", `/v1/models/${id}`);
      reopen(address("/manage"));
    });
  const named = (label, act) => button(label, act, { "aria-label": `${label} ${name}` });
  const buttons = [
    !active && activateButton(id, name, trouble),
    owner && named("Download", save),
    owner && !active && named("Remove", remove),
  ];
  return [el("div.row.slot", buttons), trouble];
}

function historySection(history) {
  const trouble = el("div.slot");
  const earlier = history.find(({ id }) => id !== history[0].id);
  const line = (entry, position) =>
    el(
      "li.lines",
      el("span", link(entry), position === 0 && " (now)"),
      entry.activated_at && el("small.quiet", when(entry.activated_at)),
    );
  return el(
    "section.stack.close",
    el("h2", "Activation history"),
    el("ol.history", history.map(line)),
    mayAdminister() && earlier && el("div.row", rollbackButton(earlier.name, trouble)),
    trouble,
  );
}
