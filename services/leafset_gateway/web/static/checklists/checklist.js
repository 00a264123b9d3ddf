// One checklist: the species that a model lacks and those that it knows, to replace or delete.

import { floraSection } from "../manage/training.js";
import { button, el, redraw } from "../shared/dom.js";
import { chosenModel, listModels, modelSelect } from "../shared/models.js";
import { attempt, notice } from "../shared/notices.js";
import { address, amendAddress, go, reopen } from "../shared/router.js";
import { counted, number, sentence, taxon, when } from "../shared/wording.js";
import { checklistForm } from "./form.js";
import { deleteChecklist, readChecklist, storeChecklist } from "./requests.js";

const SHOWN_AT_FIRST = 60;
const ABOUT_MISSING =
  "The model cannot name these: for a plant of one of them, the right answer is “another " +
  "species”. If they are common where you work, train the model on them. A name can also " +
  "be here because it is misspelt, or a synonym.";
const KEPT = "Plants that were identified with it keep their sets.";

export async function showChecklist({ id, query, signal }) {
  const name = decodeURIComponent(id);
  const [models, checklist] = await Promise.all([
    listModels(signal),
    readChecklist(name, query.model, signal),
  ]);
  const model = chosenModel(models, checklist.model);
  const missing = new Set(checklist.missing);
  const known = checklist.species.filter((species) => !missing.has(species));
  const lacking = checklist.abridged
    ? `The first of ${number(checklist.missing_count)} species`
    : "Species";
  const trouble = el("div.slot");

  function compareWith({ id: chosen }) {
    amendAddress({ model: chosen });
    reopen();
  }

  async function save(file) {
    await storeChecklist(name, file);
    if (!signal.aborted) reopen();
  }

  function discard() {
    if (!confirm(`Delete the checklist ${name}? ${KEPT}`)) return;
    attempt(trouble, "The checklist was not deleted", async () => {
      await deleteChecklist(name);
      go(address("/checklists"));
    });
  }

  const use = (path, label) =>
    el("a.button", { href: address(path, { checklist: name, model: query.model }) }, label);
  return el(
    "div.stack.narrow",
    el("h1", name),
    el(
      "p.lead",
      `${counted(checklist.count, "species", "species")}, of which the model ${model.name} `,
      `knows ${known.length ? number(known.length) : "none"}.`,
    ),
    checklist.left_out.map(({ message }) => el("p.quiet", sentence(message))),
    modelSelect(models, model, compareWith),
    known.length
      ? el("div.row", use("/", "Identify a plant with it"), use("/collections", "Or a collection"))
      : notice("caution", null, el("p", "This checklist cannot be used with this model.")),
    await floraSection(name, models, signal),
    speciesList(`${lacking} that the model lacks`, checklist.missing, ABOUT_MISSING),
    speciesList("Species that the model knows", known),
    el(
      "section.stack",
      el("h2", "Replace its species"),
      el("p.quiet", KEPT),
      checklistForm({ action: "Replace", save }, signal),
    ),
    trouble,
    el(
      "p.quiet.colophon",
      el("span", when(checklist.updated_at)),
      button("Delete this checklist", discard, { class: "link" }),
    ),
  );
}

function speciesList(title, names, about) {
  if (!names.length) return null;
  const items = (shown) => shown.map((name) => el("li", taxon(name)));
  const list = el("ul.species-columns", { tabindex: -1 }, items(names.slice(0, SHOWN_AT_FIRST)));
  const reveal = ({ target }) => {
    redraw(list, items(names));
    target.parentNode.remove();
    list.focus({ preventScroll: true });
  };
  return el(
    "section.stack",
    el("h2", title),
    about && el("p.quiet", about),
    list,
    names.length > SHOWN_AT_FIRST && el("div", button(`Show all ${number(names.length)}`, reveal)),
  );
}
