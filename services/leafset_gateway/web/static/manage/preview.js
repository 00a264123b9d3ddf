// What a training would learn. Anyone can type a name, so each new one must be ticked.

import { get } from "../shared/api.js";
import { button, el, redraw } from "../shared/dom.js";
import { address } from "../shared/router.js";
import { counted, number, sentence, taxon } from "../shared/wording.js";

const NOTHING = "There is nothing to learn yet. Name some plants first.";
const ABOUT_NEW_NAMES =
  "The model and your taxonomy lack these names. Tick those that are species and spelt rightly. " +
  "Plants with the others are left out.";

export function trainingPreview(model, signal) {
  const element = el("div.stack.close.preview");
  let boxes = new Map();

  /** Gives whether it now shows a new name that it did not show before. */
  async function refresh(batch_id) {
    const preview = await get("/v1/trainings/preview", { base: model.id, batch_id }, signal);
    const { species, new_names: names, notices } = preview;
    const before = boxes;
    const box = (name) => before.get(name) ?? el("input", { type: "checkbox" });
    boxes = new Map(names.map(({ name }) => [name, box(name)]));
    redraw(
      element,
      species.length + names.length === 0 && el("p", NOTHING),
      lessons(species.filter(({ known }) => known), "known"),
      lessons(species.filter(({ known }) => !known), "new"),
      names.length > 0 && newNames(names),
      notices.map(({ message }) => el("p.quiet", sentence(message))),
    );
    return names.some(({ name }) => !before.has(name));
  }

  function newNames(names) {
    const tickAll = () => {
      for (const { name, resembles } of names) boxes.get(name).checked ||= !resembles;
    };
    const line = ({ name, plants, resembles }) =>
      el(
        "div.row",
        el("label.check", boxes.get(name), taxon(name)),
        plantsLink(name, plants),
        resembles && el("span.quiet", "Is it ", taxon(resembles), "?"),
      );
    return el(
      "fieldset.stack.close",
      [el("legend", "New names"), el("p.hint", ABOUT_NEW_NAMES), names.map(line)],
      names.length > 1 && el("div", button("Tick all but likely slips", tickAll, { class: "link" })),
    );
  }

  const confirmed = () => [...boxes.keys()].filter((name) => boxes.get(name).checked);
  return { element, refresh, confirmed };
}

function lessons(species, kind) {
  if (!species.length) return null;
  const plants = species.reduce((sum, each) => sum + each.plants, 0);
  const count = `${number(species.length)} ${kind} species`;
  const line = ({ name, plants }) => el("li", taxon(name), " ", plantsLink(name, plants));
  return el(
    "details",
    el("summary", `It would learn from ${counted(plants, "plant")} of ${count}`),
    el("ul.species-columns", species.map(line)),
  );
}

function plantsLink(name, plants) {
  return el("a", { href: address("/history", { q: name }) }, counted(plants, "plant"));
}
